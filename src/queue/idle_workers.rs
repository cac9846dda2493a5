//! The workers waiting in a queue, and which of them to wake.
//!
//! Waking is chained: few wake-ups are in flight, and a worker that gets one wakes the next if tasks remain. So a burst
//! of tasks costs its producer two system calls. G7 rests on this invariant, which holds whenever the queue's locks are
//! free:
//!
//! > If a task is queued and a worker is asleep, then a wake-up is in flight, or an alarm is set for no later than the
//! > first task is due.

use crate::sync::Instant;
use crate::wait::Parker;

/// With one chain, every link waits for an idle core to wake. More than two only crowd the cores when tasks are small.
const CHAINS: usize = 2;

#[derive(Default, Hash)]
pub(super) struct IdleWorkers {
    /// By worker number. The newest is woken first: it may still be spinning, and the oldest can then expire.
    asleep: Vec<(u64, Parker)>,
    /// The workers that have been woken and have not yet come back to the queue.
    waking: Vec<u64>,
    /// A worker has gone idle while those are in flight. It is likely still on a core, perhaps the one that they are
    /// waiting for, so it is woken without regard to them.
    has_newcomer: bool,
    /// The sleeper that will wake by itself when a delayed task is due: the JDK's leader.
    alarm: Option<(u64, Instant)>,
    /// The worker whose time has run out, and which waits with no limit for as long as delayed tasks are pending.
    watcher: Option<u64>,
}

impl IdleWorkers {
    #[inline]
    pub(super) fn count(&self) -> usize {
        self.asleep.len() + self.waking.len()
    }

    /// Adds a worker that found nothing due. Returns when it has to look again by itself.
    pub(super) fn enter(&mut self, worker: u64, parker: &Parker, next_due: Option<Instant>) -> Instant {
        self.asleep.push((worker, parker.clone()));
        self.has_newcomer = !self.waking.is_empty();
        match next_due {
            Some(due) if !self.has_alarm_by(due) => {
                self.alarm = Some((worker, due));
                due
            }
            _ => Instant::NEVER,
        }
    }

    /// Makes `worker`, which has just entered, the watcher unless another is idle too. Says whether it did.
    pub(super) fn put_on_watch(&mut self, worker: u64) -> bool {
        let is_alone = self.count() == 1;
        if is_alone {
            self.watcher = Some(worker);
        }
        is_alone
    }

    /// For when the queue is empty. The caller notifies the watcher, after it has unlocked the queue.
    #[inline]
    pub(super) fn release_watcher(&mut self) -> Option<Parker> {
        let watcher = self.watcher.take()?;
        let (_, parker) = self.asleep.extract_if(.., |(worker, _)| *worker == watcher).next()?;
        self.waking.push(watcher);
        Some(parker)
    }

    /// Takes out a worker whose wait has ended, for whatever reason. It owes a call of [`IdleWorkers::wake_for`].
    pub(super) fn leave(&mut self, worker: u64) {
        self.alarm.take_if(|(owner, _)| *owner == worker);
        self.watcher.take_if(|watcher| *watcher == worker);
        match self.waking.iter().position(|woken| *woken == worker) {
            Some(place) => _ = self.waking.remove(place),
            None => self.asleep.retain(|(sleeper, _)| *sleeper != worker),
        }
        self.has_newcomer &= !self.waking.is_empty();
    }

    /// Restores the invariant. The caller notifies the chosen worker, after it has unlocked the queue.
    #[inline]
    pub(super) fn wake_for(&mut self, tasks: usize, next_due: impl FnOnce() -> Option<Instant>) -> Option<Parker> {
        if tasks == 0 {
            return self.release_watcher();
        }
        let enough_are_coming = self.waking.len() >= tasks.min(CHAINS) && !self.has_newcomer;
        if enough_are_coming || self.asleep.is_empty() || self.has_alarm_by(next_due()?) {
            return None;
        }
        let (worker, parker) = self.asleep.pop()?;
        self.waking.push(worker);
        self.has_newcomer = false;
        Some(parker)
    }

    #[inline]
    fn has_alarm_by(&self, due: Instant) -> bool {
        self.alarm.is_some_and(|(_, alarm)| alarm <= due)
    }
}
