//! Scenarios too large to exhaust on every run: bounded on loom, and with many threads on shuttle.

use surepool::Queue;
use surepool_models::lab::{Does, Lab};
use surepool_models::search::model;

use crate::{sized, spawn_execute};

const ALL_ANSWERS: &[&str] = &[
    "a accepted",
    "a rejected: ShutDown",
    "b accepted",
    "b rejected: ShutDown",
];

fn two_executes_and_a_shutdown() {
    let lab = Lab::new(sized(1, 1));
    lab.begin();
    spawn_execute(&lab, "a", Does::Return);
    spawn_execute(&lab, "b", Does::Return);
    lab.shutdown();
    lab.finish();
}

#[test]
fn execute_racing_execute_racing_shutdown() {
    model("")
        .preemption_bound(3)
        .must_reach(ALL_ANSWERS)
        .check(two_executes_and_a_shutdown);
}

#[test]
#[ignore = "the long tier: takes minutes"]
fn execute_racing_execute_racing_shutdown_to_the_end() {
    model("").must_reach(ALL_ANSWERS).check(two_executes_and_a_shutdown);
}

#[test]
fn a_pool_growing_to_two_workers_racing_shutdown_now() {
    model("")
        .preemption_bound(3)
        .must_reach(&["drained", "c ran on a worker", "c rejected: ShutDown"])
        .check(|| {
            let lab = Lab::new(sized(1, 2).queue(Queue::bounded(1)));
            lab.begin();
            lab.spawn(|lab| {
                for name in ["a", "b", "c"] {
                    lab.execute(name, Does::WaitForInterrupt).ok();
                }
            });
            lab.shutdown_now();
            lab.finish();
        });
}

#[cfg(shuttle)]
mod crowds {
    use std::time::Duration;

    use surepool::{Builder, Growth, RejectionPolicy, executors};
    use surepool_models::lab::flaky_factory;
    use surepool_models::search::advance_clock;

    use super::*;

    type Ending = fn(&Lab);

    const NAMES: [[&str; 2]; 6] = [["a", "b"], ["c", "d"], ["e", "f"], ["g", "h"], ["i", "j"], ["k", "l"]];

    /// Six submitters, a tuner and the main thread, on up to four workers that panic, expire and fail to start.
    fn crowd(builder: Builder, shutdown: Ending) {
        let lab = Lab::new(builder.thread_factory(flaky_factory(|call| call % 4 == 1)));
        let under_way = lab.gate(3);
        lab.begin();
        for [first, second] in NAMES {
            lab.spawn(move |lab| {
                lab.execute(first, if first < "e" { Does::Panic } else { Does::Return })
                    .ok();
                under_way.count_down();
                if lab.submit(second, Does::Return).is_ok() && second > "h" {
                    lab.cancel(second, true);
                }
            });
        }
        lab.spawn(|lab| {
            lab.resize(0, 1).unwrap();
            lab.purge();
            lab.resize(3, 4).unwrap();
            lab.await_idle(Duration::MAX).unwrap();
        });
        under_way.wait();
        shutdown(&lab);
        lab.finish();
    }

    #[test]
    fn eight_callers_keep_every_guarantee() {
        let bounded = |policy| sized(1, 4).queue(Queue::bounded(2)).rejection_policy(policy);
        let pools = [
            ("unbounded", sized(2, 4)),
            ("priority", sized(0, 4).queue(Queue::priority())),
            (
                "hand-off",
                sized(0, 4)
                    .queue(Queue::synchronous())
                    .rejection_policy(RejectionPolicy::Block),
            ),
            ("Block", bounded(RejectionPolicy::Block)),
            ("DiscardOldest", bounded(RejectionPolicy::DiscardOldest)),
            (
                "ThreadsFirst",
                bounded(RejectionPolicy::Abort).growth(Growth::ThreadsFirst),
            ),
        ];
        let endings: [(&str, Ending); 3] = [
            ("left running", |_| {}),
            ("shutdown", |lab| lab.shutdown()),
            ("shutdown_now", |lab| _ = lab.shutdown_now()),
        ];
        for (pool, builder) in pools {
            for (ending, shutdown) in endings {
                let builder = builder.clone();
                model(&format!("{pool}, {ending}"))
                    .expiries(1)
                    .must_reach(&["spawn failed", "l ran on a worker"])
                    .check(move || crowd(builder.clone(), shutdown));
            }
        }
    }

    #[test]
    fn eight_callers_keep_every_guarantee_on_a_scheduler() {
        model("")
            .expiries(2)
            .must_reach(&["b dropped", "a ran on a worker", "k rejected: ShutDown"])
            .check(|| {
                let lab = Lab::scheduled(executors::scheduled_builder(3));
                let under_way = lab.gate(2);
                lab.begin();
                for (seconds, [kept, cancelled]) in (0..).zip(NAMES) {
                    lab.spawn(move |lab| {
                        lab.schedule(kept, Duration::from_secs(seconds), Does::Return).ok();
                        under_way.count_down();
                        if lab.schedule(cancelled, Duration::from_secs(1), Does::Return).is_ok() {
                            lab.cancel(cancelled, true);
                        }
                    });
                }
                lab.spawn(|_| advance_clock(Duration::from_secs(2)));
                under_way.wait();
                lab.shutdown();
                lab.settle();
                advance_clock(Duration::from_secs(10));
                lab.finish_after(|lab| assert!(lab.is_terminated()));
            });
    }
}
