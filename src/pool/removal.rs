//! Taking tasks out of the queue. Every removal tries termination (D2).

use super::{Pool, PoolHandle};
use crate::queue::Ticket;
use crate::task::{Task, TaskHandle};
use crate::unwind;

impl PoolHandle {
    /// Takes the task of `handle` out of the queue and drops it, which cancels the handle. False if it is not queued.
    pub fn remove<T>(&self, handle: &TaskHandle<T>) -> bool {
        match handle.queued_at {
            Some((pool, rank, sequence)) if pool == self.0.id => self.0.discard(Ticket { rank, sequence }),
            _ => self.0.discard_where(|task| handle.belongs_to(task)) > 0,
        }
    }

    /// Frees the places in the queue that cancelled tasks hold until a worker reaches them.
    pub fn purge(&self) {
        self.0.discard_where(Task::is_cancelled);
    }
}

impl Pool {
    /// Takes a task back for its submitter.
    pub(super) fn remove(&self, ticket: Ticket) -> Option<Task> {
        let task = self.queue.remove(ticket)?;
        self.after_departure();
        Some(task)
    }

    /// Drops the task with this ticket, and says whether it was queued.
    pub(crate) fn discard(&self, ticket: Ticket) -> bool {
        self.discard_removed(self.queue.remove(ticket)) > 0
    }

    /// Drops the queued tasks for which `unwanted` holds, and counts them. It runs under the queue's locks.
    pub(crate) fn discard_where(&self, unwanted: impl Fn(&Task) -> bool) -> usize {
        self.discard_removed(self.queue.remove_where(unwanted))
    }

    /// Drops the task that would run next, and says how many were queued with it.
    pub(super) fn discard_oldest(&self) -> Option<usize> {
        let (oldest, queued) = self.queue.evict()?;
        self.discard_removed([oldest]);
        Some(queued)
    }

    fn discard_removed(&self, tasks: impl IntoIterator<Item = Task>) -> usize {
        // First, so that their handles have resolved if this ends the pool.
        let count = tasks.into_iter().map(unwind::discard).count();
        if count > 0 {
            self.after_departure();
        }
        count
    }
}
