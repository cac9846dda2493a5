//! `Growth::ThreadsFirst`.

use surepool::{Builder, Growth, Queue};
use surepool_models::lab::{Does, Lab};
use surepool_models::search::{fail, model, reached};

use crate::{sized, spawn_execute};

fn threads_first(maximum: usize) -> Builder {
    sized(0, maximum).growth(Growth::ThreadsFirst)
}

#[test]
fn the_last_workers_expiry_strands_nothing() {
    model("").expiries(1).must_reach(&["a ran on a worker"]).check(|| {
        let lab = Lab::new(threads_first(1));
        lab.begin();
        lab.execute("first", Does::Return).unwrap();
        lab.execute("a", Does::Return).unwrap();
        lab.finish();
    });
}

/// The other worker never finishes, so the task runs only if the expired worker's slot is filled again.
#[test]
fn a_task_does_not_wait_below_the_maximum_after_an_expiry() {
    model("")
        .prepared("one busy worker and one idle")
        .expiries(1)
        .must_reach(&["a ran on a worker"])
        .check(|| {
            let lab = Lab::new(threads_first(2));
            lab.execute("busy", Does::WaitAt(lab.gate(1))).unwrap();
            lab.execute("warm-up", Does::Return).unwrap();
            lab.begin();
            lab.execute("a", Does::Return).unwrap();
            lab.finish_after(|lab| {
                if !lab.has_ended("a") {
                    fail("G2", "a task stays queued while the pool is below its maximum");
                }
            });
        });
}

#[test]
fn two_callers_do_not_claim_the_same_idle_worker() {
    model("").prepared("an idle worker").check(|| {
        let lab = Lab::new(threads_first(2));
        lab.execute("warm-up", Does::Return).unwrap();
        let gate = lab.gate(1);
        lab.begin();
        spawn_execute(&lab, "a", Does::WaitAt(gate));
        lab.execute("b", Does::WaitAt(gate)).unwrap();
        lab.finish_after(|lab| {
            if lab.active_count() != 2 {
                fail("G7", "two tasks share one worker while the pool is below its maximum");
            }
        });
    });
}

#[test]
fn racing_shutdown_runs_or_rejects() {
    model("")
        .prepared("one busy worker")
        .must_reach(&["a rejected: ShutDown", "a ran on a worker"])
        .check(|| {
            let lab = Lab::new(threads_first(1));
            let gate = lab.gate(1);
            lab.execute("busy", Does::WaitAt(gate)).unwrap();
            lab.begin();
            spawn_execute(&lab, "a", Does::Return);
            lab.shutdown();
            gate.open();
            lab.finish();
        });
}

#[test]
fn two_callers_share_the_last_place_in_a_bounded_queue() {
    model("")
        .prepared("one busy worker")
        .must_reach(&["a rejected: Saturated", "b rejected: Saturated", "both accepted"])
        .check(|| {
            let lab = Lab::new(threads_first(1).queue(Queue::bounded(1)));
            let gate = lab.gate(1);
            lab.execute("busy", Does::WaitAt(gate)).unwrap();
            lab.begin();
            spawn_execute(&lab, "a", Does::Return);
            gate.open();
            lab.execute("b", Does::Return).ok();
            lab.finish_after(|lab| match lab.rejected_count() {
                0 => reached("both accepted"),
                1 => {}
                _ => fail("capacity", "both were rejected, though there was a place"),
            });
        });
}
