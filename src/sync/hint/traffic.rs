//! Keeping out of the way of a thread that takes a lock in a tight loop.

use std::cell::Cell;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use super::account::off_the_books;
use super::pause;
use crate::sync::{Instant, Mutex, now};

/// A lock that nobody takes for this long has no stream of tasks passing through.
const LOOK: Duration = Duration::from_nanos(400);
/// Long enough that watching a lock hardly slows those who use it.
const WATCH: Duration = Duration::from_micros(1);
/// A thread that takes a lock this often during a [`WATCH`] does little else.
const TIGHT_LOOP: u32 = 4;
/// The longest that a thread leaves a lock to another.
const TURN: Duration = Duration::from_micros(50);
/// The longest that one end of a queue lets the other work ahead.
const GATHER: Duration = Duration::from_micros(8);
/// This many more collisions, each soon after the last, are no accident.
const STREAK: u32 = 2;
const SOON: Duration = Duration::from_micros(5);

thread_local! {
    /// When this thread last found a lock held, and how long its streak was then.
    static COLLISIONS: Cell<(Instant, u32)> = const { Cell::new((Instant::START, 0)) };
}

/// Counts the calls of [`Mutex::lock_often`].
#[derive(Default)]
pub(in crate::sync) struct Traffic(AtomicU32);

impl Traffic {
    /// Called with the lock held, so no update is lost.
    #[inline]
    pub(in crate::sync) fn count(&self) {
        self.0.store(self.0.load(Relaxed).wrapping_add(1), Relaxed);
    }

    /// Two threads in tight loops on one lock do less than either would alone, so one leaves its core to other work.
    #[cold]
    pub(in crate::sync) fn give_way(&self) {
        let (last, streak) = COLLISIONS.get();
        let streak = if now().since(last) < SOON {
            (streak + 1).min(STREAK)
        } else {
            0
        };
        if streak == STREAK {
            let end = now().plus(TURN);
            while self.during(WATCH) >= TIGHT_LOOP && !end.has_passed() {
                thread::yield_now();
            }
        }
        COLLISIONS.set((now(), streak));
    }

    /// How often other threads take the lock while this one pauses.
    fn during(&self, time: Duration) -> u32 {
        let before = self.0.load(Relaxed);
        pause(time);
        self.0.load(Relaxed).wrapping_sub(before)
    }
}

/// Stays away from `lock` for a moment if it is in heavy use, so that one visit finds a run of tasks, or of free places.
pub fn let_work_gather<T>(lock: &Mutex<T>) {
    let end = now().plus(GATHER);
    while lock.traffic.during(LOOK) > 0 && !end.has_passed() {}
}

/// Runs a worker's `wait` for tasks that come through `lock`. If they poured in meanwhile, the cores were busy with this
/// pool's own work, and the worker lost nothing by yielding to it.
pub fn await_traffic<T, R>(lock: &Mutex<T>, wait: impl FnOnce() -> R) -> R {
    let (start, before) = (now(), lock.traffic.0.load(Relaxed));
    off_the_books(wait, || {
        WATCH * lock.traffic.0.load(Relaxed).wrapping_sub(before) > now().since(start)
    })
}
