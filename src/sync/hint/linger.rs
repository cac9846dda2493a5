//! Staying awake for a moment before a sleep, for as long as that pays.
//!
//! A lingering thread spins and then yields, so that it keeps its core from nobody, least of all the thread that it waits
//! for. But on a busy machine a yield can cost a whole time slice. So each thread keeps an account of what lingering has
//! saved and lost, and while that is overdrawn it sleeps at once.

use std::cell::Cell;
use std::thread;
use std::time::Duration;

use super::{pause, spin_until};
use crate::sync::{Instant, Word, now};

/// Long enough for a sleeping thread to wake and answer, so that two threads that both sleep can get back to lingering.
const LINGER: Duration = Duration::from_micros(40);
/// After a wait longer than this, the next is unlikely to end while its thread lingers.
const LONG_WAIT: Duration = Duration::from_micros(100);
/// How long to spin before the first yield, if other threads want the core and if none does.
const SPIN_ON_SHARED_CORE: Duration = Duration::from_nanos(300);
const SPIN_ON_OWN_CORE: Duration = Duration::from_micros(3);
/// A yield that takes longer than this has let another thread run.
const EMPTY_YIELD: Duration = Duration::from_micros(1);

/// A yield that takes longer than this has met a thread that uses up its time slices.
const SLOW_YIELD: Duration = Duration::from_micros(500);
/// Two threads can yield to each other for long beside an idle core. A sleep lets the scheduler place one of them anew.
const MOST_WAITS_IN_TURN: u32 = 8;
/// Each look takes a word's cache line from the thread that is working on it, so looking more often is slower.
const POLL: Duration = Duration::from_nanos(150);

// The account is in nanoseconds.
const OPENING_BALANCE: i64 = 1_000_000;
/// Limits what a thread can lose when a quiet machine turns busy: a few time slices.
const HIGHEST_BALANCE: i64 = 5_000_000;
/// About what a sleep and a wake-up cost.
const SAVED_BY_NOT_SLEEPING: i64 = 20_000;
/// Paid in for each wait while overdrawn. It is what trying again costs, per wait, on a machine that stays busy.
const ALLOWANCE: i64 = 500;

thread_local! {
    static BALANCE: Cell<i64> = const { Cell::new(OPENING_BALANCE) };
    static CORE_IS_SHARED: Cell<bool> = const { Cell::new(true) };
    /// How many waits in a row have ended while another thread had this core.
    static WAITS_IN_TURN: Cell<u32> = const { Cell::new(0) };
    static LAST_WAIT_WAS_LONG: Cell<bool> = const { Cell::new(false) };
}

/// Stays awake until `ready` or for a moment, and says whether it came.
pub(super) fn linger(deadline: Instant, mut ready: impl FnMut() -> bool) -> bool {
    if BALANCE.get() < 0 {
        book(ALLOWANCE, Duration::ZERO);
        return false;
    }
    if WAITS_IN_TURN.get() == MOST_WAITS_IN_TURN {
        WAITS_IN_TURN.set(0);
        return false;
    }
    let start = now();
    let end = start.plus(LINGER).min(deadline);
    let spin = match CORE_IS_SHARED.get() {
        true => SPIN_ON_SHARED_CORE,
        false => SPIN_ON_OWN_CORE,
    };
    let mut has_come = spin_until(start.plus(spin).min(end), &mut ready);
    let mut last_yield = Duration::ZERO;
    while !has_come && !end.has_passed() {
        last_yield = timed_yield();
        CORE_IS_SHARED.set(last_yield > EMPTY_YIELD);
        has_come = ready();
    }
    WAITS_IN_TURN.set(if last_yield > EMPTY_YIELD {
        WAITS_IN_TURN.get() + 1
    } else {
        0
    });
    match has_come {
        // A sleeper would have been woken at once, so a slow yield is time lost.
        true if last_yield > SLOW_YIELD => book(0, last_yield),
        true => book(SAVED_BY_NOT_SLEEPING, Duration::ZERO),
        false => book(0, end.since(start)),
    }
    has_come
}

fn timed_yield() -> Duration {
    let start = now();
    thread::yield_now();
    now().since(start)
}

fn book(saved: i64, lost: Duration) {
    let lost = lost.as_nanos().min(HIGHEST_BALANCE as u128) as i64;
    BALANCE.set((BALANCE.get() + saved - lost).min(HIGHEST_BALANCE));
}

/// A wait that began with [`linger_before_sleep`], and when, if lingering did not end it.
pub(in crate::sync) struct Wait(Option<Instant>);

pub(in crate::sync) fn linger_before_sleep(deadline: Instant, ready: impl Fn() -> bool) -> Wait {
    let start = now();
    let has_ended = ready() || !LAST_WAIT_WAS_LONG.get() && linger(deadline, ready);
    Wait((!has_ended).then_some(start))
}

impl Wait {
    pub(in crate::sync) fn wait_is_over(self) {
        if let Some(start) = self.0 {
            LAST_WAIT_WAS_LONG.set(now().since(start) > LONG_WAIT);
        }
    }
}

/// Gives `word` a moment to become non-zero, before the caller pays for joining a list of waiters.
#[inline]
pub fn expect_soon(word: &Word, deadline: Instant) {
    if word.load() == 0 && !LAST_WAIT_WAS_LONG.get() {
        linger(deadline, || {
            pause(POLL);
            word.load() != 0
        });
    }
}

/// Runs `wait`, and forgives what it lost if `is_excused` then holds.
pub(super) fn off_the_books<R>(wait: impl FnOnce() -> R, is_excused: impl FnOnce() -> bool) -> R {
    let before = BALANCE.get();
    let result = wait();
    if BALANCE.get() < before && is_excused() {
        BALANCE.set(before);
    }
    result
}
