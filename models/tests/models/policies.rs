//! The policies that do not wait, the hooks, and `purge`.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

use surepool::{Builder, Queue, RejectionPolicy, executors};
use surepool_models::lab::{Does, Fate, Lab};
use surepool_models::search::{Latch, begin_exploring, fail, model, reached};

use crate::{sized, spawn_execute};

const FULL: &str = "one busy worker and a full queue";

fn full_pool(builder: Builder) -> (Lab, Latch) {
    let lab = Lab::new(builder.queue(Queue::bounded(1)));
    let gate = lab.gate(1);
    lab.execute("busy", Does::WaitAt(gate)).unwrap();
    lab.submit("queued", Does::Return).unwrap();
    (lab, gate)
}

fn planned_panic() {
    resume_unwind(Box::new("a planned panic"));
}

#[test]
fn a_policy_racing_a_take_or_shutdown_gives_a_task_one_fate() {
    let custom = RejectionPolicy::custom(|rejected, _| {
        rejected.into_task().run();
        Ok(())
    });
    let policies = [
        ("CallerRuns", RejectionPolicy::CallerRuns, "a ran on its caller"),
        ("Discard", RejectionPolicy::Discard, "a dropped"),
        ("custom", custom, "a ran on its caller"),
    ];
    for (variant, policy, fate) in policies {
        for (rival, outcome) in [("a take", "a ran on a worker"), ("shutdown", fate)] {
            let policy = policy.clone();
            model(&format!("{variant}, {rival}"))
                .prepared(FULL)
                .must_reach(&[fate, outcome])
                .check(move || {
                    let (lab, gate) = full_pool(sized(1, 1).rejection_policy(policy.clone()));
                    lab.begin();
                    spawn_execute(&lab, "a", Does::Return);
                    match rival {
                        "a take" => gate.open(),
                        _ => lab.shutdown(),
                    }
                    lab.finish_after(|lab| assert!(lab.fate("a").is_some()));
                });
        }
    }
}

#[test]
fn a_purge_racing_a_take_after_shutdown_terminates() {
    model("")
        .prepared("shut down with one busy worker and a cancelled task queued")
        .must_reach(&["completed 1", "completed 2"])
        .check(|| {
            let (lab, gate) = full_pool(sized(1, 1));
            lab.cancel("queued", false);
            lab.shutdown();
            lab.begin();
            gate.open();
            lab.purge();
            lab.finish_after(|lab| reached(&format!("completed {}", lab.completed_task_count())));
        });
}

#[test]
fn a_panicking_hook_racing_shutdown_still_ends_the_pool() {
    for is_before in [true, false] {
        model(if is_before { "before" } else { "after" })
            .prepared("an idle worker")
            .check(move || {
                let lab = Lab::new(match is_before {
                    true => sized(1, 1).before_execute(|_| planned_panic()),
                    false => sized(1, 1).after_execute(|_| planned_panic()),
                });
                lab.allow_drop("a");
                lab.prestart_core_thread();
                lab.begin();
                lab.submit("a", Does::Return).unwrap();
                lab.shutdown();
                let fate = if is_before { Fate::Dropped } else { Fate::Ran };
                lab.finish_after(|lab| assert_eq!(lab.fate("a"), Some(fate)));
            });
    }
}

#[test]
fn a_panicking_termination_hook_racing_the_last_worker_still_ends_the_pool() {
    model("")
        .must_reach(&["passed on: true", "passed on: false"])
        .check(|| {
            let pool = executors::fixed_builder(1).terminated(planned_panic).build().unwrap();
            pool.prestart_core_thread();
            begin_exploring();
            let is_passed_on = catch_unwind(AssertUnwindSafe(|| pool.shutdown())).is_err();
            reached(&format!("passed on: {is_passed_on}"));
            if pool.await_termination(Duration::MAX) != Ok(true) {
                fail("G5", "the pool did not terminate");
            }
        });
}
