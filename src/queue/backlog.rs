//! The tasks on the producers' side of a queue, in whichever ordering it has.

use super::Kind;
use super::fifo::{Fifo, Segment, Spare};
use super::ranked::{Place, Ranked};
use crate::sync::Instant;
use crate::task::Task;

/// Names a queued task, so that it can be removed. A closure stored in place has no address to go by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket {
    /// From the priority or the due time. Smaller runs sooner.
    pub(crate) rank: u64,
    pub(crate) sequence: u64,
}

#[derive(Hash)]
pub(super) enum Backlog {
    Fifo(Fifo),
    /// These never pass tasks to the workers' side, where a more urgent one could not overtake them.
    Ranked {
        tasks: Ranked,
        ranks_are_due_times: bool,
    },
}

impl Backlog {
    pub(super) fn new(kind: &Kind) -> Self {
        match kind {
            Kind::Fifo | Kind::Synchronous => Self::Fifo(Fifo::default()),
            _ => Self::Ranked {
                tasks: Ranked::default(),
                ranks_are_due_times: matches!(kind, Kind::Delay),
            },
        }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Fifo(fifo) => fifo.len(),
            Self::Ranked { tasks, .. } => tasks.len(),
        }
    }

    /// Moves `task` in. A ranked backlog needs its `place`.
    #[inline]
    pub(super) fn push(&mut self, task: &mut Option<Task>, place: Option<&Place>) -> Option<Ticket> {
        Some(match self {
            Self::Fifo(fifo) => Ticket {
                rank: 0,
                sequence: fifo.push(task),
            },
            Self::Ranked { tasks, .. } => {
                tasks.push(place?.clone(), task);
                place?.ticket
            }
        })
    }

    /// When the first task may be taken, if there is one.
    #[inline]
    pub(super) fn next_due(&self) -> Option<Instant> {
        match self {
            Self::Ranked {
                tasks,
                ranks_are_due_times: true,
            } => tasks.first().map(|ticket| Instant(ticket.rank)),
            _ => (self.len() > 0).then_some(Instant::START),
        }
    }

    /// Takes the first task if it is due. Those next in line may move to `front`, which must be empty.
    pub(super) fn pop(&mut self, front: &mut Segment) -> Option<Task> {
        match self {
            Self::Fifo(fifo) => {
                fifo.refill(front);
                front.pop()
            }
            Self::Ranked {
                tasks,
                ranks_are_due_times,
            } => {
                let is_due = !*ranks_are_due_times || Instant(tasks.first()?.rank).has_passed();
                is_due.then(|| tasks.pop())?
            }
        }
    }

    #[inline]
    pub(super) fn wants_spare(&self) -> bool {
        matches!(self, Self::Fifo(fifo) if fifo.wants_spare())
    }

    pub(super) fn add_spare(&mut self, spare: Spare) {
        if let Self::Fifo(fifo) = self {
            fifo.add_spare(spare);
        }
    }

    pub(super) fn remove(&mut self, ticket: Ticket) -> Option<Task> {
        match self {
            Self::Fifo(fifo) => fifo.remove(ticket.sequence),
            Self::Ranked { tasks, .. } => tasks.remove(ticket),
        }
    }

    pub(super) fn remove_where(&mut self, unwanted: &impl Fn(&Task) -> bool, removed: &mut Vec<Task>) {
        match self {
            Self::Fifo(fifo) => fifo.remove_where(unwanted, removed),
            Self::Ranked { tasks, .. } => tasks.remove_where(unwanted, removed),
        }
    }
}
