//! One search, on a thread of its own, and what comes of it.

use std::collections::{BTreeSet, HashSet};
use std::hash::BuildHasherDefault;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Once};
use std::{fmt, panic, thread};

use surepool::internals::monitor::Name;

use super::hash::Fingerprint;
use super::machine::Machine;
use super::trail::Trail;
use super::{ThreadName, engine};

/// Runs once per execution, as the main thread.
pub type Scenario = Arc<dyn Fn() + Send + Sync>;

/// How schedules are chosen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Strategy {
    /// All of them, on loom.
    Systematic,
    /// Uniformly at random, on shuttle.
    Random { seed: u64, runs: usize },
    /// By random priorities with `depth - 1` changes, on shuttle.
    Pct { seed: u64, runs: usize, depth: usize },
}

/// The ways in which a search saves work. None loses a state, which `tests/models/reductions.rs` checks.
#[derive(Clone, Copy, Debug)]
pub struct Reductions {
    /// A run that reaches a known state explores no further.
    pub cache_states: bool,
    /// A step is not tried again after steps that it commutes with. Not used under a preemption bound.
    pub sleep_sets: bool,
    /// A thread remembers only the result of a marked call or critical section.
    pub collapse_histories: bool,
    /// There is no switch between taking a lock, or starting, and the thread's next step.
    pub merge_steps: bool,
    /// There is no switch before reading a word that no execution changes.
    pub skip_constant_reads: bool,
}

impl Reductions {
    pub const ALL: Self = Self::all(true);
    pub const NONE: Self = Self::all(false);

    const fn all(on: bool) -> Self {
        Self {
            cache_states: on,
            sleep_sets: on,
            collapse_histories: on,
            merge_steps: on,
            skip_constant_reads: on,
        }
    }
}

/// What to search, and how.
#[derive(Clone, Debug)]
pub struct Plan {
    pub strategy: Strategy,
    /// The most switches away from a thread that could have gone on.
    pub preemption_bound: Option<u32>,
    /// How many timed waits may expire, each at any point.
    pub expiries: u32,
    pub reductions: Reductions,
    /// Whether to fill [`Report::shared_states`].
    pub records_shared_states: bool,
}

impl Plan {
    /// With no bound, no expiry and every reduction.
    pub fn new(strategy: Strategy) -> Self {
        Self {
            strategy,
            preemption_bound: None,
            expiries: 0,
            reductions: Reductions::ALL,
            records_shared_states: false,
        }
    }

    pub(super) fn is_systematic(&self) -> bool {
        self.strategy == Strategy::Systematic
    }

    pub(super) fn caches_states(&self) -> bool {
        self.is_systematic() && self.reductions.cache_states
    }

    pub(super) fn uses_sleep_sets(&self) -> bool {
        self.reductions.sleep_sets && self.preemption_bound.is_none()
    }

    pub(super) fn skips_constant_reads(&self) -> bool {
        self.is_systematic() && self.reductions.skip_constant_reads
    }

    /// Runs the search to its end.
    ///
    /// # Errors
    /// The first execution that breaks a guarantee.
    pub fn search(&self, scenario: &Scenario) -> Result<Report, Box<Failure>> {
        // Small bounds first: they are quick, find most faults with few preemptions, and show which words change.
        let warm_up =
            (0..3).filter(|bound| self.caches_states() && self.preemption_bound.is_none_or(|own| *bound < own));
        let mut knowledge = Knowledge::default();
        for preemption_bound in warm_up.map(Some).chain([self.preemption_bound]) {
            let plan = Self {
                preemption_bound,
                ..self.clone()
            };
            loop {
                knowledge = plan.search_once(scenario, knowledge.variables)?;
                if knowledge.new_variables.is_empty() {
                    break;
                }
                knowledge.variables.extend(&knowledge.new_variables);
            }
        }
        let Knowledge {
            executions,
            trail,
            reached,
            shared_states,
            ..
        } = knowledge;
        Ok(Report {
            executions,
            states: trail.state_count(),
            reached,
            shared_states,
        })
    }

    fn search_once(&self, scenario: &Scenario, variables: FingerprintSet) -> Result<Knowledge, Box<Failure>> {
        report_panics_as_failures();
        let (sender, verdict) = channel();
        let (plan, scenario) = (self.clone(), scenario.clone());
        thread::spawn(move || {
            let strategy = plan.strategy;
            let knowledge = Knowledge {
                variables,
                ..Knowledge::default()
            };
            let machine = Machine::install(plan, knowledge, Verdict(sender.clone()));
            engine::run(strategy, move || Machine::current().execute(&*scenario));
            sender.send(Ok(machine.knowledge.take())).ok();
        });
        verdict.recv().expect("a search ends with a verdict")
    }
}

type FingerprintSet = HashSet<u64, BuildHasherDefault<Fingerprint>>;

/// What a search gathers across its executions.
#[derive(Default)]
pub(super) struct Knowledge {
    pub(super) executions: u64,
    pub(super) trail: Trail,
    /// The words that some execution changes.
    pub(super) variables: FingerprintSet,
    /// Those that this search found, too late to be of use to it.
    pub(super) new_variables: FingerprintSet,
    pub(super) reached: BTreeSet<String>,
    pub(super) shared_states: BTreeSet<u64>,
    lock_order: Vec<(Name, Name)>,
}

impl Knowledge {
    /// False if this closes a cycle.
    pub(super) fn add_lock_order(&mut self, outer: Name, inner: Name) -> bool {
        if self.lock_order.contains(&(outer, inner)) {
            return true;
        }
        let is_acyclic = !self.leads_to(inner, outer);
        self.lock_order.push((outer, inner));
        is_acyclic
    }

    fn leads_to(&self, from: Name, to: Name) -> bool {
        from == to
            || self
                .lock_order
                .iter()
                .any(|(outer, inner)| *outer == from && self.leads_to(*inner, to))
    }
}

/// The way out of a search from inside an execution.
pub(super) struct Verdict(Sender<Result<Knowledge, Box<Failure>>>);

impl Verdict {
    /// Ends the search, and leaves its thread asleep: unwinding through a checker's threads can abort the process.
    pub(super) fn abandon(&self, verdict: Result<Knowledge, Box<Failure>>) -> ! {
        self.0.send(verdict).ok();
        loop {
            thread::park();
        }
    }
}

/// A failed assertion could otherwise be swallowed by the pool, as if a task had panicked. Tasks that are meant to panic
/// use `resume_unwind`, which does not call the hook.
fn report_panics_as_failures() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let default_hook = panic::take_hook();
        panic::set_hook(Box::new(move |info| match Machine::installed() {
            Some(machine) => machine.fail("assertion", info.to_string()),
            None => default_hook(info),
        }));
    });
}

/// A search that ran to its end and found nothing wrong.
#[derive(Debug)]
pub struct Report {
    pub executions: u64,
    /// How many distinct states were cached.
    pub states: usize,
    /// What the scenario passed to [`reached`](super::reached), in any execution.
    pub reached: BTreeSet<String>,
    /// A fingerprint of the shared data in each state with no lock held, if the plan asked for it.
    pub shared_states: BTreeSet<u64>,
}

/// An execution that went wrong.
#[derive(Debug)]
pub struct Failure {
    /// `G1` to `G8`, or a word such as `deadlock`.
    pub guarantee: &'static str,
    pub message: String,
    /// Who is blocked where.
    pub threads: Vec<String>,
    /// The thread picked at each scheduling point.
    pub schedule: Vec<ThreadName>,
    pub preemptions: u32,
    pub plan: Plan,
}

impl Failure {
    /// Not the pool's fault: the scenario is too large for the checker.
    pub const TOO_MANY_THREADS: &str = "too many threads";
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} broken: {}", self.guarantee, self.message)?;
        self.threads.iter().try_for_each(|thread| writeln!(f, "  {thread}"))?;
        let Plan { strategy, expiries, .. } = self.plan;
        write!(
            f,
            "  found by {strategy:?} with {} preemptions and an expiry budget of {expiries}",
            self.preemptions
        )
    }
}
