//! One word per thread: its interrupt flag, its wake-up token and, for a worker, its lock.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::scope;
use crate::sync::{self, Instant, Signal};

const INTERRUPTED: u64 = 1;
/// Something that the thread waits for may have happened. A token can be stale, so every waiter looks again.
const NOTIFIED: u64 = 1 << 1;
/// The JDK's worker lock, held while a task runs. Sharing a word with the flag makes "interrupt if idle" one step, and
/// since that step never takes the lock, a task that calls `shutdown` cannot interrupt itself.
const BUSY: u64 = 1 << 2;
/// The remaining bits count completed tasks, so that unlocking and counting are one step too.
const ONE_COMPLETED: u64 = 1 << 3;

/// Why a wait ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wake {
    /// Look again at whatever was waited for.
    Notified,
    /// The interrupt flag was set, and is now clear.
    Interrupted,
    /// The deadline has passed.
    TimedOut,
}

/// The means to wake or interrupt one thread.
#[derive(Clone)]
pub struct Parker(Arc<Signal>);

impl Parker {
    /// The calling thread's parker.
    #[inline]
    pub fn current() -> Self {
        let fresh = || Arc::new(Signal::new(None, 0));
        Self(sync::with_signal_slot(|slot| slot.get_or_insert_with(fresh).clone()).unwrap_or_else(fresh))
    }

    /// A parker for a worker whose thread does not exist yet. It is locked already if a task comes with it.
    pub fn for_worker(number: u64, has_task: bool) -> Self {
        let word = if has_task { BUSY } else { 0 };
        Self(Arc::new(Signal::new(Some(number), word)))
    }

    /// Makes this the calling thread's parker while `body` runs.
    pub fn adopt<R>(&self, body: impl FnOnce() -> R) -> R {
        let previous = sync::with_signal_slot(|slot| slot.replace(self.0.clone()));
        let _outer = scope::Outer::leave();
        let result = body();
        sync::with_signal_slot(|slot| *slot = previous.flatten());
        result
    }

    /// The one interruptible wait. Only the owner calls it. An interrupt wins over a token, and both over the deadline.
    #[track_caller]
    pub fn wait(&self, deadline: Instant) -> Wake {
        if scope::has_interrupt() && self.clear_interrupt() {
            return Wake::Interrupted;
        }
        match self.0.take(INTERRUPTED | NOTIFIED, deadline) {
            0 => Wake::TimedOut,
            NOTIFIED => Wake::Notified,
            _ => {
                scope::take_interrupts(true);
                Wake::Interrupted
            }
        }
    }

    /// Waits for a token, leaving the interrupt flag alone.
    #[track_caller]
    pub(crate) fn wait_uninterruptibly(&self) -> Wake {
        self.0.take(NOTIFIED, Instant::NEVER);
        Wake::Notified
    }

    /// Ends the owner's current or next wait.
    #[inline]
    #[track_caller]
    pub fn notify(&self) {
        self.0.raise(NOTIFIED, 0);
    }

    /// Sets the interrupt flag.
    #[track_caller]
    pub fn interrupt(&self) {
        self.0.raise(INTERRUPTED, 0);
    }

    /// Sets the interrupt flag unless a task is running (G6).
    #[track_caller]
    pub(crate) fn interrupt_if_idle(&self) {
        self.0.raise(INTERRUPTED, BUSY);
    }

    /// Whether the thread or its running task has an interrupt. Only the owner calls it.
    #[track_caller]
    pub(crate) fn is_interrupted(&self) -> bool {
        scope::has_interrupt() || self.0.read(|word| word & INTERRUPTED != 0)
    }

    /// Like [`is_interrupted`](Self::is_interrupted), and clears what it finds.
    #[track_caller]
    pub(crate) fn clear_interrupt(&self) -> bool {
        let clear = |word| (word & INTERRUPTED != 0).then_some(word & !INTERRUPTED);
        scope::take_interrupts(self.0.update(clear))
    }

    /// Takes the worker's lock, and clears what was meant for the idle worker or for its previous task (G6).
    #[inline]
    #[track_caller]
    pub(crate) fn lock_for_task(&self) {
        self.0.update(|word| Some(word & !(INTERRUPTED | NOTIFIED) | BUSY));
    }

    /// Releases the worker's lock and counts the task as completed.
    #[inline]
    #[track_caller]
    pub(crate) fn unlock_after_task(&self) {
        self.0.update(|word| Some((word & !BUSY) + ONE_COMPLETED));
    }

    /// Counts a task that ran inside another.
    #[track_caller]
    pub(crate) fn count_completed(&self) {
        self.0.update(|word| Some(word + ONE_COMPLETED));
    }

    /// Whether a task is running, and how many have completed.
    #[track_caller]
    pub(crate) fn progress(&self) -> (bool, u64) {
        self.0.read(|word| (word & BUSY != 0, word / ONE_COMPLETED))
    }
}

impl Hash for Parker {
    /// Leaves out nothing.
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.hash(hasher);
    }
}

impl PartialEq for Parker {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Parker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Parker")
    }
}
