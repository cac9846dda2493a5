//! How a handle finds its task in a queue.

use std::fmt;
use std::sync::Weak;

use crate::sync::Opaque;

/// Names a queued task, so that it can be removed. A closure stored in place has no address to go by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket {
    /// From the priority or the due time. Smaller runs sooner.
    pub(crate) rank: u64,
    pub(crate) sequence: u64,
}

/// The owner of a queue.
pub(crate) trait Keeper: Send + Sync {
    /// Called with no lock held. The task may have left the queue.
    fn note_cancel(&self, ticket: Ticket);
}

/// Where a task was last queued.
#[derive(Clone, Hash)]
pub(crate) struct Receipt {
    pub(crate) keeper: Opaque<Weak<dyn Keeper>>,
    pub(crate) ticket: Ticket,
}

impl Receipt {
    /// The ticket, if it is for the queue of `keeper`.
    pub(crate) fn ticket_of(&self, keeper: &dyn Keeper) -> Option<Ticket> {
        std::ptr::addr_eq(self.keeper.as_ptr(), keeper).then_some(self.ticket)
    }

    pub(crate) fn report_cancel(&self) {
        if let Some(keeper) = self.keeper.upgrade() {
            keeper.note_cancel(self.ticket);
        }
    }
}

impl fmt::Debug for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.ticket.fmt(f)
    }
}
