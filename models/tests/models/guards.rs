//! Guards that no other model needs, or that it would catch only by chance. models/knock-outs/ removes each.

use surepool::Queue;
use surepool_models::lab::{Does, Lab};
use surepool_models::search::{fail, model};

use crate::{sized, spawn_execute};

/// With a core size of 0 the recheck starts even the first worker, so only here is it needed for the race alone.
#[test]
fn a_core_worker_expiring_under_execute_is_replaced() {
    model("")
        .prepared("an idle worker")
        .expiries(1)
        .must_reach(&["left: [Worker(1)]", "left: [Worker(2)]"])
        .check(|| crate::execute::execute_racing_expiry(1));
}

#[test]
fn a_lost_cas_is_retried() {
    model("").must_reach(&["CAS lost to a new count"]).check(|| {
        let lab = Lab::new(sized(0, 2).queue(Queue::synchronous()));
        let gate = lab.gate(1);
        lab.begin();
        spawn_execute(&lab, "a", Does::WaitAt(gate));
        lab.execute("b", Does::WaitAt(gate)).ok();
        lab.finish_after(|lab| {
            if lab.rejected_count() > 0 {
                fail("capacity", "a task was rejected while a slot was free");
            }
        });
    });
}

#[test]
fn two_shutdowns_end_the_pool_once() {
    model("").check(|| {
        let lab = Lab::new(sized(1, 1));
        lab.begin();
        lab.spawn(|lab| lab.shutdown());
        lab.shutdown_now();
        lab.finish();
    });
}

#[test]
fn a_task_that_closes_its_pool_ends() {
    model("").must_reach(&["closer ran on a worker"]).check(|| {
        let lab = Lab::new(sized(1, 1));
        let inside = lab.clone();
        lab.begin();
        lab.execute("closer", Does::Call(Box::new(move || inside.close())))
            .unwrap();
        lab.finish_after(|lab| {
            if !lab.has_ended("closer") {
                fail("D11", "a task that closed its own pool waits for itself");
            }
        });
    });
}

#[test]
fn a_cancelled_handle_stays_cancelled() {
    model("").must_reach(&["a cancel: true", "a cancel: false"]).check(|| {
        let lab = Lab::new(sized(1, 1));
        lab.begin();
        let handle = lab.submit("a", Does::Return).unwrap();
        let was_cancelled = lab.cancel("a", false);
        lab.finish_after(|_| {
            if handle.is_cancelled() != was_cancelled {
                fail("G8", "the handle of task a resolved twice");
            }
        });
    });
}
