//! What is particular to shuttle.

use std::sync::atomic::Ordering::SeqCst;

pub(super) use shuttle::sync::Mutex;
pub(crate) use shuttle::{thread, thread_local};

/// Which back end this build runs on.
pub const BACK_END: &str = "shuttle";

/// Tells shuttle about the accesses to one word.
pub(super) struct Access(shuttle::sync::atomic::AtomicU8);

impl Access {
    pub(super) fn new() -> Self {
        Self(shuttle::sync::atomic::AtomicU8::new(0))
    }

    pub(super) fn read(&self) {
        self.0.load(SeqCst);
    }

    pub(super) fn write(&self) {
        self.0.fetch_add(0, SeqCst);
    }
}

pub(super) fn thread_builder() -> thread::Builder {
    thread::Builder::new()
}
