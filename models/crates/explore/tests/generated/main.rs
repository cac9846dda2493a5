//! A scenario's outcomes depend neither on the order in which its threads are written, nor on the reductions.
//!
//! `SUREPOOL_SEED` gives other scenarios.

#![cfg(loom)]

mod generate;

use std::collections::BTreeSet;
use std::slice;

use explore::engine::{OUTCOME, SET_UP_BLOCKS, execution};
use fastrand::Rng;
use scenarios::format::{Scenario, Thread};
use scenarios::transcript::Observations;
use surepool_models::search::{Failure, Plan, Reductions, Stop, Strategy, say};

/// How many scenarios each call is compared in, at the least.
const SCENARIOS_PER_CALL: usize = 4;
/// It is compared in more until one is small enough to be searched with no reduction.
const MOST_TRIES: usize = 200;
/// Past this many executions with every reduction, a search with none has no chance.
const HOPELESS: u64 = 25;

/// Each outcome as a set of labelled values. A call's label, unlike its number, does not move with its thread.
type Outcomes = BTreeSet<BTreeSet<(String, String)>>;

struct Search {
    outcomes: Outcomes,
    /// There is no count if the search was given up.
    executions: Option<u64>,
}

/// Gives up at its first report of progress. `None` if the scenario cannot be run.
fn search(scenario: &Scenario, plan: &Plan) -> Option<Search> {
    let (reached, executions) = match plan.search_while(&execution(scenario, None), |_| false) {
        Ok(report) => (report.reached, Some(report.executions)),
        Err(Stop::TooLarge(progress)) => (progress.reached, None),
        Err(Stop::Failed(failure)) if [SET_UP_BLOCKS, Failure::TOO_MANY_THREADS].contains(&failure.guarantee) => {
            return None;
        }
        Err(Stop::Failed(failure)) => panic!("{failure}\n\n{scenario}"),
    };
    let labelled = |outcome: &str| {
        let Observations(seen) = outcome.parse().expect("an outcome");
        let seen = seen.into_iter().map(|(key, value)| (key.label(scenario), value));
        seen.collect()
    };
    let outcomes = reached.iter().filter_map(|text| text.strip_prefix(OUTCOME));
    let outcomes = outcomes.map(labelled).collect();
    Some(Search { outcomes, executions })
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

/// How far a scenario could be compared.
#[derive(PartialEq)]
enum Compared {
    NotAtAll,
    InEveryOrder,
    AlsoWithNoReduction,
}

fn compare(scenario: &Scenario, expiries: u32) -> Compared {
    let reduced = Plan {
        expiries,
        ..Plan::new(Strategy::Systematic)
    };
    let Some(Search {
        outcomes,
        executions: Some(executions),
    }) = search(scenario, &reduced)
    else {
        return Compared::NotAtAll;
    };
    let context = format!("with {expiries} expiries:\n{scenario}");
    assert!(!outcomes.is_empty(), "no outcome {context}");

    for threads in orders(&scenario.threads).into_iter().skip(1) {
        let reordered = Scenario {
            threads,
            ..scenario.clone()
        };
        let Some(other) = search(&reordered, &reduced).filter(|other| other.executions.is_some()) else {
            return Compared::NotAtAll;
        };
        assert_eq!(outcomes, other.outcomes, "{context}\nand reordered:\n{reordered}");
    }
    if executions > HOPELESS {
        return Compared::InEveryOrder;
    }

    let unreduced = Plan {
        reductions: Reductions::NONE,
        ..reduced
    };
    let full = search(scenario, &unreduced).expect("it could be run before");
    let lost = Vec::from_iter(full.outcomes.difference(&outcomes));
    assert!(lost.is_empty(), "the reductions lose {lost:?} {context}");
    if full.executions.is_none() {
        return Compared::InEveryOrder;
    }
    assert_eq!(outcomes, full.outcomes, "the reductions add an outcome {context}");
    Compared::AlsoWithNoReduction
}

#[test]
fn outcomes_are_the_same_in_every_order_and_with_no_reduction() {
    let seed = std::env::var("SUREPOOL_SEED").map_or(1, |seed| seed.parse().expect("SUREPOOL_SEED is a number"));
    let mut rng = Rng::with_seed(seed);
    let (mut in_every_order, mut with_no_reduction) = (0, Vec::new());
    for call in generate::calls() {
        let before = (in_every_order, with_no_reduction.len());
        let is_covered = (0..MOST_TRIES).any(|_| {
            let (scenario, text) = generate::scenario_with(&call, &mut rng);
            let compared = compare(&scenario, u32::from(rng.u8(..3) == 0));
            in_every_order += usize::from(compared != Compared::NotAtAll);
            with_no_reduction.extend((compared == Compared::AlsoWithNoReduction).then_some(text));
            in_every_order >= before.0 + SCENARIOS_PER_CALL && with_no_reduction.len() > before.1
        });
        assert!(is_covered, "too few scenarios with {call:?} were small enough");
    }
    for setting in generate::settings() {
        let is_covered = with_no_reduction.iter().any(|text| text.contains(&setting));
        assert!(is_covered, "no scenario with {setting} was small enough");
    }
    say(&format!(
        "seed {seed}: {in_every_order} scenarios agree in every order, {} of them also with no reduction",
        with_no_reduction.len()
    ));
}
