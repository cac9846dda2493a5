//! What is particular to loom.

use std::sync::atomic::Ordering::{AcqRel, Acquire};

pub(super) use loom::sync::Mutex;
pub(super) use loom::{thread, thread_local};

/// Which back end this build runs on.
pub const BACK_END: &str = "loom";

/// Tells loom about the accesses to one word.
///
/// loom remembers only the last access to an atomic. After another thread's `load; compare_exchange` it has forgotten
/// an earlier plain load, and never tries that load later. So a read is a read-modify-write here too.
pub(super) struct Access(loom::sync::atomic::AtomicU8);

impl Access {
    pub(super) fn new() -> Self {
        Self(loom::sync::atomic::AtomicU8::new(0))
    }

    /// Acquires only: a real load publishes nothing, and must not hide a data race by doing so.
    pub(super) fn read(&self) {
        self.0.fetch_add(0, Acquire);
    }

    pub(super) fn write(&self) {
        self.0.fetch_add(0, AcqRel);
    }
}

/// loom's default stack is too small for a task that panics in an unoptimised build.
pub(super) fn thread_builder() -> thread::Builder {
    thread::Builder::new().stack_size(0x1_0000)
}
