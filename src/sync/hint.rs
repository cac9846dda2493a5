//! Short spins on real threads. They change when things happen, never what can happen.
//!
//! None of them yields the processor: that wins on a quiet machine and costs milliseconds on a busy one.

use std::cell::Cell;
use std::hint::spin_loop;
use std::time::Duration;

use super::{Instant, Word, now, parallelism};

/// About what it costs to sleep and be woken.
const SPIN: Duration = Duration::from_micros(5);
/// After a wait longer than this, spinning through the next one is unlikely to pay.
const LONG_WAIT: Duration = Duration::from_micros(100);
/// Long enough for a few dozen tasks to pass through the other end of a queue.
const GATHER: Duration = Duration::from_micros(2);

thread_local! {
    static LAST_WAIT_WAS_LONG: Cell<bool> = const { Cell::new(false) };
}

fn spin_until(end: Instant, ready: impl Fn() -> bool) -> bool {
    while parallelism() > 1 && !end.has_passed() {
        for _ in 0..16 {
            if ready() {
                return true;
            }
            spin_loop();
        }
    }
    false
}

/// Tries a few times, pausing twice as long each time.
pub(super) fn retry_with_backoff<T>(attempt: impl Fn() -> Option<T>) -> Option<T> {
    (2..9).find_map(|round| {
        (0..1 << round).for_each(|_| spin_loop());
        attempt()
    })
}

/// A wait that began with [`spin_before_sleep`], and when, if spinning did not end it.
pub(super) struct Wait(Option<Instant>);

pub(super) fn spin_before_sleep(deadline: Instant, ready: impl Fn() -> bool) -> Wait {
    let start = now();
    let ended = !LAST_WAIT_WAS_LONG.get() && spin_until(start.plus(SPIN).min(deadline), ready);
    Wait((!ended).then_some(start))
}

impl Wait {
    pub(super) fn wait_is_over(self) {
        if let Some(start) = self.0 {
            LAST_WAIT_WAS_LONG.set(now().since(start) > LONG_WAIT);
        }
    }
}

/// Gives `word` a moment to become non-zero, before the caller pays for joining a list of waiters.
#[inline]
pub fn expect_soon(word: &Word, deadline: Instant) {
    if word.load() == 0 && !LAST_WAIT_WAS_LONG.get() {
        spin_until(now().plus(SPIN).min(deadline), || word.load() != 0);
    }
}

/// Stays off a queue's locks for a moment, so that the other end can work through a run of tasks undisturbed.
pub fn let_work_gather() {
    spin_until(now().plus(GATHER), || false);
}
