//! What a scenario can call, besides the pool.

use std::hash::{Hash, Hasher};
use std::panic::Location;
use std::time::Duration;

use surepool::internals::monitor::{Monitor, Name, Object};
use surepool::internals::{Identity, Instant, Observable};

use super::machine::Machine;
use super::schedule::{Phase, Step};
use super::{Event, Remark, ThreadName, engine};

/// Ends the set-up, which runs under one schedule with no expiry. From here on every schedule counts.
pub fn begin_exploring() {
    let machine = Machine::current();
    let mut execution = machine.execution();
    assert!(execution.phase == Phase::SetUp, "exploring begins once");
    execution.phase = Phase::Exploring;
    execution.expiries_left = machine.plan.expiries;
    drop(execution);
    machine.narrate(Remark::BeginsExploring);
    if machine.replay.is_none() && machine.plan.is_systematic() {
        engine::begin_exploring();
    }
}

/// Begins the tear-down, which runs under one schedule with no expiry.
/// False if this execution was cut off earlier, so that another one checks its final state.
pub fn end_exploring() -> bool {
    Machine::current().narrate(Remark::EndsExploring);
    let mut execution = Machine::current().execution();
    execution.expiries_left = 0;
    engine::prune();
    // A pass that is to be made again cuts its runs off at states that no other has been to.
    let is_abandoned = !Machine::current().knowledge.borrow().new_variables.is_empty();
    std::mem::replace(&mut execution.phase, Phase::TearDown) != Phase::Pruned || is_abandoned
}

/// Starts another caller. Only the main thread may, so that callers have the same numbers under every schedule.
pub fn spawn(body: impl FnOnce() + Send + 'static) {
    let machine = Machine::current();
    assert_eq!(this_thread(), ThreadName::Caller(0));
    let name = machine.execution().next_caller();
    machine.spawn(name, Identity::fresh(), Box::new(body));
}

/// Waits until no other thread can move, and no timed wait may expire.
#[track_caller]
pub fn quiesce() {
    Machine::current().step(Step::Quiesce, Location::caller());
}

pub fn this_thread() -> ThreadName {
    Machine::current().execution().me().name
}

/// The threads that have not ended. Meant for use after [`quiesce`].
pub fn live_threads() -> Vec<ThreadName> {
    let execution = Machine::current().execution();
    let live = execution
        .threads
        .iter()
        .filter(|thread| !matches!(thread.next, Step::Never));
    live.map(|thread| thread.name).collect()
}

/// Moves the clock, as one step. Waits that this ends cost nothing from the expiry budget.
#[track_caller]
pub fn advance_clock(by: Duration) {
    let machine = Machine::current();
    let clock = machine.execution().clock;
    machine
        .update(clock, &|now| Some(Instant(now).plus(by).0), Location::caller())
        .ok();
}

/// Reads the clock without taking a step. For checks only.
pub fn peek_clock() -> Instant {
    Machine::current().peek();
    let mut execution = Machine::current().execution();
    let clock = execution.clock;
    Instant(execution.memory.read(clock))
}

/// Notes that some execution got here, so that a model cannot pass empty.
pub fn reached(outcome: &str) {
    note(outcome);
    let machine = Machine::current();
    machine.cross_check_outcome(outcome);
    let reached = &mut machine.knowledge.borrow_mut().reached;
    if !reached.contains(outcome) {
        reached.insert(outcome.to_owned());
    }
}

/// Adds a remark to this thread's column in a trace.
pub fn note(text: &str) {
    Machine::current().narrate(Remark::Note(text));
}

/// Gives a thread, which need not exist yet, its name in a trace.
pub fn name_thread(thread: ThreadName, name: &str) {
    Machine::current().narrate(Remark::NamesThread(thread, name));
}

/// Names, in a trace, the tasks and handles that this thread makes from now on.
pub fn name_tasks(name: &str) {
    Machine::current().narrate(Remark::NamesTasks(name));
}

/// Ends the search with a counterexample.
pub fn fail(guarantee: &'static str, message: impl Into<String>) -> ! {
    Machine::current().fail(guarantee, message.into())
}

/// Calls `watcher` after every event of this execution. It must not call the pool.
pub fn watch(watcher: impl FnMut(&Event<'_>) + 'static) {
    Machine::current().watchers.borrow_mut().push(Box::new(watcher));
}

/// Makes the scenario's own records part of the state, or two runs that differ only there would count as one.
/// Every step that reads or changes them must call this, so that no two such steps are taken to commute.
pub fn set_ghost_state(fingerprint: u64) {
    let mut execution = Machine::current().execution();
    let records = execution.records;
    execution.memory.footprint.change(records);
    execution.ghost = fingerprint;
}

/// Makes something that the running thread has read from such records part of its history.
pub fn learn<T: Observable>(value: T) -> T {
    Machine::current().peek();
    Machine::current().observe(&value);
    value
}

/// A count that threads can wait to see reach zero. Interrupts do not end the wait.
#[derive(Clone, Copy, Debug)]
pub struct Latch(Object);

impl Hash for Latch {
    /// Says which latch it is. Its count is part of the state already.
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.identity.hash(hasher);
    }
}

impl Latch {
    pub fn new(count: u64) -> Self {
        Self(Machine::current().create(Name::Other("gate"), count))
    }

    #[track_caller]
    pub fn count_down(self) {
        self.change(&|count| count.checked_sub(1));
    }

    #[track_caller]
    pub fn count(self) -> u64 {
        let count = Machine::current().read(self.0, Location::caller());
        Machine::current().observe(&count);
        count
    }

    #[track_caller]
    pub fn open(self) {
        self.change(&|_| Some(0));
    }

    #[track_caller]
    pub fn wait(self) {
        Machine::current().step(Step::AwaitZero(self.0), Location::caller());
    }

    #[track_caller]
    fn change(self, change: &dyn Fn(u64) -> Option<u64>) {
        Machine::current().update(self.0, change, Location::caller()).ok();
    }
}
