//! What the pool needs inside somebody else's model: a clock, and a way to leave quietly when that model fails.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::{Rc, Weak};
use std::thread::panicking;

use super::{Instant, checker};

std::thread_local! {
    // Shared by all the threads of an execution, and gone with the last that holds it, so the next starts afresh.
    static CLOCK: RefCell<Weak<Cell<Instant>>> = const { RefCell::new(Weak::new()) };
    static HAS_CHECKER_PANICKED: Cell<bool> = const { Cell::new(false) };
}

checker::thread_local! {
    static HELD_CLOCK: Cell<Option<Rc<Cell<Instant>>>> = Cell::new(None);
}

/// This execution's clock. The calling thread holds it from now on.
pub(super) fn clock() -> Rc<Cell<Instant>> {
    let clock = CLOCK.with_borrow(Weak::upgrade);
    let clock = clock.unwrap_or_else(|| Rc::new(Cell::new(Instant::START)));
    CLOCK.set(Rc::downgrade(&clock));
    unless_torn_down(|| HELD_CLOCK.try_with(|held| held.set(Some(clock.clone()))));
    clock
}

/// Calls the checker, unless it has given up on this execution and the threads are being unwound. It would then panic
/// at every call, and in a destructor that aborts the process.
pub(crate) fn unless_torn_down<R>(call: impl FnOnce() -> R) -> Option<R> {
    let was_unwinding = panicking();
    if was_unwinding && HAS_CHECKER_PANICKED.get() {
        return None;
    }
    let result = catch_unwind(AssertUnwindSafe(call));
    HAS_CHECKER_PANICKED.set(result.is_err());
    match result {
        Err(panic) if !was_unwinding => resume_unwind(panic),
        result => result.ok(),
    }
}

/// Catches a panic in users' code, but not one with which the checker ends the thread.
pub fn catch_panic<R>(user_code: impl FnOnce() -> R) -> std::thread::Result<R> {
    let was_unwinding = panicking();
    let is_torn_down =
        || HAS_CHECKER_PANICKED.get() || panicking() && unless_torn_down(checker::thread::current).is_none();
    match catch_unwind(AssertUnwindSafe(user_code)) {
        Err(panic) if !was_unwinding && is_torn_down() => resume_unwind(panic),
        result => result,
    }
}

/// The guard of one of the checker's locks.
pub(super) struct Held<G>(pub(super) Option<G>);

impl<G> Drop for Held<G> {
    fn drop(&mut self) {
        unless_torn_down(|| drop(self.0.take()));
        std::mem::forget(self.0.take());
    }
}
