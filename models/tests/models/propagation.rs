//! `try_terminate`'s relay of interrupts.

use surepool::PoolHandle;
use surepool_models::lab::{Does, Lab};
use surepool_models::search::{Event, What, begin_exploring, model, quiesce, reached, watch};

use crate::sized;

/// Every worker is busy when `shutdown` comes, so its own interrupts reach nobody. One task is queued. Each worker can
/// see that task, lose it to another, and go to sleep; only the relay wakes it then. The workers are alike and are
/// released together, so the schedules cover every order of the worker set.
pub fn only_the_relay_can_wake(workers: usize) {
    let lab = Lab::new(sized(workers, workers));
    let gate = lab.gate(1);
    for _ in 0..workers {
        PoolHandle::execute(&lab, move || gate.wait()).unwrap();
    }
    lab.execute("last", Does::Return).unwrap();
    quiesce();
    lab.shutdown();
    gate.open();
    watch(note_relayed_wake_up);
    begin_exploring();
    lab.finish();
}

fn note_relayed_wake_up(event: &Event<'_>) {
    if event.function == "wait_for_task" && matches!(event.what, What::Woke { .. }) {
        reached(&format!("the relay woke {}", event.thread));
    }
}

const PREPARED: &str = "shut down with every worker busy and one task queued";
const EACH_IS_WOKEN: [&str; 3] = [
    "the relay woke worker 1",
    "the relay woke worker 2",
    "the relay woke worker 3",
];

#[test]
fn two_workers_all_leave() {
    model("")
        .prepared(PREPARED)
        .must_reach(&EACH_IS_WOKEN[..2])
        .check(|| only_the_relay_can_wake(2));
}

#[test]
fn three_workers_all_leave() {
    model("")
        .prepared(PREPARED)
        .must_reach(&EACH_IS_WOKEN)
        .check(|| only_the_relay_can_wake(3));
}

#[test]
fn shutdown_racing_two_workers_terminates() {
    model("")
        .prepared("two idle workers")
        .must_reach(&["last ran on a worker"])
        .check(|| {
            let lab = Lab::new(sized(2, 2));
            lab.prestart_all_core_threads();
            lab.begin();
            lab.execute("last", Does::Return).unwrap();
            lab.shutdown();
            lab.finish();
        });
}
