//! Lets loom enumerate the schedules.
//!
//! Before each step a thread locks and unlocks one loom mutex, the turn. So to loom every two steps conflict, and it
//! tries every waiting thread at every point. Its own reduction is not used, since that is unsound once runs are cut off.

use std::cell::RefCell;
use std::rc::Rc;

use loom::sync::Mutex;
use loom::thread;
pub(super) use loom::thread::Thread;
use surepool::JoinHandle;

use super::Strategy;

pub(super) const MAX_THREADS: usize = loom::MAX_THREADS;

thread_local! {
    static TURN: RefCell<Option<Rc<Mutex<()>>>> = const { RefCell::new(None) };
}

fn turn() -> Rc<Mutex<()>> {
    TURN.with_borrow(Clone::clone).expect("an execution is under way")
}

/// The strategies that make up a model's check.
pub(super) fn strategies() -> Vec<Strategy> {
    vec![Strategy::Systematic]
}

pub(super) fn run(strategy: Strategy, execute: impl Fn() + Send + Sync + 'static) {
    assert_eq!(strategy, Strategy::Systematic, "random schedules need --cfg shuttle");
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
    builder.check(move || {
        TURN.set(Some(Rc::new(Mutex::new(()))));
        execute();
    });
}

pub(super) fn current_thread() -> Thread {
    thread::current()
}

pub(super) fn spawn(body: impl FnOnce() + Send + 'static) -> JoinHandle {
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

pub(super) fn await_turn() {
    drop(turn().lock());
}

pub(super) fn park(_is_unparked: &dyn Fn() -> bool) {
    thread::park();
}

/// Lets the other threads run, as no part of the search, until they have all parked.
pub(super) fn clear_the_turn(is_anyone_left: &dyn Fn() -> bool) {
    loom::stop_exploring();
    while is_anyone_left() {
        thread::yield_now();
    }
    loom::explore();
}

/// Lets the threads just unparked run up to the turn. loom considers only those that are already waiting there.
pub(super) fn gather(is_anyone_arriving: &dyn Fn() -> bool) {
    if is_anyone_arriving() {
        loom::stop_exploring();
        let turn = turn();
        let held = turn.lock();
        while is_anyone_arriving() {
            thread::yield_now();
        }
        drop(held);
        loom::explore();
    }
}
