//! A schedule, as text and as something to run again.

use std::cell::Cell;
use std::fmt;
use std::str::FromStr;

use super::run::Knowledge;
use super::schedule::Execution;
use super::{Failure, Plan, Reductions, Remark, Scenario, Stop, ThreadName, engine};

/// Steps that one thread takes with no other in between.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Turn {
    pub thread: ThreadName,
    pub steps: u32,
}

/// All that decides an execution. It is the same on loom and on shuttle.
///
/// As text, `e1-c0x12-w1x3` is an expiry budget of 1, then 12 steps of caller 0, then 3 of worker 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    pub expiries: u32,
    pub turns: Vec<Turn>,
}

type Narrator = Box<dyn Fn(ThreadName, Remark<'_>) + Send>;

impl Schedule {
    /// Runs `scenario` once, and returns what that breaks. A turn ends early if its thread cannot move, and after the
    /// last turn no thread is preempted.
    pub(crate) fn replay(&self, scenario: &Scenario, narrator: Narrator) -> Option<Box<Failure>> {
        let plan = Plan {
            expiries: self.expiries,
            reductions: Reductions::NONE,
            ..Plan::new(engine::ONE_EXECUTION)
        };
        let replay = Replay {
            turns: self.turns.clone(),
            position: Cell::default(),
            narrator,
        };
        let outcome = plan.search_once(scenario, Knowledge::default(), Some(replay), &mut |_| true);
        outcome.err().map(Stop::into_failure)
    }
}

pub(super) struct Replay {
    turns: Vec<Turn>,
    /// The current turn, and how many of its steps have been taken.
    position: Cell<(usize, u32)>,
    narrator: Narrator,
}

impl Replay {
    pub(super) fn next_thread(&self, execution: &Execution) -> usize {
        let (mut index, mut taken) = self.position.get();
        while let Some(turn) = self.turns.get(index) {
            let thread = execution.threads.iter().position(|thread| thread.name == turn.thread);
            if let Some(thread) = thread.filter(|thread| taken < turn.steps && execution.can_move(*thread)) {
                self.position.set((index, taken + 1));
                return thread;
            }
            (index, taken) = (index + 1, 0);
        }
        self.position.set((index, 0));
        execution.default_thread()
    }

    pub(super) fn narrate(&self, thread: ThreadName, remark: Remark<'_>) {
        (self.narrator)(thread, remark);
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "e{}", self.expiries)?;
        self.turns.iter().try_for_each(|Turn { thread, steps }| match thread {
            ThreadName::Caller(number) => write!(f, "-c{number}x{steps}"),
            ThreadName::Worker(number) => write!(f, "-w{number}x{steps}"),
        })
    }
}

/// The part of a schedule's text that could not be read.
#[derive(Debug, PartialEq)]
pub struct BadSchedule(String);

impl fmt::Display for BadSchedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:?} does not belong in a schedule, which looks like e0-c0x12-w1x3",
            self.0
        )
    }
}

impl std::error::Error for BadSchedule {}

impl FromStr for Schedule {
    type Err = BadSchedule;

    fn from_str(text: &str) -> Result<Self, BadSchedule> {
        let mut parts = text.trim().split('-');
        let budget = parts.next().unwrap_or_default();
        let expiries = budget.strip_prefix('e').and_then(|number| number.parse().ok());
        Ok(Self {
            expiries: expiries.ok_or_else(|| BadSchedule(budget.to_owned()))?,
            turns: parts
                .map(|part| parse_turn(part).ok_or_else(|| BadSchedule(part.to_owned())))
                .collect::<Result<_, _>>()?,
        })
    }
}

fn parse_turn(text: &str) -> Option<Turn> {
    let (thread, steps) = text.split_once('x')?;
    let thread = match thread.split_at_checked(1)? {
        ("c", number) => ThreadName::Caller(number.parse().ok()?),
        ("w", number) => ThreadName::Worker(number.parse().ok()?),
        _ => return None,
    };
    let steps = steps.parse().ok()?;
    Some(Turn { thread, steps })
}
