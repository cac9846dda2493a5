//! One search, on a thread of its own.

use std::collections::{BTreeSet, HashSet};
use std::hash::BuildHasherDefault;
use std::mem::take;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Once};
use std::time::Instant;
use std::{panic, thread};

use surepool::internals::monitor::Name;

use super::cross_check::Evidence;
use super::hash::Fingerprint;
use super::machine::Machine;
use super::replay::Replay;
use super::trail::Trail;
use super::{Failure, Plan, Progress, Report, Stop, engine};

/// Runs once per execution, as the main thread.
pub type Scenario = Arc<dyn Fn() + Send + Sync>;

/// How many executions pass between two reports of progress.
const REPORT_INTERVAL: u64 = 1_000;

impl Plan {
    /// Runs the search to its end.
    ///
    /// # Errors
    /// The first execution that breaks a guarantee.
    pub fn search(&self, scenario: &Scenario) -> Result<Report, Box<Failure>> {
        self.search_while(scenario, |_| true).map_err(Stop::into_failure)
    }

    /// Like [`Plan::search`], asking `keep_going` on the calling thread after every thousand executions.
    ///
    /// # Errors
    /// The first execution that breaks a guarantee, or how far the search had come when it was told to stop.
    pub fn search_while(
        &self,
        scenario: &Scenario,
        mut keep_going: impl FnMut(&Progress) -> bool,
    ) -> Result<Report, Stop> {
        // Small bounds first: they are quick, find most faults with few preemptions, and show which words change.
        let warm_up =
            (0..3).filter(|bound| self.caches_states() && self.preemption_bound.is_none_or(|own| *bound < own));
        let (start, mut earlier) = (Instant::now(), Progress::default());
        let mut knowledge = Knowledge::default();
        for preemption_bound in warm_up.map(Some).chain([self.preemption_bound]) {
            let plan = Self {
                preemption_bound,
                ..self.clone()
            };
            loop {
                knowledge = plan.search_once(scenario, knowledge.for_next_pass(), None, &mut |progress| {
                    progress.executions += earlier.executions;
                    progress.reached.extend(earlier.reached.iter().cloned());
                    (progress.elapsed, progress.cleared_bound) = (start.elapsed(), earlier.cleared_bound);
                    keep_going(progress)
                })?;
                earlier.executions += knowledge.executions;
                earlier.reached.extend(knowledge.reached.iter().cloned());
                if knowledge.new_variables.is_empty() {
                    break;
                }
                knowledge.variables.extend(&knowledge.new_variables);
            }
            earlier.cleared_bound = preemption_bound;
        }
        if self.needs_cross_check() {
            self.cross_check(scenario, &mut knowledge).map_err(Stop::Failed)?;
        }
        Ok(Report {
            executions: knowledge.executions,
            states: knowledge.trail.state_count(),
            reached: knowledge.reached,
            shared_states: knowledge.shared_states,
        })
    }

    pub(super) fn search_once(
        &self,
        scenario: &Scenario,
        knowledge: Knowledge,
        replay: Option<Replay>,
        keep_going: &mut dyn FnMut(&mut Progress) -> bool,
    ) -> Result<Knowledge, Stop> {
        let ((reporter, reports), (permit, permits)) = (channel(), channel());
        let (plan, scenario) = (self.clone(), scenario.clone());
        thread::spawn(move || {
            let strategy = plan.strategy;
            let supervisor = Supervisor(reporter.clone(), permits);
            let machine = Machine::install(plan, knowledge, replay, supervisor);
            engine::run(strategy, move || {
                // Not earlier, since shuttle installs a hook of its own, which this one has to come before.
                report_panics_as_failures();
                Machine::current().execute(&*scenario);
            });
            reporter.send(Message::Done(Box::new(machine.knowledge.take()))).ok();
        });
        loop {
            match reports.recv().expect("a search ends with a verdict") {
                Message::Done(knowledge) => return Ok(*knowledge),
                Message::Failed(failure) => return Err(Stop::Failed(failure)),
                Message::Progress(mut progress) => match keep_going(&mut progress) {
                    true => permit.send(()).expect("the search waits for this"),
                    false => return Err(Stop::TooLarge(progress)),
                },
            }
        }
    }
}

impl Stop {
    /// For a search that nobody tells to stop.
    pub(super) fn into_failure(self) -> Box<Failure> {
        match self {
            Self::Failed(failure) => failure,
            Self::TooLarge(_) => unreachable!("this search has no budget"),
        }
    }
}

type Names = HashSet<Name, BuildHasherDefault<Fingerprint>>;

/// What a search gathers across its executions.
#[derive(Default)]
pub(super) struct Knowledge {
    pub(super) executions: u64,
    pub(super) trail: Trail,
    /// The names of the words that some execution changes.
    pub(super) variables: Names,
    /// Those that this search found, too late to be of use to it.
    pub(super) new_variables: Names,
    pub(super) reached: BTreeSet<String>,
    pub(super) shared_states: BTreeSet<u64>,
    pub(super) evidence: Evidence,
    lock_order: Vec<(Name, Name)>,
}

impl Knowledge {
    /// Takes out what holds for every pass of a search.
    pub(super) fn for_next_pass(&mut self) -> Self {
        Self {
            variables: take(&mut self.variables),
            evidence: take(&mut self.evidence),
            ..Self::default()
        }
    }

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

enum Message {
    Progress(Progress),
    Failed(Box<Failure>),
    Done(Box<Knowledge>),
}

/// The line from a search to the thread that asked for it.
pub(super) struct Supervisor(Sender<Message>, Receiver<()>);

impl Supervisor {
    pub(super) fn begin_execution(&self, knowledge: &mut Knowledge) {
        if knowledge.executions > 0 && knowledge.executions.is_multiple_of(REPORT_INTERVAL) {
            let progress = Progress {
                executions: knowledge.executions,
                states: knowledge.trail.state_count(),
                reached: knowledge.reached.clone(),
                ..Progress::default()
            };
            self.0.send(Message::Progress(progress)).ok();
            if self.1.recv().is_err() {
                *knowledge = Knowledge::default();
                sleep_for_ever();
            }
        }
        knowledge.executions += 1;
    }

    pub(super) fn report(&self, failure: Failure) {
        self.0.send(Message::Failed(Box::new(failure))).ok();
    }
}

/// How a search ends from inside an execution: unwinding through a checker's threads can abort the process.
pub(super) fn sleep_for_ever() -> ! {
    loop {
        thread::park();
    }
}

/// A failed assertion could otherwise be swallowed by the pool, as if a task had panicked. Tasks that are meant to panic
/// use `resume_unwind`, which does not call the hook.
fn report_panics_as_failures() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let default_hook = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            // loom ends each of its threads with a panic that has no text.
            let has_text = info.payload().is::<&str>() || info.payload().is::<String>();
            match Machine::installed() {
                Some(machine) if has_text => machine.report("assertion", info.to_string()),
                _ => default_hook(info),
            }
        }));
    });
}
