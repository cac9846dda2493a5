//! A search checks what its reductions assume, against all the executions that it runs anyway and a few random ones.
//!
//! A run that is cut off at a known state still goes on to its end. So if that state only looked known, the run takes
//! steps that another has taken from the same fingerprint, and the difference shows where it first has an effect.

use std::collections::BTreeMap;
use std::fmt;

use surepool::internals::monitor::Site;

use super::hash::{ByFingerprint, digest, mix};
use super::machine::Machine;
use super::run::Knowledge;
use super::schedule::{Execution, Phase};
use super::{Failure, Plan, Reductions, Scenario, Schedule, Stop, Strategy, ThreadName};

/// An exhaustive pass is followed by one random run for so many of its executions.
const EXECUTIONS_PER_RANDOM_RUN: u64 = 100;
const FEWEST_RANDOM_RUNS: u64 = 20;

/// What all the passes of one search have seen.
#[derive(Default)]
pub(super) struct Evidence {
    /// What came of each step, by the state before it and its thread.
    steps: ByFingerprint<u64>,
    /// What the exhaustive pass has to reach, since another did.
    states: ByFingerprint<Witness>,
    outcomes: BTreeMap<String, Witness>,
}

/// The step in progress.
pub(super) struct Departure {
    state: u64,
    /// What the scenario has said that it reached, since then.
    outcomes: u64,
}

/// Where a pass that is not exhaustive was when it saw something.
struct Witness {
    steps: u32,
    /// There is none for a random schedule.
    preemption_bound: Option<u32>,
    thread: ThreadName,
    site: Option<Site>,
}

impl Witness {
    fn of(execution: &Execution, plan: &Plan) -> Self {
        let thread = &execution.threads[execution.running];
        Self {
            steps: execution.steps,
            preemption_bound: plan.preemption_bound,
            thread: thread.name,
            site: thread.site,
        }
    }
}

impl fmt::Display for Witness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.preemption_bound {
            Some(bound) => write!(f, "the pass with preemption bound {bound}")?,
            None => f.write_str("a random schedule")?,
        }
        write!(f, " reaches with {} at {}", self.thread, place(self.site))
    }
}

fn place(site: Option<Site>) -> String {
    site.map_or("its start".to_owned(), |site| {
        format!("{}:{}", site.file(), site.line())
    })
}

impl Machine {
    /// Requires that the step which has just ended always leads here from where it began.
    pub(super) fn cross_check_step(&self, began_at: Option<Site>) {
        let mut execution = self.execution();
        if !matches!(execution.phase, Phase::Exploring | Phase::Pruned) {
            return;
        }
        let (state, thread) = (execution.fingerprint(&self.plan), execution.me().name);
        let Some(departure) = execution.departure.replace(Departure { state, outcomes: 0 }) else {
            return;
        };
        drop(execution);
        let (step, effect) = (mix(departure.state, digest(&thread)), mix(state, departure.outcomes));
        if *self.knowledge.borrow_mut().evidence.steps.entry(step).or_insert(effect) != effect {
            let message = format!(
                "the step of {thread} at {} leads from one fingerprint to two different states, \
                 so it depends on something that no hash covers",
                place(began_at)
            );
            self.fail(Failure::EXHAUSTIVENESS, message);
        }
    }

    /// Notes the state at a scheduling point.
    pub(super) fn cross_check_state(&self, execution: &Execution) {
        // A random schedule also stops inside steps that the exhaustive pass merges.
        let is_comparable = self.plan.preemption_bound.is_some() || self.is_sampling() && execution.is_at_rest();
        if let Some(Departure { state, .. }) = execution.departure
            && execution.phase != Phase::TearDown
            && is_comparable
        {
            let states = &mut self.knowledge.borrow_mut().evidence.states;
            states
                .entry(state)
                .or_insert_with(|| Witness::of(execution, &self.plan));
        }
    }

    /// Notes what the scenario says that it has reached.
    pub(super) fn cross_check_outcome(&self, outcome: &str) {
        let mut execution = self.execution();
        if let Some(departure) = &mut execution.departure {
            departure.outcomes = mix(departure.outcomes, digest(&outcome));
        }
        let outcomes = &mut self.knowledge.borrow_mut().evidence.outcomes;
        let is_comparable = (self.plan.preemption_bound.is_some() || self.is_sampling()) && !execution.is_adrift;
        if is_comparable && !outcomes.contains_key(outcome) {
            outcomes.insert(outcome.to_owned(), Witness::of(&execution, &self.plan));
        }
    }

    fn is_sampling(&self) -> bool {
        self.plan.drawing_seed().is_some()
    }
}

impl Plan {
    /// Runs random schedules, and requires that the exhaustive pass has reached all that they and the bounded passes do.
    pub(super) fn cross_check(&self, scenario: &Scenario, exhaustive: &mut Knowledge) -> Result<(), Box<Failure>> {
        let runs = (exhaustive.executions / EXECUTIONS_PER_RANDOM_RUN).max(FEWEST_RANDOM_RUNS) as usize;
        let random = Self {
            strategy: Strategy::Random { seed: 1, runs },
            // This one cuts off nothing by itself, and keeps the fingerprints comparable.
            reductions: Reductions {
                collapse_histories: self.reductions.collapse_histories,
                ..Reductions::NONE
            },
            ..self.clone()
        };
        let sampled = random.search_once(scenario, exhaustive.for_next_pass(), None, &mut |_| true);
        let Evidence { states, outcomes, .. } = sampled.map_err(Stop::into_failure)?.evidence;

        let states = states
            .iter()
            .filter(|(state, _)| !exhaustive.trail.has_visited(**state));
        let outcomes = outcomes.iter().filter(|(text, _)| !exhaustive.reached.contains(*text));
        let missed = (states.map(|(_, witness)| ("a state".to_owned(), witness)))
            .chain(outcomes.map(|(text, witness)| (format!("{text:?}"), witness)));
        let Some((what, witness)) = missed.min_by_key(|(_, witness)| witness.steps) else {
            return Ok(());
        };
        Err(Box::new(Failure {
            guarantee: Failure::EXHAUSTIVENESS,
            message: format!("the exhaustive pass misses {what}, which {witness}"),
            threads: Vec::new(),
            schedule: Schedule {
                expiries: self.expiries,
                turns: Vec::new(),
            },
            preemptions: 0,
            plan: self.clone(),
        }))
    }
}
