//! First in, first out, in segments that pass whole from the producers' side to the workers'.
//!
//! A task's sequence number follows from its position, so it costs no memory. Removing a task leaves a gap.

use std::collections::VecDeque;
use std::mem;

use crate::task::{Task, TaskId, Ticket};

/// Large enough that workers seldom need the producers' lock, small enough that a drained backlog returns its memory.
pub(super) const SEGMENT_SLOTS: usize = 256;
// `push` looks for a full segment only at powers of two.
static_assertions::const_assert!(SEGMENT_SLOTS.is_power_of_two());
/// How many emptied segments are kept for reuse.
const SPARES: usize = 4;

type Slots = VecDeque<Option<Task>>;

/// The memory for a segment.
pub(super) struct Spare(Slots);

impl Spare {
    /// Writes to it too, so that its page faults are over.
    pub(super) fn new() -> Self {
        let mut slots = Slots::new();
        slots.resize_with(SEGMENT_SLOTS, || None);
        slots.clear();
        Self(slots)
    }
}

/// A run of consecutive sequence numbers.
#[derive(Default, Hash)]
pub(super) struct Segment {
    slots: Slots,
    /// The sequence number of `slots[0]`.
    first: u64,
    len: usize,
}

impl Segment {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// Moves the first task to `slot`, which must be empty.
    #[inline]
    pub(super) fn pop_into(&mut self, slot: &mut Option<Task>) -> Option<TaskId> {
        while self.len > 0 {
            self.first += 1;
            *slot = self.slots.pop_front()?;
            if let Some(task) = slot {
                self.len -= 1;
                return Some(task.id());
            }
        }
        None
    }

    pub(super) fn pop(&mut self) -> Option<Task> {
        let mut slot = None;
        self.pop_into(&mut slot);
        slot
    }

    pub(super) fn remove(&mut self, sequence: u64) -> Option<Task> {
        let index = usize::try_from(sequence.checked_sub(self.first)?).ok()?;
        let task = self.slots.get_mut(index)?.take()?;
        self.len -= 1;
        Some(task)
    }

    pub(super) fn remove_where(&mut self, unwanted: &impl Fn(&Task) -> bool, removed: &mut Vec<Task>) {
        let before = removed.len();
        removed.extend(
            self.slots
                .iter_mut()
                .filter_map(|slot| slot.take_if(|task| unwanted(task))),
        );
        self.len -= removed.len() - before;
    }

    pub(super) fn tasks(&self) -> impl Iterator<Item = (Ticket, &Task)> {
        let slots = (self.first..).zip(&self.slots);
        slots.filter_map(|(sequence, slot)| Some((Ticket { rank: 0, sequence }, slot.as_ref()?)))
    }

    #[inline]
    fn end(&self) -> u64 {
        self.first + self.slots.len() as u64
    }
}

/// The tasks that have not yet passed to the workers' side.
#[derive(Default, Hash)]
pub(super) struct Fifo {
    /// The newest tasks.
    open: Segment,
    len: usize,
    /// Older tasks, oldest first. No segment here is empty.
    closed: VecDeque<Segment>,
    spares: Vec<Slots>,
}

impl Fifo {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn tasks(&self) -> impl Iterator<Item = (Ticket, &Task)> {
        self.closed.iter().chain([&self.open]).flat_map(Segment::tasks)
    }

    #[inline]
    pub(super) fn next_ticket(&self) -> Ticket {
        let sequence = self.open.end();
        Ticket { rank: 0, sequence }
    }

    #[inline]
    pub(super) fn push(&mut self, task: &mut Option<Task>) {
        let used = self.open.slots.len();
        if used >= 4 && used.is_power_of_two() {
            self.prepare_slots(used);
        }
        self.open.slots.push_back(task.take());
        self.open.len += 1;
        self.len += 1;
    }

    /// Whether the open segment will soon be full, with no spare to follow it.
    #[inline]
    pub(super) fn wants_spare(&self) -> bool {
        self.open.len > SEGMENT_SLOTS / 2 && self.spares.is_empty()
    }

    pub(super) fn add_spare(&mut self, Spare(slots): Spare) {
        self.spares.extend((self.spares.len() < SPARES).then_some(slots));
    }

    /// Writes the next slots in one go. A worker's core read them last, and claimed one at a time, each of their cache
    /// lines would cost more than the rest of a push.
    #[cold]
    fn prepare_slots(&mut self, used: usize) {
        if used == SEGMENT_SLOTS {
            self.close_segment();
        }
        let slots = &mut self.open.slots;
        let len = slots.len();
        slots.resize_with((2 * used).min(SEGMENT_SLOTS), || None);
        slots.truncate(len);
    }

    fn close_segment(&mut self) {
        let slots = self.spares.pop().unwrap_or_else(|| Slots::with_capacity(SEGMENT_SLOTS));
        let full = self.reopen(slots);
        if full.len > 0 {
            self.closed.push_back(full);
        }
    }

    fn reopen(&mut self, slots: Slots) -> Segment {
        let first = self.open.end();
        mem::replace(&mut self.open, Segment { slots, first, len: 0 })
    }

    /// Swaps the workers' emptied segment for the oldest one here.
    pub(super) fn refill(&mut self, front: &mut Segment) {
        debug_assert_eq!(front.len, 0);
        if self.len == 0 {
            return self.release_memory_after_backlog(front);
        }
        let mut spent = mem::take(&mut front.slots);
        spent.clear();
        *front = match self.closed.pop_front() {
            Some(oldest) => {
                self.add_spare(Spare(spent));
                oldest
            }
            None => self.reopen(spent),
        };
        self.len -= front.len;
    }

    /// Frees even the few buffers kept for reuse: the allocator cannot shrink its heap past one that is still held.
    fn release_memory_after_backlog(&mut self, front: &mut Segment) {
        if self.closed.capacity() > SEGMENT_SLOTS {
            self.closed = VecDeque::new();
            self.spares = Vec::new();
            self.reopen(Slots::new());
            front.slots = Slots::new();
        }
    }

    pub(super) fn remove(&mut self, sequence: u64) -> Option<Task> {
        let index = self.closed.partition_point(|segment| segment.end() <= sequence);
        let task = self.closed.get_mut(index).unwrap_or(&mut self.open).remove(sequence)?;
        if self.closed.get(index).is_some_and(|segment| segment.len == 0) {
            self.closed.remove(index);
        }
        self.len -= 1;
        Some(task)
    }

    pub(super) fn remove_where(&mut self, unwanted: &impl Fn(&Task) -> bool, removed: &mut Vec<Task>) {
        let before = removed.len();
        self.closed.retain_mut(|segment| {
            segment.remove_where(unwanted, removed);
            segment.len > 0
        });
        self.open.remove_where(unwanted, removed);
        self.len -= removed.len() - before;
    }
}
