//! Waiting for a lock whose holder wakes nobody: by spinning, then yielding, then sleeping between tries.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use super::account::off_the_books;
use super::linger::linger;
use super::{pause, spin_until};
use crate::sync::{Instant, now};

/// About one critical section.
const GLANCE: Duration = Duration::from_nanos(50);
/// A lock that stays held for this long is in a long section, or its holder has lost its core.
const LONG_HOLD: Duration = Duration::from_micros(2);
/// The shortest sleep between tries. The operating system makes it several times longer.
const NAP: Duration = Duration::from_micros(20);
/// A thread that has waited this long may be missing every gap between another's sections.
const STARVING: Duration = Duration::from_millis(1);

/// Stands before a lock, and keeps it for a starving thread.
#[derive(Default)]
pub(in crate::sync) struct Turnstile {
    is_reserved: AtomicBool,
}

impl Turnstile {
    /// Tries for the lock once, unless it is reserved.
    #[inline]
    pub(in crate::sync) fn pass<Guard>(&self, attempt: impl Fn() -> Option<Guard>) -> Option<Guard> {
        if self.is_reserved.load(Relaxed) {
            None
        } else {
            attempt()
        }
    }

    /// Tries until it has the lock.
    #[cold]
    pub(in crate::sync) fn wait<Guard>(&self, attempt: impl Fn() -> Option<Guard>) -> Guard {
        let start = now();
        let mut guard = None;
        let mut glance = || {
            pause(GLANCE);
            guard = self.pass(&attempt);
            guard.is_some()
        };
        if !spin_until(start.plus(LONG_HOLD), &mut glance) {
            // However long this takes, a sleep would have been no shorter.
            off_the_books(|| linger(Instant::NEVER, &mut glance), || true);
        }
        guard.unwrap_or_else(|| self.nap_between(attempt, start))
    }

    fn nap_between<Guard>(&self, attempt: impl Fn() -> Option<Guard>, start: Instant) -> Guard {
        let mut has_reserved = false;
        loop {
            let waited = now().since(start);
            has_reserved = has_reserved || waited > STARVING && !self.is_reserved.swap(true, Relaxed);
            // The others' naps grow, or a crowd of them could keep the holder from its core.
            thread::sleep(if has_reserved { NAP } else { NAP.max(waited / 8) });
            if let Some(guard) = if has_reserved { attempt() } else { self.pass(&attempt) } {
                if has_reserved {
                    self.is_reserved.store(false, Relaxed);
                }
                return guard;
            }
        }
    }
}
