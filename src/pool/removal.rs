//! Taking tasks out of the queue. Every removal tries termination (D2).

use super::{Pool, PoolHandle};
use crate::queue::Vacancy;
use crate::task::{Keeper, Task, TaskHandle, Ticket};
use crate::unwind;

impl PoolHandle {
    /// Takes the task of `handle` out of the queue and drops it, which cancels the handle. False if it is not queued.
    pub fn remove<T>(&self, handle: &TaskHandle<T>) -> bool {
        let ticket = handle.receipt().and_then(|receipt| receipt.ticket_of(&*self.0));
        ticket.is_some_and(|ticket| self.0.discard(ticket))
    }

    /// Takes cancelled tasks out of the queue. Otherwise each stays, and is counted, until a worker reaches it or a
    /// submitter needs its place.
    pub fn purge(&self) {
        self.0.discard_where(Task::is_cancelled);
    }
}

impl Keeper for Pool {
    fn note_cancel(&self, ticket: Ticket) {
        if self.is_scheduler() {
            // Left in the queue, it would hold its memory, and after shutdown the pool, until it was due (D14).
            self.discard(ticket);
        } else {
            self.queue.note_cancelled(ticket);
            self.room.notify_one();
        }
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

    /// Drops a cancelled task if its place is needed (D20). Says whether another admission may find room.
    pub(super) fn discard_cancelled(&self, reserved: usize) -> bool {
        match self.queue.evict_cancelled(reserved) {
            Vacancy::LeftBy(task) => self.discard_removed([task]) > 0,
            Vacancy::Exists => true,
            Vacancy::None => false,
        }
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
