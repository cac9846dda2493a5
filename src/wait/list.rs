//! Threads waiting for a condition. Announcing a change costs one load while nobody waits.

use std::collections::VecDeque;
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

use super::{Interrupted, Parker, Wake};
use crate::sync::{self, Instant, Mutex, Observable, Word};

/// A waiter joins the list and then looks at its condition; a notifier changes the condition and then looks at the
/// list. So at least one sees the other.
pub(crate) struct WaitList {
    occupied: Word,
    waiters: Mutex<VecDeque<Parker>>,
}

impl WaitList {
    pub(crate) fn new(name: &'static str) -> Self {
        Self {
            occupied: Word::new(name, 0),
            waiters: Mutex::new(name, VecDeque::new()),
        }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn has_waiters(&self) -> bool {
        self.occupied.load() != 0
    }

    /// Wakes the thread that has waited longest.
    #[inline]
    #[track_caller]
    pub(crate) fn notify_one(&self) {
        if self.has_waiters() {
            self.notify_first();
        }
    }

    #[cold]
    fn notify_first(&self) {
        if let Some(waiter) = self.edit(VecDeque::pop_front) {
            waiter.notify();
        }
    }

    #[track_caller]
    pub(crate) fn notify_all(&self) {
        if self.has_waiters() {
            self.notify_all_if(|| true);
        }
    }

    /// Wakes every waiter if `condition` holds. Nobody joins meanwhile, so it held while each of them waited.
    pub(crate) fn notify_all_if(&self, condition: impl FnOnce() -> bool) {
        let woken = self.edit(|waiters| match !waiters.is_empty() && condition() {
            true => std::mem::take(waiters),
            false => VecDeque::new(),
        });
        woken.iter().for_each(Parker::notify);
    }

    /// Repeats `attempt` at each notification until it breaks. It is told whether one has come.
    ///
    /// # Errors
    /// Why the wait ended instead, with the last attempt's state.
    pub(crate) fn retry<S: Observable, R: Observable>(
        &self,
        deadline: Instant,
        state: S,
        attempt: impl Fn(S, bool) -> ControlFlow<R, S>,
    ) -> Result<R, (Wake, S)> {
        self.retry_with(Some(deadline), state, attempt)
    }

    /// Waits at most `timeout` for `condition`, which is told whether a notification has come. An interrupt counts only
    /// if there is something to wait for.
    pub(crate) fn wait_for(&self, timeout: Duration, condition: impl Fn(bool) -> bool) -> Result<bool, Interrupted> {
        let holds = condition(false);
        if holds || timeout.is_zero() {
            return Ok(holds);
        }
        match self.retry(Instant::after(timeout), (), |(), notified| {
            break_if(condition(notified))
        }) {
            Ok(()) => Ok(true),
            Err((Wake::Interrupted, ())) => Err(Interrupted),
            Err(_) => Ok(condition(false)),
        }
    }

    /// Waits for `condition`, whatever interrupts come.
    pub(crate) fn wait_uninterruptibly(&self, condition: impl Fn() -> bool) {
        if !condition() {
            let waited = self.retry_with(None, (), |(), _| break_if(condition()));
            debug_assert!(waited.is_ok());
        }
    }

    /// With no `deadline` at all, the wait ignores interrupts too.
    fn retry_with<S: Observable, R: Observable>(
        &self,
        deadline: Option<Instant>,
        state: S,
        attempt: impl Fn(S, bool) -> ControlFlow<R, S>,
    ) -> Result<R, (Wake, S)> {
        let me = Parker::current();
        sync::repeat("wait", (state, false), |(state, notified)| {
            let place = Place::take(self, &me);
            let state = match attempt(state, notified) {
                Break(result) => return Break(Ok(result)),
                Continue(state) => state,
            };
            // An unbroken run of notifications must not hide an interrupt or the deadline.
            let wake = match deadline {
                Some(_) if notified && me.clear_interrupt() => Wake::Interrupted,
                Some(deadline) if notified && deadline.has_passed() => Wake::TimedOut,
                Some(deadline) => place.sleep(|me| me.wait(deadline)),
                None => place.sleep(Parker::wait_uninterruptibly),
            };
            match wake {
                Wake::Notified => Continue((state, true)),
                wake => Break(Err((wake, state))),
            }
        })
    }

    fn edit<R: Observable>(&self, edit: impl FnOnce(&mut VecDeque<Parker>) -> R) -> R {
        self.waiters.lock(|waiters| {
            let was_empty = waiters.is_empty();
            let result = edit(waiters);
            if waiters.is_empty() != was_empty {
                self.occupied.store(u64::from(was_empty));
            }
            result
        })
    }
}

fn break_if(condition: bool) -> ControlFlow<()> {
    if condition { Break(()) } else { Continue(()) }
}

/// A thread's place in a list, given up on drop, so also when an attempt panics.
struct Place<'a> {
    list: &'a WaitList,
    me: &'a Parker,
    is_held: bool,
}

impl<'a> Place<'a> {
    fn take(list: &'a WaitList, me: &'a Parker) -> Self {
        list.edit(|waiters| waiters.push_back(me.clone()));
        Self {
            list,
            me,
            is_held: true,
        }
    }

    /// Being off the list is what counts as notified: tokens can be stale, or used up by a wait inside an attempt.
    fn sleep(mut self, wait: impl Fn(&Parker) -> Wake) -> Wake {
        let wake = sync::repeat("sleep", (), |()| {
            if !self.list.waiters.lock(|waiters| waiters.contains(self.me)) {
                return Break(Wake::Notified);
            }
            match wait(self.me) {
                Wake::Notified => Continue(()),
                wake => Break(wake),
            }
        });
        self.is_held = wake != Wake::Notified;
        wake
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        if self.is_held {
            self.list.edit(|waiters| waiters.retain(|waiter| waiter != self.me));
        }
    }
}
