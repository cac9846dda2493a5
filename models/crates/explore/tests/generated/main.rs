//! A scenario's outcomes depend neither on the order in which its threads are written, nor on the reductions.
//!
//! `SUREPOOL_SEED` gives other scenarios.

#![cfg(loom)]

mod generate;

use std::collections::BTreeSet;
use std::slice;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use explore::engine::{OUTCOME, SET_UP_BLOCKS, execution};
use fastrand::Rng;
use generate::Threads;
use scenarios::format::{Scenario, Thread};
use scenarios::transcript::Observations;
use surepool_models::search::{self, Failure, Plan, Reductions, Strategy};

const SCENARIOS_PER_CALL: usize = 2;
/// How many scenarios with one call may turn out too large.
const MOST_TRIES: usize = 200;
/// How many executions a search may take, over all its passes, before its scenario counts as too large.
const BUDGET: u32 = 200;
const OVER_BUDGET: &str = "over budget";

/// Each outcome as a set of labelled values. A call's label, unlike its number, does not move with its thread.
type Outcomes = BTreeSet<BTreeSet<(String, String)>>;

/// `None` if the scenario is too large or cannot be set up.
fn search(scenario: &Scenario, plan: &Plan, budget: u32) -> Option<Outcomes> {
    let (execute, executions) = (execution(scenario, None), AtomicU32::new(0));
    let within_budget: search::Scenario = Arc::new(move || {
        if executions.fetch_add(1, Relaxed) == budget {
            search::fail(OVER_BUDGET, "");
        }
        execute();
    });
    let reached = match plan.search(&within_budget) {
        Ok(report) => report.reached,
        Err(stop) if [OVER_BUDGET, SET_UP_BLOCKS, Failure::TOO_MANY_THREADS].contains(&stop.guarantee) => return None,
        Err(failure) => panic!("{failure}\n\n{scenario}"),
    };
    let labelled = |outcome: &str| {
        let Observations(seen) = outcome.parse().expect("an outcome");
        seen.into_iter()
            .map(|(key, value)| (key.label(scenario), value))
            .collect()
    };
    let outcomes = reached.iter().filter_map(|text| text.strip_prefix(OUTCOME));
    Some(outcomes.map(labelled).collect())
}

/// The given order comes first.
fn orders(threads: &[Thread]) -> Vec<Vec<Thread>> {
    let Some((last, others)) = threads.split_last() else {
        return vec![Vec::new()];
    };
    let with_last = |order: Vec<Thread>| {
        let places = (0..=order.len()).rev();
        places.map(move |place| [&order[..place], slice::from_ref(last), &order[place..]].concat())
    };
    orders(others).into_iter().flat_map(with_last).collect()
}

/// Requires that every order of the threads, with every reduction, has the outcomes that `baseline` finds in the first.
/// `None` if the scenario is too large.
fn compare(scenario: &Scenario, baseline: Reductions, expiries: u32) -> Option<()> {
    let plan = |reductions| Plan {
        expiries,
        reductions,
        ..Plan::new(Strategy::Systematic)
    };
    let expected = search(scenario, &plan(baseline), BUDGET)?;
    assert!(!expected.is_empty(), "no outcome of:\n{scenario}");
    for threads in orders(&scenario.threads)
        .into_iter()
        .skip(usize::from(baseline.cache_states))
    {
        let reordered = Scenario {
            threads,
            ..scenario.clone()
        };
        assert_eq!(
            search(&reordered, &plan(Reductions::ALL), 5 * BUDGET)?,
            expected,
            "with {expiries} expiries, on the left:\n{reordered}\nand on the right, with {baseline:?}:\n{scenario}"
        );
    }
    Some(())
}

/// Compares scenarios with each call and each setting of the pool. `threads` gives the call its rivals.
fn compare_every_word(baseline: Reductions, threads: fn(&str, &mut Rng) -> Threads) {
    let seed = std::env::var("SUREPOOL_SEED").map_or(1, |seed| seed.parse().expect("SUREPOOL_SEED is a number"));
    let mut rng = Rng::with_seed(seed);
    let (calls, mut compared) = (generate::calls(), Vec::new());
    let mut compare_one = |call: &str, setting: &str| {
        let text = (0..MOST_TRIES).find_map(|_| {
            let (scenario, text) = generate::scenario(|rng| threads(call, rng), setting, &mut rng);
            compare(&scenario, baseline, u32::from(rng.u8(..3) == 0)).map(|()| text)
        });
        text.unwrap_or_else(|| panic!("no scenario with {call:?} and {setting:?} was small enough"))
    };
    for _ in 0..SCENARIOS_PER_CALL {
        compared.extend(calls.iter().map(|call| compare_one(call, "")));
    }
    for setting in generate::settings() {
        if !compared.iter().any(|text| text.contains(&setting)) {
            compared.push(compare_one(generate::EXECUTE, &setting));
        }
    }
}

#[test]
fn outcomes_are_the_same_in_every_order() {
    compare_every_word(Reductions::ALL, generate::any_race);
}

#[test]
fn outcomes_are_the_same_with_no_reduction() {
    compare_every_word(Reductions::NONE, generate::brief_race);
}
