//! Generated scenarios: proptest makes them, and shrinks one that shows a difference.

mod ideas;
mod writer;

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use scenarios::format::Scenario;
use scenarios::sequential::Subject;
use scenarios::verdict::{Difference, Verdict};

use crate::Result;
use crate::audit::audit;
use crate::jvm::Jvm;

const BATCH: usize = 200;

/// Scenarios in which each call has only one possible effect.
pub fn scenarios() -> impl Strategy<Value = Scenario> {
    ideas::plans().prop_map(|(pool, ideas)| writer::write(pool, &ideas))
}

/// Audits `count` scenarios, and gives each verdict to `passed`. Stops at the first difference, and gives that shrunk.
pub fn search<S: Subject>(
    jvm: &mut Jvm,
    count: usize,
    seed: u64,
    mut passed: impl FnMut(&Verdict),
) -> Result<Option<(Scenario, Verdict)>> {
    let mut runner = TestRunner::new(Config {
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        ..Config::default()
    });
    let strategy = scenarios();
    for done in (0..count).step_by(BATCH) {
        let trees =
            (done..count.min(done + BATCH)).map(|_| strategy.new_tree(&mut runner).map_err(|why| why.to_string()));
        let trees = trees.collect::<std::result::Result<Vec<_>, _>>()?;
        let batch: Vec<_> = trees.iter().map(ValueTree::current).collect();
        for (tree, audited) in trees.into_iter().zip(audit::<S>(jvm, &batch)?) {
            if audited.verdict.difference.is_some() {
                return shrink::<S>(jvm, tree, audited.verdict).map(Some);
            }
            passed(&audited.verdict);
        }
    }
    Ok(None)
}

fn shrink<S: Subject>(
    jvm: &mut Jvm,
    mut tree: impl ValueTree<Value = Scenario>,
    verdict: Verdict,
) -> Result<(Scenario, Verdict)> {
    // Each try of a pool that never gets quiet would take the whole of the watchdog's time.
    if verdict.difference.as_ref().is_some_and(Difference::is_of_a_stuck_pool) {
        return Ok((tree.current(), verdict));
    }
    let mut smallest = (tree.current(), verdict);
    let mut shows_it = |smallest: &mut (Scenario, Verdict), candidate: Scenario| -> Result<bool> {
        if candidate == smallest.0 {
            return Ok(true);
        }
        let verdict = audit::<S>(jvm, std::slice::from_ref(&candidate))?.remove(0).verdict;
        let differs = verdict.difference.is_some();
        if differs {
            *smallest = (candidate, verdict);
        }
        Ok(differs)
    };
    let mut has_more = tree.simplify();
    while has_more {
        has_more = if shows_it(&mut smallest, tree.current())? {
            tree.simplify()
        } else {
            tree.complicate()
        };
    }
    // proptest tries each removal once, and a later one can make an earlier one possible.
    for index in (0..smallest.0.calls.len()).rev() {
        let mut shorter = smallest.0.clone();
        shorter.calls.remove(index);
        if let Ok(valid) = shorter.to_string().parse() {
            shows_it(&mut smallest, valid)?;
        }
    }
    Ok(smallest)
}
