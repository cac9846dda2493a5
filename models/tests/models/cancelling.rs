//! What a cancel does besides resolving the handle: to the closure, to its place in the queue, and with its interrupt.

use surepool::{Queue, RejectionPolicy, Task, executors, interrupt};
use surepool_models::lab::{Does, Fate, Lab};
use surepool_models::search::{Latch, fail, model, reached};

use crate::{sized, spawn_execute};

const FULL: &str = "one busy worker and a full queue";

/// The queue's one place is taken by task `unwanted`.
fn full_pool(policy: RejectionPolicy) -> (Lab, Latch) {
    let lab = Lab::new(sized(1, 1).queue(Queue::bounded(1)).rejection_policy(policy));
    let gate = lab.gate(1);
    lab.execute("busy", Does::WaitAt(gate)).unwrap();
    lab.submit("unwanted", Does::Return).unwrap();
    (lab, gate)
}

#[test]
fn a_cancelled_task_refuses_nobody_even_as_a_worker_takes_it() {
    model("")
        .prepared(FULL)
        .must_reach(&["unwanted dropped", "unwanted ran on a worker"])
        .check(|| {
            let (lab, gate) = full_pool(RejectionPolicy::Abort);
            lab.begin();
            gate.open();
            lab.cancel("unwanted", false);
            if lab.execute("a", Does::Return).is_err() {
                fail("D20", "a task was refused for the place of a cancelled one");
            }
            lab.finish();
        });
}

#[test]
fn a_cancel_drops_the_closure_before_it_returns() {
    model("").prepared(FULL).check(|| {
        let (lab, _) = full_pool(RejectionPolicy::Abort);
        lab.begin();
        lab.spawn(|lab| lab.purge());
        assert!(lab.cancel("unwanted", false));
        if lab.fate("unwanted") != Some(Fate::Dropped) {
            fail("G8", "the closure of a cancelled task lives on");
        }
        lab.finish();
    });
}

#[test]
fn a_cancel_admits_a_blocked_submitter() {
    model("").prepared(FULL).must_reach(&["a accepted"]).check(|| {
        let (lab, _) = full_pool(RejectionPolicy::Block);
        lab.begin();
        spawn_execute(&lab, "a", Does::Return);
        lab.cancel("unwanted", false);
        lab.finish();
    });
}

#[test]
fn a_task_cancelled_on_its_way_in_holds_no_place() {
    for is_scheduler in [false, true] {
        model(if is_scheduler { "a scheduler" } else { "a pool" })
            .prepared("one busy worker")
            .check(move || {
                let lab = match is_scheduler {
                    true => Lab::scheduled(executors::scheduled_builder(1)),
                    false => Lab::new(sized(1, 1).queue(Queue::bounded(1))),
                };
                lab.execute("busy", Does::WaitAt(lab.gate(1))).unwrap();
                let (task, handle) = Task::with_handle(lab.task("unwanted", Does::Return));
                lab.record_handle("unwanted", &handle);
                lab.begin();
                lab.spawn(|lab| assert!(lab.cancel("unwanted", false)));
                lab.execute_task("unwanted", task).unwrap();
                lab.finish_after(|lab| {
                    if lab.execute("a", Does::Return).is_err() || lab.queue_len() != 1 {
                        fail("D20", "a cancelled task keeps a place that is needed");
                    }
                });
            });
    }
}

#[test]
fn a_cancels_interrupt_does_not_stay_on_the_caller() {
    model("")
        .prepared(FULL)
        .must_reach(&["a interrupted", "a cancel: false", "a dropped"])
        .check(|| {
            let (lab, _) = full_pool(RejectionPolicy::CallerRuns);
            let pass_on = || interrupt::interrupted().then(interrupt::interrupt_self).unwrap_or(());
            let (task, handle) = Task::with_handle(lab.task("a", Does::Call(Box::new(pass_on))));
            lab.record_handle("a", &handle);
            let is_cancelled = lab.gate(1);
            lab.begin();
            lab.spawn(move |lab| {
                lab.cancel("a", true);
                is_cancelled.open();
            });
            lab.execute_task("a", task).unwrap();
            is_cancelled.wait();
            if interrupt::interrupted() {
                fail("G6", "a cancel's interrupt has outlived its task");
            }
            lab.finish();
        });
}

#[test]
fn a_task_run_in_place_takes_no_interrupt_from_the_one_outside() {
    for is_stopped in [false, true] {
        let inner = if is_stopped {
            "inner saw true"
        } else {
            "inner saw false"
        };
        model(if is_stopped { "shutdown_now" } else { "cancel" })
            .prepared("a busy worker")
            .must_reach(&[inner])
            .check(move || {
                let lab = Lab::new(sized(1, 1));
                let gate = lab.gate(1);
                let outer = move || {
                    gate.wait();
                    Task::new(move || {
                        let is_interrupted = interrupt::interrupted();
                        reached(&format!("inner saw {is_interrupted}"));
                        assert!(is_stopped || !is_interrupted, "the cancel was not for this task");
                    })
                    .run();
                    interrupt::sleep(std::time::Duration::MAX).unwrap_err();
                    interrupt::interrupt_self();
                };
                lab.submit("outer", Does::Call(Box::new(outer))).unwrap();
                lab.begin();
                gate.open();
                match is_stopped {
                    true => _ = lab.shutdown_now(),
                    false => _ = lab.cancel("outer", true),
                }
                lab.finish_after(|lab| {
                    if !lab.has_ended("outer") {
                        fail("G6", "a task never got its interrupt");
                    }
                });
            });
    }
}
