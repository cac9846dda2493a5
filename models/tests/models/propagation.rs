//! `try_terminate`'s relay of interrupts.

use surepool_models::lab::{Does, Lab};
use surepool_models::search::model;

use crate::sized;

/// Every worker is busy when `shutdown` comes, so its own interrupts reach nobody. One task is queued. Each worker can
/// see that task, lose it to another, and go to sleep; only the relay wakes it then. The workers are released together,
/// so each place in the worker set gets each role in some schedule.
pub fn only_the_relay_can_wake(workers: usize) {
    let lab = Lab::new(sized(workers, workers));
    let gate = lab.gate(1);
    for _ in 0..workers {
        surepool::PoolHandle::execute(&lab, move || gate.wait()).unwrap();
    }
    lab.execute("last", Does::Return).unwrap();
    surepool_models::search::quiesce();
    lab.shutdown();
    gate.open();
    crate::note_relayed_wake_ups();
    surepool_models::search::begin_exploring();
    lab.finish();
}

const PREPARED: &str = "shut down with every worker busy and one task queued";

#[test]
fn two_workers_all_leave() {
    model("")
        .prepared(PREPARED)
        .must_reach(&["the relay woke worker 1", "the relay woke worker 2"])
        .check(|| only_the_relay_can_wake(2));
}

#[test]
fn three_workers_all_leave() {
    model("")
        .prepared(PREPARED)
        .must_reach(&[
            "the relay woke worker 1",
            "the relay woke worker 2",
            "the relay woke worker 3",
        ])
        .check(|| only_the_relay_can_wake(3));
}
