//! The scheduler's own calls.

use std::error::Error;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use super::handle::Due;
use super::policies::{AfterShutdown, Kept};
use super::timer::{OneShot, Period, Periodic, Series};
use super::{MissedTicks, ScheduledHandle};
use crate::pool::{PoolHandle, Rejected};
use crate::sync::Instant;
use crate::task::{Promise, Task, TaskHandle};

/// A reference to a scheduler, for tasks and other threads. It does not keep the scheduler open.
///
/// It has the calls of [`PoolHandle`] as well. Those that run a task schedule it with no delay, and a panic in it costs
/// no thread and reaches no hook.
///
/// A task that a scheduler hands back, in a rejection or from `shutdown_now`, runs like any other. A periodic one runs
/// once, and goes on only if its scheduler still takes tasks.
///
/// Delays are measured by [`std::time::Instant`], which on Linux and macOS stands still while the machine is suspended.
#[derive(Clone)]
pub struct SchedulerHandle {
    pub(super) pool: PoolHandle,
    pub(super) policies: Arc<AfterShutdown>,
    pub(super) missed_ticks: MissedTicks,
}

/// Why a periodic task was not scheduled.
#[derive(Debug)]
#[non_exhaustive]
pub enum ScheduleError {
    /// The period or delay between runs is zero.
    ZeroPeriod,
    /// The scheduler did not accept the task.
    Rejected(Rejected),
}

impl SchedulerHandle {
    /// Runs `task` once, after `delay`. Tasks due at the same time run in the order of scheduling.
    ///
    /// # Errors
    /// As [`PoolHandle::execute`].
    pub fn schedule<T: Send + 'static>(
        &self,
        delay: Duration,
        task: impl FnOnce() -> T + Send + 'static,
    ) -> Result<ScheduledHandle<T>, Rejected> {
        let ((promise, handle), due) = (Promise::new(task, None), Instant::after(delay));
        self.pool.execute_task(Task::from_body(OneShot { promise, due }))?;
        let due = Due::Once(due);
        Ok(ScheduledHandle { handle, due })
    }

    /// Runs `task` after `initial_delay`, and then at every multiple of `period` from that time. Runs never overlap; see
    /// [`MissedTicks`] for late ones.
    ///
    /// It goes on until it is cancelled, panics or the scheduler shuts down. Only then does the handle resolve.
    ///
    /// # Errors
    /// If `period` is zero, or as [`PoolHandle::execute`].
    #[doc(alias = "scheduleAtFixedRate")]
    pub fn schedule_at_fixed_rate(
        &self,
        initial_delay: Duration,
        period: Duration,
        task: impl FnMut() + Send + 'static,
    ) -> Result<ScheduledHandle<()>, ScheduleError> {
        self.start_periodic(initial_delay, Period::Rate(period, self.missed_ticks), task)
    }

    /// Like [`schedule_at_fixed_rate`](Self::schedule_at_fixed_rate), with `delay` from the end of each run to the next.
    ///
    /// # Errors
    /// If `delay` is zero, or as [`PoolHandle::execute`].
    #[doc(alias = "scheduleWithFixedDelay")]
    pub fn schedule_with_fixed_delay(
        &self,
        initial_delay: Duration,
        delay: Duration,
        task: impl FnMut() + Send + 'static,
    ) -> Result<ScheduledHandle<()>, ScheduleError> {
        self.start_periodic(initial_delay, Period::Delay(delay), task)
    }

    /// Schedules `task` with no delay.
    ///
    /// # Errors
    /// As [`PoolHandle::execute`].
    pub fn submit<T: Send + 'static>(
        &self,
        task: impl FnOnce() -> T + Send + 'static,
    ) -> Result<TaskHandle<T>, Rejected> {
        self.pool.submit(task)
    }

    /// Sets whether one-shot tasks that are not yet due still run after `shutdown`. It takes effect even afterwards.
    #[doc(alias = "setExecuteExistingDelayedTasksAfterShutdownPolicy")]
    pub fn set_execute_existing_delayed_tasks_after_shutdown(&self, keep: bool) {
        self.set_policy(Kept::Delayed, keep);
    }

    /// Sets whether periodic tasks go on after `shutdown`. It takes effect even afterwards.
    #[doc(alias = "setContinueExistingPeriodicTasksAfterShutdownPolicy")]
    pub fn set_continue_existing_periodic_tasks_after_shutdown(&self, keep: bool) {
        self.set_policy(Kept::Periodic, keep);
    }

    /// Whether one-shot tasks that are not yet due still run after `shutdown`.
    #[doc(alias = "getExecuteExistingDelayedTasksAfterShutdownPolicy")]
    pub fn executes_existing_delayed_tasks_after_shutdown(&self) -> bool {
        self.policies.keeps(Kept::Delayed)
    }

    /// Whether periodic tasks go on after `shutdown`.
    #[doc(alias = "getContinueExistingPeriodicTasksAfterShutdownPolicy")]
    pub fn continues_existing_periodic_tasks_after_shutdown(&self) -> bool {
        self.policies.keeps(Kept::Periodic)
    }

    fn set_policy(&self, kind: Kept, keep: bool) {
        self.policies.set(kind, keep);
        if !keep && self.is_shutdown() {
            self.policies.on_shutdown(&self.pool.0);
        }
    }

    fn start_periodic(
        &self,
        initial_delay: Duration,
        period: Period,
        task: impl FnMut() + Send + 'static,
    ) -> Result<ScheduledHandle<()>, ScheduleError> {
        if matches!(period, Period::Rate(Duration::ZERO, _) | Period::Delay(Duration::ZERO)) {
            return Err(ScheduleError::ZeroPeriod);
        }
        let series = Arc::new(Series::new(self, Instant::after(initial_delay), period));
        let ((promise, handle), due) = (Promise::new(task, None), Due::Repeatedly(series.clone()));
        let task = Task::from_body(Periodic { promise, series });
        self.pool.execute_task(task).map_err(ScheduleError::Rejected)?;
        Ok(ScheduledHandle { handle, due })
    }
}

impl Deref for SchedulerHandle {
    type Target = PoolHandle;

    fn deref(&self) -> &PoolHandle {
        &self.pool
    }
}

impl fmt::Debug for SchedulerHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SchedulerHandle[{}]", self.statistics())
    }
}

impl fmt::Display for ScheduleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ZeroPeriod => f.write_str("the period of a periodic task is 0, but must be above zero"),
            Self::Rejected(rejected) => rejected.fmt(f),
        }
    }
}

impl Error for ScheduleError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match self {
            Self::ZeroPeriod => None,
            Self::Rejected(rejected) => rejected.source(),
        }
    }
}
