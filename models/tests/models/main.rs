//! The models. Each runs on loom under `--cfg loom`, and on shuttle under `--cfg shuttle`.

#![cfg(any(loom, shuttle))]

mod add_worker;
mod execute;
mod propagation;

use surepool::{Builder, ThreadPoolExecutor};

/// A pool of these sizes with an unbounded queue.
fn sized(core: usize, maximum: usize) -> Builder {
    ThreadPoolExecutor::builder()
        .core_pool_size(core)
        .maximum_pool_size(maximum)
}

#[test]
fn the_pool_is_built_on_the_checker() {
    assert_eq!(
        surepool::internals::BACK_END,
        if cfg!(loom) { "loom" } else { "shuttle" }
    );
}

fn note_relayed_wake_ups() {
    use surepool_models::search::*;
    watch(|event| {
        if event.function == "wait_for_task" && matches!(event.what, What::Woke { .. }) {
            reached(&format!("the relay woke {}", event.thread));
        }
    });
}
