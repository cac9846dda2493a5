//! The setters, and expiry down to the core size.

use std::time::Duration;

use surepool::Queue;
use surepool_models::lab::{Does, Lab};
use surepool_models::search::{advance_clock, fail, model, reached};

use crate::{sized, spawn_execute};

fn note_sizes(lab: &Lab) {
    let (core, maximum) = (lab.core_pool_size(), lab.maximum_pool_size());
    reached(&format!("{core} to {maximum}"));
    if core > maximum {
        fail("D9", format!("the core size is {core} and the maximum {maximum}"));
    }
}

#[test]
fn racing_setters_never_leave_core_above_maximum() {
    model("one size each").must_reach(&["3 to 4", "1 to 2"]).check(|| {
        let lab = Lab::new(sized(1, 4));
        lab.begin();
        lab.spawn(|lab| drop(lab.set_core_pool_size(3)));
        lab.set_maximum_pool_size(2).ok();
        lab.finish_after(note_sizes);
    });
    model("both sizes")
        .prepared("an idle worker")
        .must_reach(&["0 to 1", "5 to 6"])
        .check(|| {
            let lab = Lab::new(sized(2, 3));
            lab.prestart_core_thread();
            lab.begin();
            lab.spawn(|lab| lab.resize(5, 6).unwrap());
            lab.resize(0, 1).unwrap();
            lab.finish_after(note_sizes);
        });
}

#[test]
fn racing_setters_of_different_limits_both_take_effect() {
    model("").check(|| {
        let lab = Lab::new(sized(1, 2));
        lab.begin();
        lab.spawn(|lab| lab.set_core_pool_size(2).unwrap());
        lab.set_maximum_pool_size(3).unwrap();
        lab.finish_after(|lab| {
            if (lab.core_pool_size(), lab.maximum_pool_size()) != (2, 3) {
                fail("D9", "one setter undid the other");
            }
        });
    });
}

#[test]
fn shrinking_racing_execute_ends_within_the_new_maximum() {
    model("")
        .prepared("an idle worker")
        .must_reach(&["largest 1", "largest 2"])
        .check(|| {
            let lab = Lab::new(sized(2, 2));
            lab.prestart_core_thread();
            lab.begin();
            spawn_execute(&lab, "a", Does::Return);
            lab.resize(1, 1).unwrap();
            lab.finish_after(|lab| {
                reached(&format!("largest {}", lab.largest_pool_size()));
                assert!(lab.has_ended("a"));
            });
        });
}

#[test]
fn growing_racing_execute_runs_or_rejects() {
    model("")
        .prepared("one busy worker")
        .must_reach(&["a rejected: Saturated", "a ran on a worker"])
        .check(|| {
            let lab = Lab::new(sized(1, 1).queue(Queue::synchronous()));
            lab.execute("busy", Does::WaitAt(lab.gate(1))).unwrap();
            lab.begin();
            spawn_execute(&lab, "a", Does::Return);
            lab.resize(2, 2).unwrap();
            lab.finish();
        });
}

#[test]
fn lowering_the_maximum_interrupts_no_task_and_keeps_one_worker() {
    model("")
        .prepared("two idle workers")
        .must_reach(&["a ran on a worker"])
        .check(|| {
            let lab = Lab::new(sized(2, 2));
            lab.prestart_all_core_threads();
            lab.begin();
            lab.execute("a", Does::Return).unwrap();
            lab.resize(1, 1).unwrap();
            lab.finish_after(|lab| assert_eq!(lab.pool_size(), 1));
        });
}

#[test]
fn simultaneous_expiries_stop_at_the_core_size() {
    model("").prepared("two idle workers above a core size of 1").check(|| {
        let lab = Lab::new(sized(2, 2).keep_alive_time(Duration::from_secs(1)));
        lab.prestart_all_core_threads();
        lab.set_core_pool_size(1).unwrap();
        lab.set_thread_factory(|_| fail("G3", "the pool fell below its core size and had to replace a worker"));
        lab.begin();
        advance_clock(Duration::from_secs(1));
        lab.finish_after(|lab| assert_eq!(lab.pool_size(), 1));
    });
}

#[test]
fn allowing_time_outs_reaches_a_worker_on_its_way_to_sleep() {
    model("").check(|| {
        let lab = Lab::new(sized(1, 1).keep_alive_time(Duration::from_secs(1)));
        lab.begin();
        lab.execute("a", Does::Return).unwrap();
        lab.allow_core_thread_time_out(true).unwrap();
        lab.settle();
        advance_clock(Duration::from_secs(1));
        lab.finish_after(|lab| {
            if lab.pool_size() != 0 {
                fail(
                    "G3",
                    "a worker sleeps with no time limit, though core threads may time out",
                );
            }
        });
    });
}

#[test]
fn a_shorter_keep_alive_reaches_a_worker_on_its_way_to_sleep() {
    model("").check(|| {
        let lab = Lab::new(sized(0, 1));
        lab.begin();
        lab.execute("a", Does::Return).unwrap();
        lab.set_keep_alive_time(Duration::from_secs(1)).unwrap();
        lab.settle();
        advance_clock(Duration::from_secs(1));
        lab.finish_after(|lab| {
            if lab.pool_size() != 0 {
                fail("G3", "a worker sleeps by the old keep-alive time");
            }
        });
    });
}
