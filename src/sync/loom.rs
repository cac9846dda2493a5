//! What is particular to loom.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, SeqCst};
use std::sync::{MutexGuard, PoisonError};

use loom::MAX_THREADS;
pub(super) use loom::sync::Mutex;
use loom::thread::ThreadId;
pub(crate) use loom::{thread, thread_local};

/// Which back end this build runs on.
pub const BACK_END: &str = "loom";

/// Tells loom about the accesses to one word.
///
/// loom remembers only the last access to an atomic. After another thread's `load; compare_exchange` it has forgotten
/// an earlier plain load, and never tries that load later. So a read is a read-modify-write here, of an atomic that
/// belongs to its thread. Two reads then commute, and a write conflicts with each because it touches them all.
pub(super) struct Access {
    /// The first is for writes and for each thread's first read. The others are the readers'.
    slots: [Slot; 1 + MAX_THREADS],
    readers: std::sync::Mutex<Vec<ThreadId>>,
}

#[derive(Default)]
struct Slot {
    atomic: loom::sync::atomic::AtomicU8,
    /// How many accesses have taken effect through it. loom does not see this.
    uses: AtomicU64,
}

impl Access {
    pub(super) fn new() -> Self {
        Self {
            slots: Default::default(),
            readers: vec![thread::current().id()].into(),
        }
    }

    fn readers(&self) -> MutexGuard<'_, Vec<ThreadId>> {
        self.readers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn own_slot(&self) -> Option<usize> {
        let me = thread::current().id();
        self.readers()
            .iter()
            .position(|reader| *reader == me)
            .map(|place| place + 1)
    }

    /// Acquires only: a real load publishes nothing, and must not hide a data race by doing so.
    pub(super) fn read(&self) {
        let own = self.own_slot();
        let slot = &self.slots[own.unwrap_or(0)];
        slot.atomic.fetch_add(0, Acquire);
        slot.uses.fetch_add(1, SeqCst);
        if own.is_none() {
            self.readers().push(thread::current().id());
        }
    }

    /// Others can run between two touches. So a slot that has been used since is touched again, and loom's order of
    /// the accesses is the one in which they take effect.
    pub(super) fn write(&self) {
        let own = self.own_slot();
        let mut touched_at = [None; 1 + MAX_THREADS];
        loop {
            let uses = |index: usize| Some(self.slots[index].uses.load(SeqCst));
            let mut in_use = 0..=self.readers().len();
            let Some(index) = in_use.find(|index| Some(*index) != own && touched_at[*index] != uses(*index)) else {
                break;
            };
            self.slots[index].atomic.fetch_add(0, AcqRel);
            touched_at[index] = uses(index);
        }
        self.slots[0].uses.fetch_add(1, SeqCst);
    }
}

/// loom's default stack is too small for a task that panics in an unoptimised build.
pub(super) fn thread_builder() -> thread::Builder {
    thread::Builder::new().stack_size(0x1_0000)
}
