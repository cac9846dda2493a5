//! Waiting for a moment at which the pool has nothing to do.
//!
//! No count of running tasks is kept, since every worker would fight over it. Instead, whoever may have caused such a
//! moment, or is about to end one, works it out, and only while somebody waits.

use std::time::Duration;

use super::{Pool, PoolHandle};
use crate::interrupt::Interrupted;
use crate::sync;

impl PoolHandle {
    /// Waits at most `timeout` until no accepted task is queued or running, and says whether that came about. It counts
    /// even if more tasks arrive right after. From one of the pool's own tasks it can only time out.
    ///
    /// # Errors
    /// If this thread is interrupted while it has to wait.
    pub fn await_idle(&self, timeout: Duration) -> Result<bool, Interrupted> {
        self.0
            .idleness
            .wait_for(timeout, |was_reported| was_reported || self.0.is_idle())
    }
}

impl Pool {
    /// Called when a worker runs out of tasks, when a task or worker departs, and before a task is admitted.
    #[inline]
    pub(super) fn report_if_idle(&self) {
        if self.idleness.has_waiters() {
            self.idleness.notify_all_if(|| self.is_idle());
        }
    }

    #[cold]
    fn is_idle(&self) -> bool {
        sync::traced("is_idle", || {
            self.queue.is_empty()
                && self.main.lock(|registry| {
                    // Completions are read first. If they cover all that is accepted afterwards, nothing was running.
                    let (_, completed) = registry.progress();
                    completed == registry.first_tasks + self.queue.accepted()
                })
        })
    }
}
