//! The words and locks of one execution, with a running fingerprint of them all.

use surepool::internals::monitor::{Name, Object};

use super::hash::mix;
use super::trail::Footprint;

pub(super) struct Slot {
    pub(super) name: Name,
    identity: u64,
    is_live: bool,
    /// A word's value, or the fingerprint of a lock's data when it was last released.
    pub(super) value: u64,
    initial: u64,
    /// The thread that holds this lock.
    pub(super) holder: Option<usize>,
}

#[derive(Default)]
pub(super) struct Memory {
    slots: Vec<Slot>,
    /// Covers the objects that exist. It is a sum, so the order of creation does not matter.
    fingerprint: u64,
    /// Covers only what was written, so it does not depend on just when an object is made or dropped.
    changes: u64,
    /// What the step in progress has used.
    pub(super) footprint: Footprint,
}

/// Zero counts for nothing, so that it makes no difference whether a thread's signal has been made yet.
fn term(identity: u64, value: u64) -> u64 {
    if value == 0 { 0 } else { mix(identity, value) }
}

impl Memory {
    pub(super) fn create(&mut self, name: Name, mut identity: u64, value: u64) -> Object {
        // A loop can make two objects with one history, and their values must not count as interchangeable.
        while self.slots.iter().any(|slot| slot.identity == identity && slot.is_live) {
            identity = mix(identity, 0);
        }
        let index = self.slots.len();
        self.slots.push(Slot {
            name,
            identity,
            is_live: true,
            value,
            initial: value,
            holder: None,
        });
        self.fingerprint = self.fingerprint.wrapping_add(term(identity, value));
        Object { index, identity }
    }

    pub(super) fn destroy(&mut self, object: Object) {
        self.slots[object.index].is_live = false;
        self.fingerprint = self
            .fingerprint
            .wrapping_sub(term(object.identity, self.slots[object.index].value));
    }

    pub(super) fn get(&self, object: Object) -> &Slot {
        &self.slots[object.index]
    }

    pub(super) fn read(&mut self, object: Object) -> u64 {
        self.footprint.read(object);
        self.get(object).value
    }

    pub(super) fn write(&mut self, object: Object, value: u64) {
        let slot = &mut self.slots[object.index];
        if slot.value == value {
            return self.footprint.read(object);
        }
        self.footprint.change(object);
        let change =
            |origin| term(slot.identity, value ^ origin).wrapping_sub(term(slot.identity, slot.value ^ origin));
        self.fingerprint = self.fingerprint.wrapping_add(change(0));
        self.changes = self.changes.wrapping_add(change(slot.initial));
        slot.value = value;
    }

    pub(super) fn set_holder(&mut self, lock: Object, holder: Option<usize>) {
        self.slots[lock.index].holder = holder;
    }

    pub(super) fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    pub(super) fn changes(&self) -> u64 {
        self.changes
    }
}
