//! A scenario: a pool, calls made one at a time, and then threads that race.

mod call;
mod keyword;
mod read;
mod rules;
mod words;
mod write;

use std::time::Duration;

pub use call::{Behaviour, Call, Period, Task};
pub use keyword::{Growth, Keyword, Kind, Part, Policy, Verb};
pub use read::{Mistake, ReadError};
pub use rules::Rule;

/// The version of the format that this crate reads and writes.
pub const VERSION: usize = 1;

/// A time up to this is short: it runs out before the pool counts as quiet.
pub const SHORT: Duration = Duration::from_secs(1);
/// A time from this on is long: it does not run out during a scenario. No time lies between the two.
pub const LONG: Duration = Duration::from_secs(60);

/// What a file may hold.
pub mod limits {
    pub const BYTES: u64 = 64 * 1024;
    pub const THREADS: usize = 16;
    pub const CALLS: usize = 200;
    pub const TASKS: usize = 100;
    pub const CORE: usize = 64;
    pub const CAPACITY: usize = 10_000;
    /// The largest Java `int`.
    pub const NUMBER: usize = i32::MAX as usize;
    pub const NAME: usize = 32;
    pub const YEARS: u64 = 100;
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scenario {
    pub description: String,
    pub pool: Pool,
    /// Made one at a time, each once the pool is quiet. With threads, this is the set-up.
    pub calls: Vec<Call>,
    pub threads: Vec<Thread>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Thread {
    pub name: String,
    pub calls: Vec<Call>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pool {
    pub kind: Kind,
    pub core: usize,
    pub maximum: usize,
    pub keep_alive: Duration,
    pub core_time_out: bool,
    pub queue: Queue,
    pub policy: Policy,
    pub growth: Growth,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Queue {
    Unbounded,
    Bounded(usize),
    Synchronous,
    Priority,
}

impl Pool {
    /// One thread, and otherwise the JDK's defaults.
    pub fn of(kind: Kind) -> Self {
        let (maximum, keep_alive) = match kind {
            Kind::Pool => (1, LONG),
            Kind::Scheduler => (limits::NUMBER, Duration::from_millis(10)),
        };
        Self {
            kind,
            core: 1,
            maximum,
            keep_alive,
            core_time_out: false,
            queue: Queue::Unbounded,
            policy: Policy::Abort,
            growth: Growth::QueueFirst,
        }
    }
}

impl Default for Pool {
    fn default() -> Self {
        Self::of(Kind::Pool)
    }
}

/// A call, and its place in a scenario.
#[derive(Clone, Copy)]
pub struct Numbered<'a> {
    /// Counts from 1, through the calls made one at a time and then through each thread's.
    pub number: usize,
    pub thread: Option<&'a str>,
    pub call: &'a Call,
}

impl Scenario {
    pub fn is_racing(&self) -> bool {
        !self.threads.is_empty()
    }

    pub fn numbered_calls(&self) -> impl Iterator<Item = Numbered<'_>> {
        let in_order = self.calls.iter().map(|call| (None, call));
        let racing = self
            .threads
            .iter()
            .flat_map(|thread| thread.calls.iter().map(|call| (Some(&*thread.name), call)));
        (1..)
            .zip(in_order.chain(racing))
            .map(|(number, (thread, call))| Numbered { number, thread, call })
    }

    pub fn all_calls(&self) -> impl Iterator<Item = &Call> {
        self.numbered_calls().map(|numbered| numbered.call)
    }

    pub fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.all_calls().flat_map(Call::tasks)
    }

    /// The pool's first policy, and then each that a call sets.
    pub fn policies(&self) -> impl Iterator<Item = Policy> {
        std::iter::once(self.pool.policy).chain(self.all_calls().filter_map(Call::new_policy))
    }

    /// The first thing in the scenario that the JDK has no counterpart for.
    pub fn beyond_the_jdk(&self) -> Option<&'static str> {
        let mut verbs = self.all_calls().map(Call::verb);
        let call = verbs.find(|verb| matches!(verb, Verb::Resize | Verb::SetQueueCapacity));
        let policy = self.policies().find(|policy| *policy == Policy::Block);
        let growth = Some(self.pool.growth).filter(|growth| *growth == Growth::ThreadsFirst);
        call.map(Verb::word)
            .or(policy.map(Policy::word))
            .or(growth.map(Growth::word))
    }
}
