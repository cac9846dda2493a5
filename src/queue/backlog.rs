//! The tasks on the producers' side of a queue, in whichever ordering it has.

use super::Kind;
use super::fifo::{Fifo, Segment, Spare};
use super::ranked::{Place, Ranked};
use crate::sync::Instant;
use crate::task::{Task, Ticket};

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

    /// The ticket that the next task will get. A ranked backlog needs its `place`.
    #[inline]
    pub(super) fn next_ticket(&self, place: Option<&Place>) -> Option<Ticket> {
        match self {
            Self::Fifo(fifo) => Some(fifo.next_ticket()),
            Self::Ranked { .. } => Some(place?.ticket),
        }
    }

    #[inline]
    pub(super) fn push(&mut self, task: &mut Option<Task>, place: Option<&Place>) {
        match (self, place) {
            (Self::Fifo(fifo), _) => fifo.push(task),
            (Self::Ranked { tasks, .. }, Some(place)) => tasks.push(place.clone(), task),
            (Self::Ranked { .. }, None) => unreachable!("a task with no place gets no ticket"),
        }
    }

    pub(super) fn tasks(&self) -> Box<dyn Iterator<Item = (Ticket, &Task)> + '_> {
        match self {
            Self::Fifo(fifo) => Box::new(fifo.tasks()),
            Self::Ranked { tasks, .. } => Box::new(tasks.tasks()),
        }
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
