//! Scheduled tasks: the JDK's `ScheduledFutureTask`.

use std::sync::Arc;
use std::time::Duration;

use super::SchedulerHandle;
use crate::pool::Terms;
use crate::sync::{self, Instant, Word};
use crate::task::{Body, Ending, Promise, Status, Task, Timing, employer};

/// What a fixed-rate task does when a run ends after the next was due.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MissedTicks {
    /// Make up every missed run, back to back. This is what the JDK does.
    #[default]
    Burst,
    /// Leave out the missed runs, and wait for the next multiple of the period.
    Skip,
    /// Count the period from the start of the late run. If that has passed too, run once now and count from here.
    Delay,
}

#[derive(Clone, Copy)]
pub(super) enum Period {
    Rate(Duration, MissedTicks),
    Delay(Duration),
}

impl Period {
    /// For a run that was due at `due`, began at `start` and has ended `now`.
    fn next_due(self, due: Instant, start: Instant, now: Instant) -> Instant {
        match self {
            Self::Delay(delay) => now.plus(delay),
            Self::Rate(period, _) if due.plus(period) >= now => due.plus(period),
            Self::Rate(period, MissedTicks::Burst) => due.plus(period),
            Self::Rate(period, MissedTicks::Delay) => start.plus(period).max(now),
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

pub(super) struct OneShot<F, T> {
    pub(super) promise: Promise<F, T>,
    pub(super) due: Instant,
}

impl<F: FnOnce() -> T + Send + 'static, T: Send + 'static> Body for OneShot<F, T> {
    fn run(self) -> Ending {
        self.promise.run()
    }

    fn status(&self) -> Option<&dyn Status> {
        Some(self.promise.status())
    }

    fn timing(&self) -> Option<Timing> {
        let (due, is_periodic) = (self.due, false);
        Some(Timing { due, is_periodic })
    }
}

/// What a periodic task shares with its handle.
pub(super) struct Series {
    scheduler: SchedulerHandle,
    period: Period,
    /// Changes only while the task is out of the queue.
    due: Word,
}

impl Series {
    pub(super) fn new(scheduler: &SchedulerHandle, due: Instant, period: Period) -> Self {
        Self {
            scheduler: scheduler.clone(),
            period,
            due: Word::new("due", due.0),
        }
    }

    pub(super) fn due(&self) -> Instant {
        Instant(self.due.load())
    }

    /// Queues the next run, or else drops the task, which cancels its handle.
    fn re_execute_periodic(&self, task: Task) {
        let (pool, task) = (&self.scheduler.pool.0, &mut Some(task));
        let may_repeat = || self.scheduler.policies.may_repeat(pool);
        if !may_repeat() {
            return;
        }
        // Only a worker can skip admission: its slot keeps the pool from terminating before the task is queued.
        if !employer::works_for(&**pool) {
            pool.admit(task, Terms::default()).ok();
            return;
        }
        let ticket = pool.queue.offer(task, 0, 0);
        // `shutdown` may have looked for periodic tasks while this one was out of the queue (G5).
        match ticket {
            Some(ticket) if !may_repeat() => _ = pool.discard(ticket),
            _ => pool.ensure_prestart(),
        }
    }
}

pub(super) struct Periodic<F> {
    pub(super) promise: Promise<F, ()>,
    pub(super) series: Arc<Series>,
}

impl<F: FnMut() + Send + 'static> Body for Periodic<F> {
    fn run(mut self) -> Ending {
        let (series, start) = (self.series.clone(), sync::now());
        self.promise = match self.promise.run_and_reset() {
            Ok(promise) => promise,
            Err(ending) => return ending,
        };
        let next_due = series.period.next_due(series.due(), start, sync::now());
        series.due.store(next_due.0);
        sync::traced("re_execute_periodic", || {
            series.re_execute_periodic(Task::from_body(self))
        });
        Ending::Returned
    }

    fn status(&self) -> Option<&dyn Status> {
        Some(self.promise.status())
    }

    fn timing(&self) -> Option<Timing> {
        let (due, is_periodic) = (self.series.due(), true);
        Some(Timing { due, is_periodic })
    }
}
