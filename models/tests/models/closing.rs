//! Waiting for the end: `await_termination` and `close`.

use std::time::Duration;

use surepool::internals::Parker;
use surepool::{Queue, RejectionPolicy, interrupt};
use surepool_models::lab::{Does, Lab};
use surepool_models::search::{ThreadName, fail, live_threads, model, reached};

use crate::{sized, spawn_execute};

#[test]
fn a_timed_waiter_racing_termination_gives_a_true_answer() {
    model("")
        .expiries(1)
        .must_reach(&["waited: Ok(true)", "waited: Ok(false)"])
        .check(|| {
            let lab = Lab::new(sized(1, 1));
            lab.begin();
            lab.spawn(|lab| {
                let answer = lab.await_termination(Duration::from_secs(1));
                reached(&format!("waited: {answer:?}"));
                assert!(answer != Ok(true) || lab.is_terminated());
            });
            lab.execute("a", Does::Return).unwrap();
            lab.shutdown();
            lab.finish();
        });
}

#[test]
fn every_waiter_wakes_at_termination() {
    model("").prepared("an idle worker").check(|| {
        let lab = Lab::new(sized(1, 1));
        lab.prestart_core_thread();
        lab.begin();
        for _ in 0..2 {
            lab.spawn(|lab| assert_eq!(lab.await_termination(Duration::MAX), Ok(true)));
        }
        lab.shutdown();
        lab.finish();
    });
}

#[test]
fn an_interrupt_racing_close_stops_the_pool_and_stays_pending() {
    model("")
        .prepared("one worker that waits for an interrupt, and a queued task")
        .must_reach(&["a interrupted", "queued dropped"])
        .check(|| {
            let lab = Lab::new(sized(1, 1));
            lab.execute("a", Does::WaitForInterrupt).unwrap();
            lab.submit("queued", Does::Return).unwrap();
            lab.allow_drop("queued");
            let closer = Parker::current();
            lab.begin();
            lab.spawn(move |_| closer.interrupt());
            lab.close();
            assert!(lab.is_terminated() && interrupt::interrupted());
            lab.finish();
        });
}

/// D12, also when the worker has come and gone before the factory returns its handle.
#[test]
fn close_outlasts_a_thread_that_is_being_launched() {
    model("")
        .must_reach(&["a ran on a worker", "a rejected: ShutDown"])
        .check(|| {
            let lab = Lab::new(sized(1, 1));
            lab.begin();
            spawn_execute(&lab, "a", Does::Return);
            lab.close();
            if live_threads()
                .iter()
                .any(|thread| matches!(thread, ThreadName::Worker(_)))
            {
                fail("D12", "close has returned while a worker's thread lives");
            }
            lab.finish();
        });
}

/// D2: the eviction takes the last task from under a worker that has seen it, and is about to sleep.
#[test]
fn discard_oldest_racing_shutdown_terminates() {
    model("")
        .prepared("one busy worker and a full queue")
        .must_reach(&[
            "oldest dropped",
            "oldest ran on a worker",
            "a rejected: ShutDown",
            "a accepted",
        ])
        .check(|| {
            let lab = Lab::new(
                sized(1, 1)
                    .queue(Queue::bounded(1))
                    .rejection_policy(RejectionPolicy::DiscardOldest),
            );
            let gate = lab.gate(1);
            lab.execute("busy", Does::WaitAt(gate)).unwrap();
            lab.execute("oldest", Does::Return).unwrap();
            lab.begin();
            spawn_execute(&lab, "a", Does::Return);
            lab.shutdown();
            gate.open();
            lab.finish();
        });
}

#[test]
fn removal_racing_a_take_after_shutdown_terminates() {
    model("")
        .prepared("shut down with one busy worker and one task queued")
        .must_reach(&["a dropped", "a ran on a worker"])
        .check(|| {
            let lab = Lab::new(sized(1, 1));
            let gate = lab.gate(1);
            lab.execute("busy", Does::WaitAt(gate)).unwrap();
            let handle = lab.submit("a", Does::Return).unwrap();
            lab.allow_drop("a");
            lab.shutdown();
            lab.begin();
            gate.open();
            assert_eq!(lab.remove(&handle), handle.is_cancelled());
            lab.finish();
        });
}

#[test]
fn shutdown_now_reaches_a_task_that_waits_for_it() {
    model("").must_reach(&["a interrupted", "drained"]).check(|| {
        let lab = Lab::new(sized(0, 1));
        lab.begin();
        lab.execute("a", Does::WaitForInterrupt).unwrap();
        lab.shutdown_now();
        lab.finish_after(|lab| assert!(lab.is_terminated()));
    });
}
