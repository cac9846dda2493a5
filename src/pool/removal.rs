//! Taking tasks out of the queue. Every removal tries termination (D2).

use super::{Pool, PoolHandle};
use crate::queue::Ticket;
use crate::task::{Task, TaskHandle};
use crate::unwind;

impl PoolHandle {
    /// Takes the task of `handle` out of the queue and drops it, which cancels the handle. False if it is not queued.
    pub fn remove<T>(&self, handle: &TaskHandle<T>) -> bool {
        match handle.queued_at {
            Some((pool, [rank, sequence])) if pool == self.0.id => {
                self.0.remove(Ticket { rank, sequence }).map(unwind::discard).is_some()
            }
            _ => self.0.discard_where(|task| handle.belongs_to(task)) > 0,
        }
    }

    /// Frees the places in the queue that cancelled tasks hold until a worker reaches them.
    pub fn purge(&self) {
        self.0.discard_where(Task::is_cancelled);
    }
}

impl Pool {
    pub(crate) fn remove(&self, ticket: Ticket) -> Option<Task> {
        let task = self.queue.remove(ticket)?;
        self.after_departure();
        Some(task)
    }

    /// Drops the queued tasks for which `unwanted` holds, and counts them. It runs under the queue's locks.
    pub(crate) fn discard_where(&self, unwanted: impl Fn(&Task) -> bool) -> usize {
        let removed = self.queue.remove_where(unwanted);
        let count = removed.len();
        // First, so that their handles have resolved if this ends the pool.
        removed.into_iter().for_each(unwind::discard);
        self.after_departure();
        count
    }

    /// Drops the task that would run next, and says how many were queued with it.
    pub(super) fn discard_oldest(&self) -> Option<usize> {
        let (oldest, queued) = self.queue.evict()?;
        unwind::discard(oldest);
        self.after_departure();
        Some(queued)
    }
}
