//! The counters. While tasks and threads come and go, each is only a reading in passing.

use std::fmt;

use super::{Pool, PoolHandle, RunState};

/// A pool's counters, read together.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Statistics {
    /// Where the pool is in its life.
    pub run_state: RunState,
    /// See [`PoolHandle::pool_size`].
    pub pool_size: usize,
    /// See [`PoolHandle::active_count`].
    pub active_count: usize,
    /// See [`PoolHandle::largest_pool_size`].
    pub largest_pool_size: usize,
    /// See [`PoolHandle::queue_len`].
    pub queue_len: usize,
    /// See [`PoolHandle::task_count`].
    pub task_count: u64,
    /// See [`PoolHandle::completed_task_count`].
    pub completed_task_count: u64,
    /// See [`PoolHandle::rejected_count`].
    pub rejected_count: u64,
    /// See [`PoolHandle::panicked_count`].
    pub panicked_count: u64,
}

/// Reads like the JDK's `toString`.
impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = match self.run_state {
            RunState::Running => "Running",
            RunState::Terminated => "Terminated",
            _ => "Shutting down",
        };
        write!(
            f,
            "{state}, pool size = {}, active threads = {}, queued tasks = {}, completed tasks = {}",
            self.pool_size, self.active_count, self.queue_len, self.completed_task_count
        )
    }
}

impl PoolHandle {
    /// All the counters.
    pub fn statistics(&self) -> Statistics {
        self.0.statistics()
    }

    /// How many threads there are.
    #[doc(alias = "getPoolSize")]
    pub fn pool_size(&self) -> usize {
        let size = self.0.main.lock(|registry| registry.pool_size);
        size_in(self.0.ctl.get().state(), size)
    }

    /// How many threads are running a task.
    #[doc(alias = "getActiveCount")]
    pub fn active_count(&self) -> usize {
        self.0.main.lock(|registry| registry.progress().0)
    }

    /// The most threads there have been at once.
    #[doc(alias = "getLargestPoolSize")]
    pub fn largest_pool_size(&self) -> usize {
        self.0.main.lock(|registry| registry.largest_pool_size)
    }

    /// How many tasks are queued, cancelled ones included.
    #[doc(alias = "getQueue")]
    pub fn queue_len(&self) -> usize {
        self.0.queue.len()
    }

    /// How many tasks are completed, running or queued. It falls when one is taken out of the queue.
    #[doc(alias = "getTaskCount")]
    pub fn task_count(&self) -> u64 {
        self.0
            .main
            .lock(|registry| registry.first_tasks + self.0.queue.accepted())
    }

    /// How many tasks the workers have finished with, whether those returned, panicked or had been cancelled.
    #[doc(alias = "getCompletedTaskCount")]
    pub fn completed_task_count(&self) -> u64 {
        self.0.main.lock(|registry| registry.progress().1)
    }

    /// How many times the rejection policy was applied. Under `Block` that is once for each call that had to wait, even
    /// if it got in afterwards.
    pub fn rejected_count(&self) -> u64 {
        self.0.rejected.load()
    }

    /// How many tasks have panicked on a worker, with or without a handle.
    pub fn panicked_count(&self) -> u64 {
        self.0.panicked.load()
    }
}

impl Pool {
    pub(super) fn statistics(&self) -> Statistics {
        let mut statistics = self.main.lock(|registry| {
            let run_state = self.ctl.read(|ctl| ctl.state());
            let (active_count, completed_task_count) = registry.progress();
            Statistics {
                run_state,
                pool_size: size_in(run_state, registry.pool_size),
                active_count,
                largest_pool_size: registry.largest_pool_size,
                queue_len: self.queue.len(),
                task_count: registry.first_tasks + self.queue.accepted(),
                completed_task_count,
                rejected_count: 0,
                panicked_count: 0,
            }
        });
        statistics.rejected_count = self.rejected.load();
        statistics.panicked_count = self.panicked.load();
        statistics
    }
}

/// A worker gives back its slot before it leaves the set, so the set can outlast the pool by a moment.
fn size_in(state: RunState, registered: usize) -> usize {
    if state >= RunState::Tidying { 0 } else { registered }
}

impl fmt::Debug for PoolHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PoolHandle[{}]", self.statistics())
    }
}
