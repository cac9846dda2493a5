//! Lets loom enumerate the schedules.
//!
//! Before each step a thread locks and unlocks one loom mutex, the turn. So to loom every two steps conflict, and it
//! tries every waiting thread at every point. Its own reduction is not used, since that is unsound once runs are cut off.

use std::cell::{Cell, RefCell};
use std::iter::repeat_n;
use std::rc::Rc;
use std::sync::Arc;

use loom::sync::Mutex;
use loom::thread;
pub(super) use loom::thread::Thread;
use surepool::JoinHandle;

use super::Strategy;
use super::machine::Machine;
use super::schedule::{Choice, Execution};

pub(super) const MAX_THREADS: usize = loom::MAX_THREADS;
/// A replay never begins exploring, so loom runs it once.
pub(super) const ONE_EXECUTION: Strategy = Strategy::Systematic;

/// Where a thread is, as loom sees it.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    /// Running, or waiting for the turn.
    Ready,
    Parked,
    /// Unparked or spawned, and not yet waiting for the turn.
    Arriving,
}

thread_local! {
    static POSITIONS: [Cell<Position>; MAX_THREADS] = const { [const { Cell::new(Position::Ready) }; MAX_THREADS] };
    /// Threads that get the turn now are to park, so that loom no longer sees them.
    static IS_CLEARING_THE_TURN: Cell<bool> = const { Cell::new(false) };
    static TURN: RefCell<Option<Rc<Mutex<()>>>> = const { RefCell::new(None) };
}

fn turn() -> Rc<Mutex<()>> {
    TURN.with_borrow(Clone::clone).expect("an execution is under way")
}

fn position(thread: usize) -> Position {
    POSITIONS.with(|positions| positions[thread].get())
}

fn set_position(thread: usize, position: Position) {
    POSITIONS.with(|positions| positions[thread].set(position));
}

/// The strategies that make up a model's check.
pub(super) fn strategies() -> Result<Vec<Strategy>, String> {
    Ok(vec![Strategy::Systematic])
}

pub(super) fn run(strategy: Strategy, execute: impl Fn() + Send + Sync + 'static) {
    let searches = match strategy {
        Strategy::Systematic => 1,
        // None of these begins exploring, so each is one execution.
        Strategy::Random { runs, .. } => runs,
        Strategy::Pct { .. } => Machine::current().fail("plan", "PCT schedules need --cfg shuttle".to_owned()),
    };
    // Every limit is set here, so that no LOOM_* variable can end a search early.
    let mut builder = loom::model::Builder::new();
    builder.max_threads = MAX_THREADS;
    builder.max_branches = 1_000_000;
    builder.max_permutations = None;
    builder.max_duration = None;
    builder.preemption_bound = None;
    builder.checkpoint_file = None;
    builder.expect_explicit_explore = true;
    builder.location = false;
    let execute = Arc::new(execute);
    for execute in repeat_n(execute, searches) {
        builder.check(move || {
            TURN.set(Some(Rc::new(Mutex::new(()))));
            execute();
        });
    }
}

pub(super) fn current_thread() -> Thread {
    thread::current()
}

pub(super) fn spawn(index: usize, body: impl FnOnce() + Send + 'static) -> JoinHandle {
    set_position(index, Position::Arriving);
    thread::Builder::new()
        .stack_size(0x8000)
        .spawn(body)
        .expect("loom's spawn does not fail")
}

pub(super) fn begin_exploring() {
    loom::explore();
}

pub(super) fn prune() {
    loom::skip_branch();
}

/// Brings the threads that may be picked, and no others, to where loom picks.
pub(super) fn offer_turn(machine: &Machine) {
    let execution = machine.execution();
    let is_choice = matches!(execution.choice, Choice::Among(_));
    let is_in_the_way = |thread| position(thread) != Position::Parked && !execution.may_be_picked(thread);
    let must_clear = is_choice && is_another(&execution, is_in_the_way);
    drop(execution);
    if must_clear {
        IS_CLEARING_THE_TURN.set(true);
        let_others_run(|| is_another(&machine.execution(), |thread| position(thread) != Position::Parked));
        IS_CLEARING_THE_TURN.set(false);
    }

    let execution = machine.execution();
    for (index, thread) in execution.threads.iter().enumerate() {
        if position(index) == Position::Parked && execution.may_be_picked(index) {
            set_position(index, Position::Arriving);
            thread.handle.unpark();
        }
    }
    drop(execution);

    // loom considers only the threads that are already waiting for the turn.
    let is_anyone_arriving = || is_another(&machine.execution(), |thread| position(thread) == Position::Arriving);
    if is_choice && is_anyone_arriving() {
        let_others_run(is_anyone_arriving);
    }
}

/// Returns when loom has picked this thread.
pub(super) fn await_turn(machine: &Machine, me: usize, is_new: bool) {
    let mut must_park = !is_new && !machine.execution().may_be_picked(me);
    loop {
        if must_park {
            set_position(me, Position::Parked);
            thread::park();
        }
        set_position(me, Position::Ready);
        drop(turn().lock());
        if !IS_CLEARING_THE_TURN.get() && machine.execution().may_be_picked(me) {
            return;
        }
        must_park = true;
    }
}

/// Whether `holds` is true of a live thread other than the running one.
fn is_another(execution: &Execution, holds: impl Fn(usize) -> bool) -> bool {
    (0..execution.threads.len())
        .any(|thread| thread != execution.running && !execution.has_ended(thread) && holds(thread))
}

/// Lets the other threads run, as no part of the search, up to the turn or, while that is being cleared, until they park.
fn let_others_run(is_anyone_left: impl Fn() -> bool) {
    loom::stop_exploring();
    let turn = turn();
    let held = (!IS_CLEARING_THE_TURN.get()).then(|| turn.lock());
    while is_anyone_left() {
        thread::yield_now();
    }
    drop(held);
    loom::explore();
}
