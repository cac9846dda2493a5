//! What comes of a search.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use super::{Plan, Schedule};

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
#[derive(Clone, Debug)]
pub struct Failure {
    /// `G1` to `G9`, or a word such as `deadlock`.
    pub guarantee: &'static str,
    pub message: String,
    /// Who is blocked where.
    pub threads: Vec<String>,
    pub schedule: Schedule,
    pub preemptions: u32,
    pub plan: Plan,
}

impl Failure {
    /// Not the pool's fault: the scenario is too large for the checker.
    pub const TOO_MANY_THREADS: &str = "too many threads";
    /// Not the pool's fault either: the search has caught itself taking two states for one.
    pub const EXHAUSTIVENESS: &str = "exhaustiveness";
    pub const LIVELOCK: &str = "livelock";

    /// What went wrong, in one line.
    pub fn headline(&self) -> String {
        let Self { guarantee, message, .. } = self;
        match *guarantee {
            "deadlock" | "lost wake-up" | Self::LIVELOCK | Self::TOO_MANY_THREADS => format!("{guarantee}: {message}"),
            _ => format!("{guarantee} broken: {message}"),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.headline())?;
        self.threads.iter().try_for_each(|thread| writeln!(f, "  {thread}"))?;
        let Plan { strategy, expiries, .. } = self.plan;
        write!(
            f,
            "  found by {strategy:?} with {} preemptions and an expiry budget of {expiries}",
            self.preemptions
        )
    }
}

/// How far a search has come. It proves nothing beyond `cleared_bound`.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// Counts those of the smaller preemption bounds too, which are searched first.
    pub executions: u64,
    pub states: usize,
    pub elapsed: Duration,
    /// The highest preemption bound that has been searched to its end.
    pub cleared_bound: Option<u32>,
    pub reached: BTreeSet<String>,
}

/// Why a search did not run to its end.
#[derive(Debug)]
pub enum Stop {
    Failed(Box<Failure>),
    /// The caller gave up.
    TooLarge(Progress),
}
