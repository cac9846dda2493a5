//! Staying awake for a moment before a sleep, for as long as that pays.
//!
//! A lingering thread spins and then yields, so that it keeps its core from nobody, least of all the thread that it waits
//! for. But on a busy machine a yield can cost a whole time slice, so there it only spins, or sleeps at once.

use std::cell::Cell;
use std::thread;
use std::time::Duration;

use super::account::{Account, LINGERING, YIELDING};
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

/// About what a sleep and a wake-up cost.
const SAVED_BY_LINGERING: Duration = Duration::from_micros(20);
/// About what a quick yield saves over a sleep that lets the same thread run.
const SAVED_BY_YIELDING: Duration = Duration::from_micros(4);

thread_local! {
    static CORE_IS_SHARED: Cell<bool> = const { Cell::new(true) };
    /// How many waits in a row have ended while another thread had this core.
    static WAITS_IN_TURN: Cell<u32> = const { Cell::new(0) };
    static LAST_WAIT_WAS_LONG: Cell<bool> = const { Cell::new(false) };
}

/// Stays awake until `ready` or for a moment, and says whether it came.
fn linger(deadline: Instant, mut ready: impl FnMut() -> bool) -> bool {
    if WAITS_IN_TURN.get() == MOST_WAITS_IN_TURN {
        WAITS_IN_TURN.set(0);
        return false;
    }
    let may_yield = YIELDING.with(Account::allows_another);
    if !LINGERING.with(Account::allows_another) {
        return false;
    }
    let start = now();
    let end = start.plus(LINGER).min(deadline);
    let spin = match (may_yield, CORE_IS_SHARED.get()) {
        (false, _) => LINGER,
        (true, true) => SPIN_ON_SHARED_CORE,
        (true, false) => SPIN_ON_OWN_CORE,
    };
    let came_in_spin = spin_until(start.plus(spin).min(end), &mut ready);
    let yields = may_yield && !came_in_spin;
    let has_come = came_in_spin || yields && yield_until(end, deadline, ready);
    match yields && CORE_IS_SHARED.get() {
        true => WAITS_IN_TURN.set(WAITS_IN_TURN.get() + 1),
        false => WAITS_IN_TURN.set(0),
    }
    LINGERING.with(|account| match has_come {
        true => account.gain(SAVED_BY_LINGERING),
        false => account.lose(end.since(start)),
    });
    has_come
}

fn yield_until(end: Instant, deadline: Instant, mut ready: impl FnMut() -> bool) -> bool {
    let (mut has_come, mut last_yield) = (false, Duration::ZERO);
    while !has_come && !end.has_passed() {
        let start = now();
        thread::yield_now();
        last_yield = now().since(start);
        CORE_IS_SHARED.set(last_yield > EMPTY_YIELD);
        has_come = ready();
    }
    // A sleeper would have been woken on time.
    if last_yield > SLOW_YIELD && (has_come || deadline.has_passed()) {
        YIELDING.with(|account| account.lose(last_yield));
    } else if has_come {
        YIELDING.with(|account| account.gain(SAVED_BY_YIELDING));
    }
    has_come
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
