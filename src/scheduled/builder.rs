//! A scheduler's configuration.

use std::any::Any;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::policies::AfterShutdown;
use super::{MissedTicks, ScheduledThreadPoolExecutor, SchedulerHandle};
use crate::pool::{Builder, ConfigError, RejectionPolicy, WorkerThread};
use crate::queue::{Kind, Queue};
use crate::sync::{self, JoinHandle};
use crate::task::Task;

/// Configures a [`ScheduledThreadPoolExecutor`].
#[derive(Clone, Debug)]
#[must_use]
pub struct SchedulerBuilder {
    pool: Builder,
    missed_ticks: MissedTicks,
    keeps_delayed: bool,
    keeps_periodic: bool,
}

impl Default for SchedulerBuilder {
    fn default() -> Self {
        let pool = Builder::default()
            .core_pool_size(sync::parallelism())
            .maximum_pool_size(usize::MAX)
            .keep_alive_time(Duration::from_millis(10))
            .queue(Queue::of(Kind::Delay));
        Self {
            pool,
            missed_ticks: MissedTicks::default(),
            keeps_delayed: true,
            keeps_periodic: false,
        }
    }
}

macro_rules! forward_setters {
    ($($(#[$doc:meta])* $name:ident($type:ty);)*) => {$(
        #[doc = concat!("See [`Builder::", stringify!($name), "`].")]
        $(#[$doc])*
        pub fn $name(mut self, value: $type) -> Self {
            self.pool = self.pool.$name(value);
            self
        }
    )*};
}

impl SchedulerBuilder {
    forward_setters! {
        core_pool_size(usize);
        /// Here the default is 10 milliseconds, as in the JDK.
        keep_alive_time(Duration);
        allow_core_thread_time_out(bool);
        /// A scheduler refuses tasks only after shutdown.
        rejection_policy(RejectionPolicy);
        thread_name_prefix(impl Into<String>);
        stack_size(usize);
        thread_factory(impl Fn(WorkerThread) -> io::Result<JoinHandle> + Send + Sync + 'static);
        before_execute(impl Fn(&Task) + Send + Sync + 'static);
        after_execute(impl Fn(Option<&(dyn Any + Send)>) + Send + Sync + 'static);
        terminated(impl Fn() + Send + Sync + 'static);
    }

    /// What fixed-rate tasks do when they fall behind. Default: [`MissedTicks::Burst`].
    pub fn missed_ticks(mut self, choice: MissedTicks) -> Self {
        self.missed_ticks = choice;
        self
    }

    /// Whether one-shot tasks that are not yet due still run after `shutdown`. Default: true.
    pub fn execute_existing_delayed_tasks_after_shutdown(mut self, keep: bool) -> Self {
        self.keeps_delayed = keep;
        self
    }

    /// Whether periodic tasks go on after `shutdown`. Default: false.
    pub fn continue_existing_periodic_tasks_after_shutdown(mut self, keep: bool) -> Self {
        self.keeps_periodic = keep;
        self
    }

    pub(crate) fn single_threaded(mut self) -> Self {
        self.pool = self.pool.single_threaded();
        self
    }

    /// Makes the scheduler. It has no threads until it has tasks.
    ///
    /// # Errors
    /// If a setting breaks one of the rules in [`ConfigError`].
    pub fn build(self) -> Result<ScheduledThreadPoolExecutor, ConfigError> {
        let policies = Arc::new(AfterShutdown::new(self.keeps_delayed, self.keeps_periodic));
        let for_shutdown = policies.clone();
        let pool = self
            .pool
            .on_shutdown(move |pool| for_shutdown.on_shutdown(pool))
            .build()?;
        let handle = SchedulerHandle {
            pool: pool.handle(),
            policies,
            missed_ticks: self.missed_ticks,
        };
        Ok(ScheduledThreadPoolExecutor {
            handle,
            pool: Some(pool),
        })
    }
}
