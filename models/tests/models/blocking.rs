//! Submitters held by the Block policy.

use std::time::Duration;

use surepool::internals::Parker;
use surepool::{Builder, Queue, RejectionPolicy};
use surepool_models::lab::{Does, Lab, flaky_factory};
use surepool_models::search::{Latch, end_exploring, fail, model};

use crate::{sized, spawn_execute};

const FULL: &str = "one busy worker and a full queue";

fn blocking(core: usize, maximum: usize, queue: Queue) -> Builder {
    sized(core, maximum)
        .queue(queue)
        .rejection_policy(RejectionPolicy::Block)
}

/// The worker stays busy until the gate opens.
fn full_pool() -> (Lab, Latch) {
    let lab = Lab::new(blocking(1, 1, Queue::bounded(1)));
    let gate = lab.gate(1);
    lab.execute("busy", Does::WaitAt(gate)).unwrap();
    lab.execute("queued", Does::Return).unwrap();
    (lab, gate)
}

#[test]
fn shutdown_releases_a_blocked_submitter() {
    model("the worker stays busy")
        .prepared(FULL)
        .must_reach(&["a rejected: ShutDown"])
        .check(|| {
            let (lab, _) = full_pool();
            lab.begin();
            spawn_execute(&lab, "a", Does::Return);
            lab.shutdown();
            lab.finish();
        });
    let both_answers = ["a rejected: ShutDown", "a accepted"];
    model("the worker takes a task")
        .prepared(FULL)
        .must_reach(&both_answers)
        .check(|| {
            let (lab, gate) = full_pool_whose_next_task_blocks();
            lab.begin();
            spawn_execute(&lab, "a", Does::Return);
            gate.open();
            lab.shutdown();
            lab.finish();
        });
    model("the worker goes idle")
        .prepared("one busy worker")
        .must_reach(&both_answers)
        .check(|| {
            let lab = Lab::new(blocking(1, 1, Queue::synchronous()));
            let gate = lab.gate(1);
            lab.execute("busy", Does::WaitAt(gate)).unwrap();
            lab.begin();
            spawn_execute(&lab, "a", Does::Return);
            gate.open();
            lab.shutdown();
            lab.finish();
        });
    model("shutdown_now")
        .prepared(FULL)
        .must_reach(&["a rejected: ShutDown", "drained"])
        .check(|| {
            let (lab, _) = full_pool();
            lab.begin();
            spawn_execute(&lab, "a", Does::Return);
            lab.shutdown_now();
            lab.finish();
        });
}

/// Only the take itself can then tell a submitter of the room.
fn full_pool_whose_next_task_blocks() -> (Lab, Latch) {
    let lab = Lab::new(blocking(1, 1, Queue::bounded(1)));
    let gate = lab.gate(1);
    lab.execute("busy", Does::WaitAt(gate)).unwrap();
    lab.execute("queued", Does::WaitAt(lab.gate(1))).unwrap();
    (lab, gate)
}

#[test]
fn a_take_admits_a_blocked_submitter() {
    model("").prepared(FULL).must_reach(&["a accepted"]).check(|| {
        let (lab, gate) = full_pool_whose_next_task_blocks();
        lab.begin();
        spawn_execute(&lab, "a", Does::Return);
        gate.open();
        lab.finish();
    });
}

#[test]
fn raising_the_capacity_admits_every_blocked_submitter() {
    model("")
        .prepared(FULL)
        .must_reach(&["a accepted", "b accepted"])
        .check(|| {
            let (lab, _) = full_pool();
            lab.begin();
            spawn_execute(&lab, "a", Does::Return);
            spawn_execute(&lab, "b", Does::Return);
            lab.set_queue_capacity(3).unwrap();
            lab.finish_after(|lab| assert_eq!(lab.queue_len(), 3));
        });
}

#[test]
fn raising_the_maximum_admits_a_blocked_submitter() {
    model("").prepared(FULL).must_reach(&["a ran on a worker"]).check(|| {
        let (lab, _) = full_pool();
        lab.begin();
        spawn_execute(&lab, "a", Does::Return);
        lab.set_maximum_pool_size(2).unwrap();
        lab.finish();
    });
}

/// With a hand-off queue, a worker that has expired and not yet left can neither take the task nor be replaced.
#[test]
fn the_last_workers_expiry_does_not_strand_a_blocked_submitter() {
    model("").expiries(2).must_reach(&["a ran on a worker"]).check(|| {
        let lab = Lab::new(blocking(0, 1, Queue::synchronous()));
        lab.begin();
        lab.execute("first", Does::Return).unwrap();
        lab.execute("a", Does::Return).unwrap();
        lab.finish();
    });
}

/// The submitter that was chosen to wake gives up instead, and has to pass the room on.
#[test]
fn a_submitter_that_gives_up_passes_its_turn_on() {
    model("")
        .prepared("one busy worker, a full queue and a blocked submitter")
        .must_reach(&["a rejected: Interrupted", "b accepted"])
        .check(|| {
            let (lab, _) = full_pool();
            let first_in_line = Parker::for_worker(9, false);
            let parker = first_in_line.clone();
            lab.spawn(move |lab| {
                if parker.adopt(|| lab.execute("a", Does::Return)).is_ok() {
                    lab.set_queue_capacity(3).unwrap();
                }
            });
            lab.begin();
            spawn_execute(&lab, "b", Does::Return);
            first_in_line.interrupt();
            lab.set_queue_capacity(2).unwrap();
            lab.finish();
        });
}

#[test]
fn a_blocked_submitter_sleeps_when_no_thread_can_be_started() {
    model("")
        .prepared(FULL)
        .must_reach(&["spawn failed", "a ran on a worker"])
        .check(|| {
            let (lab, gate) = full_pool();
            lab.set_thread_factory(flaky_factory(|_| true));
            lab.set_maximum_pool_size(2).unwrap();
            lab.begin();
            spawn_execute(&lab, "a", Does::Return);
            lab.settle();
            gate.open();
            lab.finish();
        });
}

#[test]
fn a_time_limit_hands_the_task_back() {
    model("")
        .prepared(FULL)
        .expiries(1)
        .must_reach(&["a rejected: Saturated", "a ran on a worker"])
        .check(|| {
            let (lab, gate) = full_pool();
            lab.set_rejection_policy(RejectionPolicy::BlockFor(Duration::from_secs(1)));
            lab.begin();
            gate.open();
            lab.execute("a", Does::Return).ok();
            lab.finish();
        });
}

/// Room for one is made, and the first in line may be slow to take it.
#[test]
fn blocked_submitters_get_in_in_order_and_ahead_of_a_newcomer() {
    let queues = [("bounded", Queue::bounded(1)), ("synchronous", Queue::synchronous())];
    for (variant, queue) in queues {
        model(variant)
            .prepared("one busy worker, no room and a blocked submitter")
            .must_reach(&["first accepted"])
            .check(move || {
                let lab = Lab::new(blocking(1, 1, queue.clone()));
                let (gate, never) = (lab.gate(1), lab.gate(1));
                lab.execute("busy", Does::WaitAt(gate)).unwrap();
                if lab.queue_capacity() > 0 {
                    lab.execute("queued", Does::WaitAt(never)).unwrap();
                }
                spawn_execute(&lab, "first", Does::WaitAt(never));
                lab.begin();
                lab.spawn(|lab| {
                    if lab.execute("newcomer", Does::Return).is_ok() {
                        fail(
                            "order",
                            "a newcomer took the place that a blocked submitter was waiting for",
                        );
                    }
                });
                gate.open();
                lab.settle();
                end_exploring();
                lab.shutdown();
                lab.finish();
            });
    }
}
