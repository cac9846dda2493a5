//! The JDK's `ScheduledThreadPoolExecutor`: the same pool, over a queue ordered by due time.

mod builder;
mod handle;
mod policies;
mod scheduler;
mod timer;

use std::fmt;
use std::ops::Deref;

pub use builder::SchedulerBuilder;
pub use handle::ScheduledHandle;
pub use scheduler::{ScheduleError, SchedulerHandle};
pub use timer::MissedTicks;

use crate::invoke::forward_executor;
use crate::pool::ThreadPoolExecutor;

/// A pool that runs tasks after a delay, or again and again. It never grows past its core size, or one thread if that
/// is 0.
///
/// This value owns the pool. Dropping it cancels the tasks that are periodic or not yet due, and then waits for the
/// rest. Its other calls are those of [`SchedulerHandle`] and [`PoolHandle`](crate::PoolHandle).
///
/// ```
/// use std::time::Duration;
///
/// let scheduler = surepool::executors::scheduled(1)?;
/// let tick = Duration::from_millis(1);
/// let heartbeat = scheduler.schedule_at_fixed_rate(Duration::ZERO, tick, || println!("alive"))?;
/// assert_eq!(scheduler.schedule(5 * tick, || "later")?.join()?, "later");
/// heartbeat.cancel(false);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "ScheduledExecutorService")]
pub struct ScheduledThreadPoolExecutor {
    handle: SchedulerHandle,
    /// `None` once `close` has taken it.
    pool: Option<ThreadPoolExecutor>,
}

impl ScheduledThreadPoolExecutor {
    /// Starts from the default settings.
    pub fn builder() -> SchedulerBuilder {
        SchedulerBuilder::default()
    }

    /// A reference for tasks and other threads, which does not keep the scheduler open.
    pub fn handle(&self) -> SchedulerHandle {
        self.handle.clone()
    }

    /// Like [`ThreadPoolExecutor::close`]. Unlike a drop, it waits for the tasks that the after-shutdown policies keep:
    /// by default, every one-shot task, however far off.
    pub fn close(mut self) {
        drop(self.pool.take());
    }
}

impl Drop for ScheduledThreadPoolExecutor {
    fn drop(&mut self) {
        // A forgotten scheduler must not hold its thread, or the program's exit, until a distant deadline (D11).
        if self.pool.is_some() {
            self.handle.policies.keep_nothing();
        }
    }
}

impl Deref for ScheduledThreadPoolExecutor {
    type Target = SchedulerHandle;

    fn deref(&self) -> &SchedulerHandle {
        &self.handle
    }
}

impl fmt::Debug for ScheduledThreadPoolExecutor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ScheduledThreadPoolExecutor[{}]", self.statistics())
    }
}

forward_executor!(SchedulerHandle => crate::PoolHandle);
forward_executor!(ScheduledThreadPoolExecutor => crate::PoolHandle);

static_assertions::assert_impl_all!(ScheduledThreadPoolExecutor: Send, Sync);
