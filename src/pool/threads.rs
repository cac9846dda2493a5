//! The join handles of a pool's threads, kept so that `close` can outlast them all (D12).
//!
//! A worker that expires or dies joins those that left before it, so handles do not pile up in a long-lived pool.

use std::collections::BTreeMap;
use std::mem;

use crate::sync::{self, JoinHandle, Opaque};
use crate::unwind;

#[derive(Default, Hash)]
pub(super) struct Threads {
    /// By the number of the first worker that each ran.
    handles: BTreeMap<u64, Opaque<JoinHandle>>,
    /// Threads that have left the pool and are not joined yet.
    retired: Vec<u64>,
    /// Threads whose handle a factory has yet to return.
    awaited: Vec<u64>,
}

/// Threads to join once the main lock is released.
#[derive(Debug, Hash)]
#[must_use]
pub(super) struct ToJoin(BTreeMap<u64, Opaque<JoinHandle>>);

impl Threads {
    pub(super) fn expect(&mut self, number: u64) {
        self.awaited.push(number);
    }

    /// The factory has returned, with or without a handle.
    pub(super) fn deliver(&mut self, number: u64, handle: Option<JoinHandle>) {
        self.awaited.retain(|awaited| *awaited != number);
        self.handles.extend(handle.map(|handle| (number, Opaque(handle))));
    }

    pub(super) fn are_all_delivered(&self) -> bool {
        self.awaited.is_empty()
    }

    /// Leaves this thread to be joined by the next, and takes over those that left earlier.
    pub(super) fn retire(&mut self, number: u64) -> ToJoin {
        let earlier = self
            .retired
            .iter()
            .filter_map(|number| self.handles.remove_entry(number))
            .collect();
        self.retired.retain(|retired| self.awaited.contains(retired));
        self.retired.push(number);
        ToJoin(earlier)
    }

    pub(super) fn take_all(&mut self) -> ToJoin {
        ToJoin(mem::take(&mut self.handles))
    }
}

impl ToJoin {
    pub(super) fn join(self) {
        for Opaque(thread) in self.0.into_values() {
            // Only a factory's own code can have panicked there.
            unwind::discard(sync::join(thread));
        }
    }
}
