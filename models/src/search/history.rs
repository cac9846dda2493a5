//! A thread's local state, as a fingerprint of what it has seen.
//!
//! A thread is deterministic, so equal histories mean equal locals. Collapsing makes more histories equal: when a marked
//! call or a critical section ends, all that the thread saw inside is replaced by the result.

use std::collections::BTreeMap;

use super::hash::{digest, mix};

pub(super) struct History {
    collapsed: u64,
    /// Kept only if the search does not collapse.
    unabridged: Option<u64>,
    /// A marked call can change these without saying so in its result.
    thread_locals: BTreeMap<&'static str, u64>,
    thread_locals_digest: u64,
    frames: Vec<Frame>,
}

struct Frame {
    /// `None` for a critical section.
    name: Option<&'static str>,
    on_entry: u64,
}

impl History {
    pub(super) fn new(seed: u64, collapses: bool) -> Self {
        Self {
            collapsed: seed,
            unabridged: (!collapses).then_some(seed),
            thread_locals: BTreeMap::new(),
            thread_locals_digest: 0,
            frames: Vec::with_capacity(16),
        }
    }

    pub(super) fn fingerprint(&self) -> u64 {
        mix(self.unabridged.unwrap_or(self.collapsed), self.thread_locals_digest)
    }

    /// Stands for a value that the thread makes now, which can depend on nothing but its history. It is the same under
    /// every plan, so that the shared states of two searches can be compared.
    pub(super) fn next_origin(&mut self) -> u64 {
        self.add(4);
        mix(self.collapsed, self.thread_locals_digest)
    }

    /// There is no value if it is as it was at the thread's start.
    pub(super) fn remember(&mut self, thread_local: &'static str, value: Option<u64>) {
        let before = match value {
            Some(value) => self.thread_locals.insert(thread_local, value),
            None => self.thread_locals.remove(thread_local),
        };
        if before != value {
            self.thread_locals_digest = (self.thread_locals.iter()).fold(0, |sum, local| mix(sum, digest(&local)));
        }
    }

    pub(super) fn function(&self) -> &'static str {
        self.frames.iter().rev().find_map(|frame| frame.name).unwrap_or("")
    }

    pub(super) fn is_inside(&self, function: &str) -> bool {
        self.frames.iter().any(|frame| frame.name == Some(function))
    }

    pub(super) fn add(&mut self, seen: u64) {
        self.collapsed = mix(self.collapsed, seen);
        self.unabridged = self.unabridged.map(|unabridged| mix(unabridged, seen));
    }

    pub(super) fn enter(&mut self, name: Option<&'static str>) {
        self.add(1);
        self.frames.push(Frame {
            name,
            on_entry: self.collapsed,
        });
    }

    pub(super) fn begin_round(&mut self, state: u64) {
        self.forget_frame();
        self.add(mix(2, state));
    }

    /// A panic carries no result, so then nothing is forgotten.
    pub(super) fn leave(&mut self, result: Option<u64>) {
        if let Some(result) = result {
            self.forget_frame();
            self.add(result);
        }
        self.frames.pop();
        self.add(3);
    }

    fn forget_frame(&mut self) {
        // Changes to data that is still locked are recorded nowhere else until it is unlocked.
        if let Some((innermost, outer)) = self.frames.split_last()
            && outer.iter().all(|frame| frame.name.is_some())
        {
            self.collapsed = innermost.on_entry;
        }
    }
}
