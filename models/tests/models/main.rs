//! The models. Each runs on loom under `--cfg loom`, and on shuttle under `--cfg shuttle`.

#![cfg(any(loom, shuttle))]

mod add_worker;
mod batches;
mod blocking;
mod cancelling;
mod closing;
mod execute;
mod guards;
mod handles;
mod idle;
mod large;
mod litmus;
mod parking;
mod policies;
mod propagation;
mod queues;
mod reductions;
mod resizing;
mod scheduler;
mod set_up;
mod stalls;
mod threads_first;
mod traces;
mod unmonitored;
mod visibility;

use surepool::{Builder, ThreadPoolExecutor};
use surepool_models::lab::{Does, Lab, TaskName};
use surepool_models::search::Latch;

/// A pool of these sizes with an unbounded queue.
fn sized(core: usize, maximum: usize) -> Builder {
    ThreadPoolExecutor::builder()
        .core_pool_size(core)
        .maximum_pool_size(maximum)
}

/// A caller on a thread of its own, which executes one task and accepts any answer.
fn spawn_execute(lab: &Lab, name: TaskName, does: Does) {
    lab.spawn(move |lab| {
        lab.execute(name, does).ok();
    });
}

/// Executes a task that the lab does not record, and that costs its worker once the gate opens.
fn panic_at_gate(lab: &Lab) -> Latch {
    let gate = lab.gate(1);
    let doomed = move || {
        gate.wait();
        std::panic::resume_unwind(Box::new(()));
    };
    surepool::PoolHandle::execute(lab, doomed).unwrap();
    gate
}

#[test]
fn the_pool_is_built_on_the_checker() {
    assert_eq!(
        surepool::internals::BACK_END,
        if cfg!(loom) { "loom" } else { "shuttle" }
    );
}
