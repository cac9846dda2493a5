//! Changing a running pool. No setter interrupts a task (G6).

use std::sync::Arc;
use std::time::Duration;
use std::{io, mem};

use super::execute::Bound;
use super::limits::Limits;
use super::terminate::Whom;
use super::{ConfigError, Growth, Pool, PoolHandle, RejectionPolicy, WorkerThread};
use crate::queue::Kind;
use crate::sync::{self, JoinHandle, Opaque};

impl PoolHandle {
    /// Sets the core size. Raising it starts threads for queued tasks; lowering it lets idle threads expire.
    ///
    /// # Errors
    /// If it would be above the maximum, or the pool is a single-thread preset.
    #[doc(alias = "setCorePoolSize")]
    pub fn set_core_pool_size(&self, core: usize) -> Result<(), ConfigError> {
        self.0.resize(|limits| Limits { core, ..limits })
    }

    /// Sets the maximum size. Threads above it leave once they have finished their tasks.
    ///
    /// # Errors
    /// If it is 0 or below the core size, or the pool is a single-thread preset.
    #[doc(alias = "setMaximumPoolSize")]
    pub fn set_maximum_pool_size(&self, maximum: usize) -> Result<(), ConfigError> {
        self.0.resize(|limits| Limits { maximum, ..limits })
    }

    /// Sets both sizes in one step, in either direction.
    ///
    /// # Errors
    /// If `maximum` is 0 or below `core`, or the pool is a single-thread preset.
    pub fn resize(&self, core: usize, maximum: usize) -> Result<(), ConfigError> {
        self.0.resize(|limits| Limits {
            core,
            maximum,
            ..limits
        })
    }

    /// Sets how many tasks the queue holds. Raising it admits blocked submitters; lowering it drops nothing.
    ///
    /// # Errors
    /// If it is 0, or the queue is synchronous or a scheduler's.
    pub fn set_queue_capacity(&self, capacity: usize) -> Result<(), ConfigError> {
        if matches!(self.0.queue.kind(), Kind::Synchronous | Kind::Delay) {
            return Err(ConfigError::QueueHasNoCapacity { capacity });
        }
        if capacity == 0 {
            return Err(ConfigError::ZeroQueueCapacity);
        }
        self.0.queue.set_capacity(capacity);
        self.0.room.notify_one();
        Ok(())
    }

    /// Sets the keep-alive time. A shorter one restarts the idle threads' timers; a longer one leaves them alone.
    ///
    /// # Errors
    /// If it is zero and core threads may time out.
    #[doc(alias = "setKeepAliveTime")]
    pub fn set_keep_alive_time(&self, time: Duration) -> Result<(), ConfigError> {
        let pool = &self.0;
        let is_shorter = pool.main.lock(|_| {
            pool.limits.get().checked(time)?;
            let is_shorter = time < pool.limits.keep_alive();
            pool.limits.set_keep_alive(time);
            Ok(is_shorter)
        })?;
        if is_shorter {
            pool.interrupt_idle_workers(Whom::All);
        }
        Ok(())
    }

    /// Sets whether idle threads exit at or below the core size too.
    ///
    /// # Errors
    /// If `allow` is true and the keep-alive time is zero.
    #[doc(alias = "allowCoreThreadTimeOut")]
    pub fn allow_core_thread_time_out(&self, allow: bool) -> Result<(), ConfigError> {
        self.0.resize(|limits| Limits {
            core_times_out: allow,
            ..limits
        })
    }

    /// Sets the policy for tasks refused from now on.
    #[doc(alias = "setRejectedExecutionHandler")]
    pub fn set_rejection_policy(&self, policy: RejectionPolicy) {
        // The old one is dropped outside the lock.
        self.0.policy.lock(|current| mem::replace(current, Opaque::new(policy)));
    }

    /// Sets the factory for threads started from now on.
    #[doc(alias = "setThreadFactory")]
    pub fn set_thread_factory(&self, factory: impl Fn(WorkerThread) -> io::Result<JoinHandle> + Send + Sync + 'static) {
        self.0
            .main
            .lock(|registry| registry.factory.replace(Opaque::new(Arc::new(factory))));
    }

    /// Starts an idle thread if there are fewer than the core size, and says whether it did.
    #[doc(alias = "prestartCoreThread")]
    pub fn prestart_core_thread(&self) -> bool {
        self.0.add_worker(&mut None, Bound::Core).is_ok()
    }

    /// Starts idle threads up to the core size, and says how many.
    #[doc(alias = "prestartAllCoreThreads")]
    pub fn prestart_all_core_threads(&self) -> usize {
        // Counted, or threads that expire as fast as they start could keep this going.
        (0..self.core_pool_size())
            .take_while(|_| self.prestart_core_thread())
            .count()
    }

    /// The core size.
    #[doc(alias = "getCorePoolSize")]
    pub fn core_pool_size(&self) -> usize {
        self.0.limits.get().core
    }

    /// The maximum size. It is never above 2<sup>29</sup> − 1.
    #[doc(alias = "getMaximumPoolSize")]
    pub fn maximum_pool_size(&self) -> usize {
        self.0.limits.get().maximum
    }

    /// How many tasks the queue holds: `usize::MAX` if it has no limit, and 0 if it is synchronous.
    pub fn queue_capacity(&self) -> usize {
        self.0.queue.capacity()
    }

    /// The keep-alive time. Anything over about 584 years reads as `Duration::MAX`.
    #[doc(alias = "getKeepAliveTime")]
    pub fn keep_alive_time(&self) -> Duration {
        self.0.limits.keep_alive()
    }

    /// Whether idle threads exit at or below the core size too.
    #[doc(alias = "allowsCoreThreadTimeOut")]
    pub fn allows_core_thread_time_out(&self) -> bool {
        self.0.limits.get().core_times_out
    }

    /// The policy in force.
    #[doc(alias = "getRejectedExecutionHandler")]
    pub fn rejection_policy(&self) -> RejectionPolicy {
        self.0.policy.lock(|policy| policy.clone()).into_inner()
    }
}

impl Pool {
    fn resize(self: &Arc<Self>, change: impl FnOnce(Limits) -> Limits) -> Result<(), ConfigError> {
        sync::traced("resize", || {
            // Setter against setter: each is checked against what the other has set (D9).
            let (old, new) = self.main.lock(|_| {
                let old = self.limits.get();
                let new = self.settings.check(change(old), self.limits.keep_alive())?;
                self.limits.set(new);
                Ok((old, new))
            })?;

            // Idle workers chose how to wait, and whether to stay, by the old limits.
            let workers = self.ctl.read(|ctl| ctl.workers());
            let is_newly_above = |limit: fn(Limits) -> usize| limit(new) < limit(old) && workers > limit(new);
            if is_newly_above(Limits::permanent_workers)
                || is_newly_above(|limits| limits.maximum)
                || self.is_scheduler() && is_newly_above(|limits| limits.core)
            {
                self.interrupt_idle_workers(Whom::All);
            }

            let (bound, raised_by) = match self.settings.growth {
                Growth::QueueFirst => (Bound::Core, new.core.saturating_sub(old.core)),
                Growth::ThreadsFirst => (Bound::Maximum, new.maximum.saturating_sub(old.maximum)),
            };
            if raised_by > 0 {
                self.add_workers_for_backlog(bound, raised_by.min(self.queue.len()));
            }
            self.room.notify_one();
            Ok(())
        })
    }
}
