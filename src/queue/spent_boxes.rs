//! The boxes of tasks that have run, on their way back to the producers.
//!
//! Freeing a box on a worker, while a producer allocates the next, costs several times the rest of a task's journey.
//! Freed by the producer, it goes to that thread's own cache and serves its next task.

use std::hash::{Hash, Hasher};

use super::fifo::SEGMENT_SLOTS;
use crate::task::SpentBox;

/// Enough for tasks that come a few at a time.
const KEPT_WHILE_IDLE: usize = 16;

/// The boxes at one end of the queue.
#[derive(Default)]
pub(super) struct SpentBoxes(Vec<SpentBox>);

impl Hash for SpentBoxes {
    /// They are empty, and decide only which thread frees some memory.
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl SpentBoxes {
    /// Takes `spent`, unless a whole run's boxes are here already.
    #[inline]
    pub(super) fn keep(&mut self, spent: &mut Option<SpentBox>) {
        if spent.is_some() && self.0.len() < SEGMENT_SLOTS {
            self.0.extend(spent.take());
        }
    }

    /// Takes over the other end's boxes, unless the producers are not using up these.
    pub(super) fn take_from(&mut self, other: &mut Self) {
        if self.0.len() < 2 * SEGMENT_SLOTS {
            self.0.append(&mut other.0);
        }
    }

    #[inline]
    pub(super) fn free_one(&mut self) {
        self.0.pop();
    }

    /// Frees what an idle pool should not hold.
    pub(super) fn trim(&mut self) {
        self.0.truncate(KEPT_WHILE_IDLE);
        self.0.shrink_to(KEPT_WHILE_IDLE);
    }
}
