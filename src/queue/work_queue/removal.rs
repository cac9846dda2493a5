//! The ways out of the queue other than a worker's take.

use super::{Back, Front, WorkQueue};
use crate::queue::Kind;
use crate::sync::{self, Instant, Observable};
use crate::task::{Task, Ticket};
use crate::wait::Parker;

/// Spares a short queue a pass over its tasks at every cancel.
const STALE_TICKETS: usize = 64;

/// What came of [`WorkQueue::take_out_of_turn`].
#[derive(Debug, Hash)]
pub(crate) enum OutOfTurn {
    Taken(Task),
    NotDue(Instant),
    Gone,
}

/// What came of [`WorkQueue::evict_cancelled`].
#[derive(Debug, Hash)]
pub(crate) enum Vacancy {
    LeftBy(Task),
    /// There is room as it is.
    Exists,
    None,
}

impl WorkQueue {
    /// Takes back the task with this ticket, if it is still queued.
    pub fn remove(&self, ticket: Ticket) -> Option<Task> {
        sync::traced("remove", || self.take_out(|front, back| back.remove(front, ticket)))
    }

    /// Takes out the tasks for which `unwanted` holds, in the queue's order. It runs under the locks.
    pub fn remove_where(&self, unwanted: impl Fn(&Task) -> bool) -> Vec<Task> {
        sync::traced("remove_where", || {
            self.take_out(|front, back| {
                let mut removed = Vec::new();
                front.oldest.remove_where(&unwanted, &mut removed);
                back.backlog.remove_where(&unwanted, &mut removed);
                removed
            })
        })
    }

    /// Takes out the task that would run next, and says how many were queued with it.
    pub fn evict(&self) -> Option<(Task, usize)> {
        sync::traced("evict", || {
            self.take_out(|front, back| {
                let len = back.len();
                let task = front.oldest.pop().or_else(|| back.backlog.pop(&mut front.oldest))?;
                Some((task, len))
            })
        })
    }

    /// Takes the task with this ticket for a worker to run.
    pub(crate) fn take_out_of_turn(&self, ticket: Ticket) -> OutOfTurn {
        sync::traced("take_out_of_turn", || {
            let due = Instant(ticket.rank);
            if matches!(self.kind, Kind::Delay) && !due.has_passed() {
                return OutOfTurn::NotDue(due);
            }
            self.take_out(|front, back| {
                let task = back.remove(front, ticket);
                front.taken += u64::from(task.is_some());
                task.map_or(OutOfTurn::Gone, OutOfTurn::Taken)
            })
        })
    }

    /// Remembers that the place of this task can be had.
    pub(crate) fn note_cancelled(&self, ticket: Ticket) {
        sync::traced("note_cancelled", || {
            if self.has_had_cancel.load() == 0 {
                self.has_had_cancel.store(1);
            }
            let is_mostly_stale = self.back.lock(|back| {
                back.cancelled.push_back(ticket);
                back.cancelled.len() > 2 * back.len() + STALE_TICKETS
            });
            if is_mostly_stale {
                self.lock_both(|front, back| {
                    let queued = front.oldest.tasks().chain(back.backlog.tasks());
                    let cancelled = queued.filter(|(_, task)| task.is_cancelled());
                    back.cancelled = cancelled.map(|(ticket, _)| ticket).collect();
                });
            }
        });
    }

    /// Takes out one cancelled task, if the queue has no room beyond `reserved` places.
    pub(crate) fn evict_cancelled(&self, reserved: usize) -> Vacancy {
        if self.has_had_cancel.load() == 0 {
            return Vacancy::None;
        }
        sync::traced("evict", || {
            self.take_out(|front, back| {
                // The cancelled task that had the caller refused may have been taken by a worker since.
                if back.len() + reserved < back.capacity {
                    return Vacancy::Exists;
                }
                while let Some(ticket) = back.cancelled.pop_front() {
                    if let Some(task) = back.remove(front, ticket) {
                        return Vacancy::LeftBy(task);
                    }
                }
                Vacancy::None
            })
        })
    }

    #[track_caller]
    fn take_out<R: Observable>(&self, section: impl FnOnce(&mut Front, &mut Back) -> R) -> R {
        let (result, watcher) = self.lock_both(|front, back| {
            let result = section(front, back);
            let is_empty = back.backlog.len() == 0;
            (result, is_empty.then(|| back.idle.release_watcher()).flatten())
        });
        watcher.inspect(Parker::notify);
        result
    }
}

impl Back {
    fn remove(&mut self, front: &mut Front, ticket: Ticket) -> Option<Task> {
        (front.oldest.remove(ticket.sequence)).or_else(|| self.backlog.remove(ticket))
    }
}
