//! The workers waiting in a queue, and which of them to wake.
//!
//! Waking is chained: at most one wake-up is in flight, and the worker that gets it wakes the next if tasks remain. So
//! a burst of tasks costs its producer one system call. G7 rests on this invariant, which holds whenever the queue's
//! locks are free:
//!
//! > If a task is queued and a worker is asleep, then a wake-up is in flight, or an alarm is set for no later than the
//! > first task is due.

use crate::sync::Instant;
use crate::wait::Parker;

#[derive(Default, Hash)]
pub(super) struct IdleWorkers {
    /// By worker number. The newest is woken first: it may still be spinning, and the oldest can then expire.
    asleep: Vec<(u64, Parker)>,
    /// The worker that has been woken and has not yet come back to the queue.
    waking: Option<u64>,
    /// The sleeper that will wake by itself when a delayed task is due: the JDK's leader.
    alarm: Option<(u64, Instant)>,
}

impl IdleWorkers {
    #[inline]
    pub(super) fn count(&self) -> usize {
        self.asleep.len() + usize::from(self.waking.is_some())
    }

    /// Adds a worker that found nothing due. Returns when it has to look again by itself.
    pub(super) fn enter(&mut self, worker: u64, parker: &Parker, next_due: Option<Instant>) -> Instant {
        self.asleep.push((worker, parker.clone()));
        match next_due {
            Some(due) if !self.has_alarm_by(due) => {
                self.alarm = Some((worker, due));
                due
            }
            _ => Instant::NEVER,
        }
    }

    /// Takes out a worker whose wait has ended, for whatever reason. It owes a call of [`IdleWorkers::wake_for`].
    pub(super) fn leave(&mut self, worker: u64) {
        self.alarm.take_if(|(owner, _)| *owner == worker);
        if self.waking.take_if(|waking| *waking == worker).is_none() {
            self.asleep.retain(|(sleeper, _)| *sleeper != worker);
        }
    }

    /// Restores the invariant. The caller notifies the chosen worker, after it has unlocked the queue.
    #[inline]
    pub(super) fn wake_for(&mut self, next_due: impl FnOnce() -> Option<Instant>) -> Option<Parker> {
        if self.waking.is_some() || self.asleep.is_empty() || self.has_alarm_by(next_due()?) {
            return None;
        }
        let (worker, parker) = self.asleep.pop()?;
        self.waking = Some(worker);
        Some(parker)
    }

    #[inline]
    fn has_alarm_by(&self, due: Instant) -> bool {
        self.alarm.is_some_and(|(_, alarm)| alarm <= due)
    }
}
