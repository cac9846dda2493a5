//! Scheduled tasks: the JDK's `ScheduledFutureTask`.

use std::sync::Arc;
use std::time::Duration;

use super::SchedulerHandle;
use crate::pool::RunState;
use crate::queue::Ticket;
use crate::sync::{self, Instant, Word};
use crate::task::{Body, Ending, Listener, Promise, Status, Task, Timing};

/// What a fixed-rate task does when a run ends after the next was due.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MissedTicks {
    /// Make up every missed run, back to back. This is what the JDK does.
    #[default]
    Burst,
    /// Leave out the missed runs, and wait for the next multiple of the period.
    Skip,
    /// Run once now, and count the period from here.
    Delay,
}

#[derive(Clone, Copy)]
pub(super) enum Period {
    Rate(Duration, MissedTicks),
    Delay(Duration),
}

impl Period {
    fn next_due(self, due: Instant, now: Instant) -> Instant {
        match self {
            Self::Delay(delay) => now.plus(delay),
            Self::Rate(period, _) if due.plus(period) >= now => due.plus(period),
            Self::Rate(period, MissedTicks::Burst) => due.plus(period),
            Self::Rate(_, MissedTicks::Delay) => now,
            Self::Rate(period, MissedTicks::Skip) => {
                let period = Instant::START.plus(period).0;
                Instant(
                    due.0
                        .saturating_add((now.0 - due.0).div_ceil(period).saturating_mul(period)),
                )
            }
        }
    }
}

/// What a scheduled task shares with its handle.
pub(super) struct Timer {
    scheduler: SchedulerHandle,
    /// Changes only while the task is out of the queue.
    due: Word,
    sequence: u64,
    pub(super) is_periodic: bool,
}

impl Timer {
    pub(super) fn new(scheduler: &SchedulerHandle, delay: Duration, is_periodic: bool) -> Self {
        Self {
            scheduler: scheduler.clone(),
            due: Word::new("due", Instant::after(delay).0),
            sequence: scheduler.pool.0.queue.next_sequence(),
            is_periodic,
        }
    }

    pub(super) fn due(&self) -> Instant {
        Instant(self.due.load())
    }

    fn timing(&self) -> Timing {
        Timing {
            due: self.due(),
            sequence: self.sequence,
            is_periodic: self.is_periodic,
        }
    }

    fn can_run(&self) -> bool {
        self.scheduler
            .policies
            .can_run_in_current_run_state(&self.scheduler.pool.0, self.timing())
    }

    /// Drops the task if it is queued, which cancels its handle.
    fn unschedule(&self) {
        let (rank, sequence) = (self.due().0, self.sequence);
        self.scheduler.pool.0.discard(Ticket { rank, sequence });
    }

    /// Queues the next run of a periodic task.
    fn re_execute_periodic(&self, task: Task, is_cancelled: impl Fn() -> bool) {
        let pool = &self.scheduler.pool.0;
        // After shutdown only a worker may: its slot keeps the pool from terminating before the task is queued.
        if !self.can_run() || !pool.is_served_by_this_thread() && pool.ctl.is_at_least(RunState::ShutDown) {
            return;
        }
        pool.queue.offer(&mut Some(task), 0);
        // Against shutdown and against a cancel, which both found the task out of the queue (G5, D14).
        if !self.can_run() || is_cancelled() {
            self.unschedule();
        } else {
            pool.ensure_prestart();
        }
    }
}

impl Listener for Timer {
    fn done(&self, was_cancelled: bool) {
        // Left in the queue, it would hold its memory, and after shutdown the pool, until it was due (D14).
        if was_cancelled {
            self.unschedule();
        }
    }
}

pub(super) struct OneShot<F, T> {
    pub(super) task: F,
    pub(super) promise: Promise<T>,
    pub(super) timer: Arc<Timer>,
}

impl<F: FnOnce() -> T + Send + 'static, T: Send + 'static> Body for OneShot<F, T> {
    fn run(self) -> Ending {
        match self.timer.can_run() {
            true => self.promise.run(self.task),
            false => Ending::Returned,
        }
    }

    fn status(&self) -> Option<&dyn Status> {
        Some(self.promise.status())
    }

    fn timing(&self) -> Option<Timing> {
        Some(self.timer.timing())
    }
}

pub(super) struct Periodic<F> {
    pub(super) task: F,
    pub(super) promise: Promise<()>,
    pub(super) timer: Arc<Timer>,
    pub(super) period: Period,
}

impl<F: FnMut() + Send + 'static> Body for Periodic<F> {
    fn run(mut self) -> Ending {
        let timer = self.timer.clone();
        if !timer.can_run() {
            return Ending::Returned;
        }
        self.promise = match self.promise.run_and_reset(&mut self.task) {
            Ok(promise) => promise,
            Err(ending) => return ending,
        };
        timer.due.store(self.period.next_due(timer.due(), sync::now()).0);
        let handle = self.promise.cancel_handle();
        sync::traced("re_execute_periodic", || {
            timer.re_execute_periodic(Task::from_body(self), || handle.is_cancelled());
        });
        Ending::Returned
    }

    fn status(&self) -> Option<&dyn Status> {
        Some(self.promise.status())
    }

    fn timing(&self) -> Option<Timing> {
        Some(self.timer.timing())
    }
}
