//! A scheduler whose workers expire keeps one of them idle while tasks are pending, as far as its core size allows.
//! Otherwise a task that falls due would wait for a running one (D19).

use std::sync::Arc;

use super::Pool;
use super::ctl::Snapshot;
use crate::queue::Kind;

impl Pool {
    /// Whether a worker whose time has run out has to stay.
    pub(super) fn is_needed_on_watch(&self, ctl: Snapshot) -> bool {
        self.is_scheduler() && self.limits.read(|limits| ctl.workers() <= limits.core) && self.queue.is_unwatched()
    }

    /// Called by a worker that has taken a task, and so no longer watches the rest.
    #[inline]
    pub(super) fn pass_on_the_watch(self: &Arc<Self>) {
        // Until a worker has expired, each task that was scheduled has brought its own.
        if self.is_scheduler() && self.has_shrunk.load() != 0 {
            self.keep_watch();
        }
    }

    /// Called by a worker that is no longer counted. The one that it left on watch may have taken a task since, and
    /// found no free slot for a successor.
    pub(super) fn leave_the_watch(self: &Arc<Self>) {
        if self.is_scheduler() {
            self.has_shrunk.store(1);
            self.keep_watch();
        }
    }

    fn keep_watch(self: &Arc<Self>) {
        if self.queue.is_unwatched() {
            self.ensure_prestart();
        }
    }

    #[inline]
    pub(super) fn is_scheduler(&self) -> bool {
        matches!(self.queue.kind(), Kind::Delay)
    }
}
