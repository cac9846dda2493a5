//! Short spins and naps on real threads. They change when things happen, never what can happen.
//!
//! None of them yields the processor: that wins on a quiet machine and costs milliseconds on a busy one.

use std::cell::Cell;
use std::hint::spin_loop;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use super::{Instant, Mutex, Word, now, parallelism};

/// How long to spin before paying for a sleep and a wake-up.
const SPIN: Duration = Duration::from_micros(5);
/// Long enough for a sleeping thread to wake and answer, so that two threads that both sleep can get back to spinning.
const LONG_SPIN: Duration = Duration::from_micros(40);
/// After a wait longer than this, spinning through the next one is unlikely to pay.
const LONG_WAIT: Duration = Duration::from_micros(100);
/// How long to leave a core to other threads. The operating system makes it several times longer.
const NAP: Duration = Duration::from_micros(20);
/// A few critical sections.
const GLANCE: Duration = Duration::from_nanos(200);
/// Long enough that watching a lock hardly slows those who use it.
const WATCH: Duration = Duration::from_micros(1);
/// The longest that one end of a queue lets the other work ahead.
const GATHER: Duration = Duration::from_micros(8);

thread_local! {
    static RECORD: SpinRecord = const { SpinRecord::new() };
    static LAST_COLLISION: Cell<Instant> = const { Cell::new(Instant::START) };
}

fn spin_until(end: Instant, mut ready: impl FnMut() -> bool) -> bool {
    while parallelism() > 1 && !end.has_passed() {
        for _ in 0..4 {
            if ready() {
                return true;
            }
            spin_loop();
        }
    }
    false
}

fn pause(time: Duration) {
    spin_until(now().plus(time), || false);
}

/// Counts how often a lock is taken.
#[derive(Default)]
pub(super) struct Traffic(AtomicU32);

impl Traffic {
    /// Called with the lock held, so no update is lost.
    #[inline]
    pub(super) fn count(&self) {
        self.0.store(self.0.load(Relaxed).wrapping_add(1), Relaxed);
    }

    /// Whether some thread takes the lock in a tight loop.
    fn is_heavy_during(&self, time: Duration) -> bool {
        let before = self.0.load(Relaxed);
        pause(time);
        self.0.load(Relaxed).wrapping_sub(before) > 3
    }
}

/// Tries again for a lock that was found held.
pub(super) fn retry_lock<T>(traffic: &Traffic, attempt: impl Fn() -> Option<T>) -> Option<T> {
    // Two threads in tight loops on one lock do less than either would alone, so one leaves its core to other work.
    if now().since(LAST_COLLISION.get()) < SPIN && traffic.is_heavy_during(WATCH) {
        thread::sleep(NAP);
    }
    LAST_COLLISION.set(now());
    let end = LAST_COLLISION.get().plus(SPIN);
    loop {
        let guard = attempt();
        if guard.is_some() || end.has_passed() {
            return guard;
        }
        pause(GLANCE);
    }
}

/// Stays away from `lock` for a moment if it is in heavy use, so that one visit finds a run of tasks, or of free places.
pub fn let_work_gather<T>(lock: &Mutex<T>) {
    if lock.traffic.is_heavy_during(GLANCE) {
        let end = now().plus(GATHER);
        while lock.traffic.is_heavy_during(WATCH) && !end.has_passed() {}
    }
}

/// How a thread's recent spins went. They keep failing when the awaited thread needs this very core.
struct SpinRecord {
    last_wait_was_long: Cell<bool>,
    /// Goes up with each spin that fails, and down with each that succeeds.
    failures: Cell<u32>,
    spins_to_skip: Cell<u32>,
    last_success: Cell<Duration>,
}

impl SpinRecord {
    const fn new() -> Self {
        Self {
            last_wait_was_long: Cell::new(false),
            failures: Cell::new(0),
            spins_to_skip: Cell::new(0),
            last_success: Cell::new(Duration::ZERO),
        }
    }

    /// Spins until `ready` if that has been paying, and says whether it came.
    fn spin(&self, start: Instant, deadline: Instant, ready: impl Fn() -> bool) -> bool {
        if self.last_wait_was_long.get() || self.spins_to_skip.replace(self.spins_to_skip.get().saturating_sub(1)) > 0 {
            return false;
        }
        let failures = self.failures.get();
        let limit = match failures {
            0..3 => (2 * self.last_success.take()).clamp(SPIN, LONG_SPIN),
            _ => LONG_SPIN,
        };
        let came = spin_until(start.plus(limit).min(deadline), ready);
        if came {
            self.failures.set(failures.saturating_sub(1));
            self.last_success.set(now().since(start));
        } else {
            self.failures.set((failures + 1).min(9));
            self.spins_to_skip.set((1 << self.failures.get()) / 4);
        }
        came
    }
}

/// A wait that began with [`spin_before_sleep`], and when, if spinning did not end it.
pub(super) struct Wait(Option<Instant>);

pub(super) fn spin_before_sleep(deadline: Instant, ready: impl Fn() -> bool) -> Wait {
    let start = now();
    let ended = ready() || RECORD.with(|record| record.spin(start, deadline, ready));
    Wait((!ended).then_some(start))
}

impl Wait {
    pub(super) fn wait_is_over(self) {
        if let Some(start) = self.0 {
            RECORD.with(|record| record.last_wait_was_long.set(now().since(start) > LONG_WAIT));
        }
    }
}

/// Gives `word` a moment to become non-zero, before the caller pays for joining a list of waiters.
#[inline]
pub fn expect_soon(word: &Word, deadline: Instant) {
    if word.load() == 0 {
        RECORD.with(|record| record.spin(now(), deadline, || word.load() != 0));
    }
}
