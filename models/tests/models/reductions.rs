//! Every reduction must leave the set of reachable shared states as it was. Final outcomes alone are too few to tell.

#![cfg(loom)]

use std::sync::Arc;

use surepool::Queue;
use surepool_models::lab::{Does, Lab};
use surepool_models::search::{Plan, Reductions, Report, Scenario, Strategy, say};

use crate::{add_worker, execute, handles, propagation, queues, sized};

/// Sound because threads are deterministic, and itself checked against no reduction at all.
const CACHE_ONLY: Reductions = Reductions {
    cache_states: true,
    ..Reductions::NONE
};

fn search(scenario: &Scenario, reductions: Reductions, expiries: u32) -> Report {
    let plan = Plan {
        reductions,
        expiries,
        records_shared_states: true,
        ..Plan::new(Strategy::Systematic)
    };
    plan.search(scenario).unwrap_or_else(|failure| panic!("{failure}"))
}

fn cross_check(name: &str, baseline: Reductions, expiries: u32, scenario: impl Fn() + Send + Sync + 'static) {
    let scenario: Scenario = Arc::new(scenario);
    let (full, reduced) = (
        search(&scenario, baseline, expiries),
        search(&scenario, Reductions::ALL, expiries),
    );
    let differing = full.shared_states.symmetric_difference(&reduced.shared_states).count();
    assert_eq!(
        differing,
        0,
        "{name}: the reductions change which of {} states are seen",
        full.shared_states.len()
    );
    assert_eq!(full.reached, reduced.reached, "{name}");
    assert!(reduced.executions < full.executions, "{name}: nothing was reduced");
    say(&format!(
        "cross-check {name}: the same {} shared states in {} executions as in {} with {}",
        full.shared_states.len(),
        reduced.executions,
        full.executions,
        if baseline.cache_states {
            "caching alone"
        } else {
            "no reduction"
        },
    ));
}

#[test]
fn match_a_search_with_none() {
    cross_check("shutdown against a setter", Reductions::NONE, 0, || {
        let lab = Lab::new(sized(1, 1));
        lab.begin();
        lab.spawn(|lab| lab.set_core_pool_size(0).unwrap());
        lab.shutdown();
        lab.finish();
    });
    cross_check("execute against a waking worker", Reductions::NONE, 0, || {
        let lab = Lab::new(sized(1, 1));
        lab.prestart_core_thread();
        lab.begin();
        lab.execute("a", Does::WaitAt(lab.gate(1))).unwrap();
        lab.finish();
    });
}

#[test]
fn match_caching_alone_on_the_three_races() {
    cross_check("execute against shutdown", CACHE_ONLY, 0, || {
        execute::execute_racing_shutdown(1, false, false)
    });
    cross_check("execute against shutdown_now", CACHE_ONLY, 0, || {
        execute::execute_racing_shutdown(0, false, true)
    });
    cross_check("the relay", CACHE_ONLY, 0, || propagation::only_the_relay_can_wake(2));
    cross_check(
        "the last slot",
        CACHE_ONLY,
        0,
        add_worker::two_callers_behind_a_full_queue,
    );
}

#[test]
fn match_caching_alone_on_queues_and_handles() {
    cross_check("cancel", CACHE_ONLY, 0, || handles::cancel_racing_the_task(true));
    cross_check("chained wake-ups", CACHE_ONLY, 0, || {
        queues::tasks_that_wait_for_each_other(Queue::unbounded(), 2, false)
    });
    cross_check("hand-off against expiry", CACHE_ONLY, 1, || {
        let lab = Lab::new(sized(0, 1).queue(Queue::synchronous()));
        lab.execute("warm-up", Does::Return).unwrap();
        lab.begin();
        lab.execute("a", Does::Return).ok();
        lab.finish();
    });
}
