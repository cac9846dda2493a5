//! Threads waiting for a condition, in order of arrival. Announcing a change costs one load while nobody waits.

use std::collections::VecDeque;
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

use super::{Interrupted, Parker, Wake};
use crate::sync::{self, Instant, Mutex, Observable, Word};

/// In a list's summary: the first waiter has not been notified since it last looked.
const FIRST_NEEDS_TELLING: u64 = 1;
const ONE_WAITER: u64 = 1 << 1;

/// A waiter joins the list and then looks at its condition; a notifier changes the condition and then looks at the
/// list. So at least one sees the other. A waiter keeps its place until it leaves.
pub(crate) struct WaitList {
    summary: Word,
    waiters: Mutex<VecDeque<Waiter>>,
    is_line: bool,
}

#[derive(Hash)]
struct Waiter {
    parker: Parker,
    stance: Stance,
}

/// This is what counts as notified: tokens can be stale, or used up by a wait inside an attempt.
#[derive(Clone, Copy, PartialEq, Hash)]
enum Stance {
    Looking,
    Asleep,
    Notified,
}

/// What a waiter knows when it looks at its condition.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Turn {
    pub(crate) is_first: bool,
    pub(crate) is_notified: bool,
}

impl WaitList {
    pub(crate) fn new(name: &'static str) -> Self {
        Self {
            summary: Word::new(name, 0),
            waiters: Mutex::new(name, VecDeque::new()),
            is_line: false,
        }
    }

    /// A list in which each change is announced to the first waiter alone. However that one leaves, the turn passes to the
    /// next, since the change may have been enough for more than one.
    pub(crate) fn line(name: &'static str) -> Self {
        Self {
            is_line: true,
            ..Self::new(name)
        }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn len(&self) -> usize {
        self.summary.read(|summary| (summary / ONE_WAITER) as usize)
    }

    #[inline]
    #[track_caller]
    pub(crate) fn has_waiters(&self) -> bool {
        self.summary.read(|summary| summary != 0)
    }

    /// Whether the first waiter has looked in vain since the last notification.
    pub(crate) fn is_first_asleep(&self) -> bool {
        self.waiters
            .lock(|waiters| waiters.front().is_some_and(|first| first.stance == Stance::Asleep))
    }

    /// Wakes the thread that has waited longest.
    #[inline]
    #[track_caller]
    pub(crate) fn notify_one(&self) {
        if self.summary.read(|summary| summary & FIRST_NEEDS_TELLING != 0) {
            self.notify_first();
        }
    }

    #[cold]
    fn notify_first(&self) {
        if let Some(sleeper) = self.edit(|waiters| waiters.front_mut()?.tell()) {
            sleeper.notify();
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
        let sleepers = self.edit(|waiters| match !waiters.is_empty() && condition() {
            true => waiters.iter_mut().filter_map(Waiter::tell).collect(),
            false => Vec::new(),
        });
        sleepers.iter().for_each(Parker::notify);
    }

    /// Repeats `attempt` at each notification until it breaks. In between, `wait` puts the thread to sleep.
    ///
    /// # Errors
    /// Why the wait ended instead, with the last attempt's state.
    pub(crate) fn retry<S: Observable, R: Observable>(
        &self,
        deadline: Instant,
        state: S,
        attempt: impl Fn(S, Turn) -> ControlFlow<R, S>,
        wait: impl Fn(&Parker) -> Wake,
    ) -> Result<R, (Wake, S)> {
        self.retry_with(Some(deadline), state, attempt, wait)
    }

    /// Waits at most `timeout` for `condition`, which is told whether a notification has come. An interrupt counts only
    /// if there is something to wait for.
    pub(crate) fn wait_for(&self, timeout: Duration, condition: impl Fn(bool) -> bool) -> Result<bool, Interrupted> {
        let holds = condition(false);
        if holds || timeout.is_zero() {
            return Ok(holds);
        }
        let deadline = Instant::after(timeout);
        let attempt = |(), turn: Turn| break_if(condition(turn.is_notified));
        match self.retry(deadline, (), attempt, |me| me.wait(deadline)) {
            Ok(()) => Ok(true),
            Err((Wake::Interrupted, ())) => Err(Interrupted),
            Err(_) => Ok(condition(false)),
        }
    }

    /// Waits for `condition`, whatever interrupts come.
    pub(crate) fn wait_uninterruptibly(&self, condition: impl Fn() -> bool) {
        if !condition() {
            let waited = self.retry_with(None, (), |(), _| break_if(condition()), Parker::wait_uninterruptibly);
            debug_assert!(waited.is_ok());
        }
    }

    /// With no `deadline` at all, the wait ignores interrupts too.
    fn retry_with<S: Observable, R: Observable>(
        &self,
        deadline: Option<Instant>,
        state: S,
        attempt: impl Fn(S, Turn) -> ControlFlow<R, S>,
        wait: impl Fn(&Parker) -> Wake,
    ) -> Result<R, (Wake, S)> {
        sync::traced("wait_in_list", || {
            let me = Parker::current();
            let (place, turn) = Place::take(self, &me);
            sync::repeat("wait", (state, turn), |(state, turn)| {
                let state = match attempt(state, turn) {
                    Break(result) => return Break(Ok(result)),
                    Continue(state) => state,
                };
                // An unbroken run of notifications must not hide an interrupt or the deadline.
                let next_turn = match deadline {
                    Some(_) if turn.is_notified && me.clear_interrupt() => Err(Wake::Interrupted),
                    Some(deadline) if turn.is_notified && deadline.has_passed() => Err(Wake::TimedOut),
                    _ => place.sleep(&wait),
                };
                match next_turn {
                    Ok(turn) => Continue((state, turn)),
                    Err(wake) => Break(Err((wake, state))),
                }
            })
        })
    }

    fn edit<R: Observable>(&self, edit: impl FnOnce(&mut VecDeque<Waiter>) -> R) -> R {
        self.waiters.lock(|waiters| {
            let before = summarise(waiters);
            let result = edit(waiters);
            if summarise(waiters) != before {
                self.summary.store(summarise(waiters));
            }
            result
        })
    }
}

fn summarise(waiters: &VecDeque<Waiter>) -> u64 {
    let first_needs_telling = waiters.front().is_some_and(|first| first.stance != Stance::Notified);
    waiters.len() as u64 * ONE_WAITER + u64::from(first_needs_telling) * FIRST_NEEDS_TELLING
}

fn break_if(condition: bool) -> ControlFlow<()> {
    if condition { Break(()) } else { Continue(()) }
}

impl Waiter {
    /// Gives the thread to wake, once the list is unlocked.
    fn tell(&mut self) -> Option<Parker> {
        let was_asleep = self.stance == Stance::Asleep;
        self.stance = Stance::Notified;
        was_asleep.then(|| self.parker.clone())
    }
}

/// A thread's place in a list, given up on drop, so also when an attempt panics.
struct Place<'a> {
    list: &'a WaitList,
    me: &'a Parker,
}

impl<'a> Place<'a> {
    fn take(list: &'a WaitList, me: &'a Parker) -> (Self, Turn) {
        let place = Self { list, me };
        let is_first = list.edit(|waiters| {
            // A wait inside an attempt goes ahead of the one that it holds up.
            let index = place.index_in(waiters);
            let (parker, stance) = (me.clone(), Stance::Looking);
            waiters.insert(index, Waiter { parker, stance });
            index == 0
        });
        let is_notified = false;
        (place, Turn { is_first, is_notified })
    }

    /// That of the thread's innermost wait, or else the end of the list.
    fn index_in(&self, waiters: &VecDeque<Waiter>) -> usize {
        waiters.iter().take_while(|waiter| waiter.parker != *self.me).count()
    }

    /// # Errors
    /// Why the sleep ended with no notification.
    fn sleep(&self, wait: impl Fn(&Parker) -> Wake) -> Result<Turn, Wake> {
        sync::repeat("sleep", (), |()| {
            let turn = self.list.edit(|waiters| {
                let index = self.index_in(waiters);
                let (is_first, is_notified) = (index == 0, waiters[index].stance == Stance::Notified);
                waiters[index].stance = if is_notified { Stance::Looking } else { Stance::Asleep };
                is_notified.then_some(Turn { is_first, is_notified })
            });
            if let Some(turn) = turn {
                return Break(Ok(turn));
            }
            match wait(self.me) {
                Wake::Notified => Continue(()),
                wake => Break(Err(wake)),
            }
        })
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let next = self.list.edit(|waiters| {
            let index = self.index_in(waiters);
            waiters.remove(index);
            // In the same step, or the next would seem for a moment to have had its turn in vain (G9).
            waiters.front_mut().filter(|_| self.list.is_line && index == 0)?.tell()
        });
        next.inspect(Parker::notify);
    }
}
