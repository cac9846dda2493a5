//! Which threads are worth picking at each scheduling point: state caching, with sleep sets.
//!
//! A thread *sleeps* at a point if its step was tried at an earlier one and commutes with every step since: picking it
//! now could only lead to states that the earlier try leads to. Sleep sets skip steps and never states. A state that is
//! met again is explored only for the threads that slept before and do not now (Godefroid's algorithm).

use surepool::internals::monitor::Object;

use super::ThreadName;
use super::hash::ByFingerprint;

/// A set of threads.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Threads(u32);

impl Threads {
    pub(super) fn contains(self, name: ThreadName) -> bool {
        self.0 & Self::bit(name) != 0
    }

    pub(super) fn is_empty(self) -> bool {
        self.0 == 0
    }

    fn bit(name: ThreadName) -> u32 {
        match name {
            ThreadName::Caller(number) => 1 << number,
            ThreadName::Worker(number) => 1 << (5 + number),
        }
    }
}

impl FromIterator<ThreadName> for Threads {
    fn from_iter<I: IntoIterator<Item = ThreadName>>(names: I) -> Self {
        Self(names.into_iter().fold(0, |set, name| set | Self::bit(name)))
    }
}

/// The objects that a step used. Two objects may share a bit, which only makes steps conflict that need not.
#[derive(Clone, Copy, Default)]
pub(super) struct Footprint {
    read: u128,
    changed: u128,
}

impl Footprint {
    pub(super) const EVERYTHING: Self = Self { read: !0, changed: !0 };

    pub(super) fn read(&mut self, object: Object) {
        self.read |= 1 << (object.index % 128);
    }

    pub(super) fn change(&mut self, object: Object) {
        self.read(object);
        self.changed |= 1 << (object.index % 128);
    }

    fn commutes_with(self, other: Self) -> bool {
        self.changed & other.read == 0 && other.changed & self.read == 0
    }
}

/// A scheduling point on the current path.
struct Point {
    candidates: Threads,
    /// The steps that sleep here, and those that have been tried from here.
    covered: Vec<(ThreadName, Footprint)>,
    picked: Option<(ThreadName, Footprint)>,
}

/// Outlives executions: each replays a prefix of the one before, as loom's depth-first search does.
#[derive(Default)]
pub(super) struct Trail {
    points: Vec<Point>,
    /// Each state, with the threads that have slept at every visit.
    states: ByFingerprint<Threads>,
}

impl Trail {
    pub(super) fn state_count(&self) -> usize {
        self.states.len()
    }

    pub(super) fn has_visited(&self, state: u64) -> bool {
        self.states.contains_key(&state)
    }

    /// The candidates at this depth, if the execution is still replaying.
    pub(super) fn replayed(&self, depth: usize) -> Option<Threads> {
        self.points.get(depth).map(|point| point.candidates)
    }

    /// Adds a point, unless nothing is left to try there. `last_step` is given if sleep sets are in use, and `state` if
    /// states are cached.
    pub(super) fn extend(&mut self, movable: Threads, last_step: Option<Footprint>, state: Option<u64>) -> Threads {
        let mut asleep = Vec::new();
        if let (Some(previous), Some(last_step)) = (self.points.last_mut(), last_step) {
            previous.picked = previous.picked.map(|(name, _)| (name, last_step));
            asleep.extend(
                previous
                    .covered
                    .iter()
                    .filter(|(_, step)| step.commutes_with(last_step)),
            );
        }
        let sleeping: Threads = asleep.iter().map(|(name, _): &(ThreadName, Footprint)| *name).collect();
        let mut candidates = Threads(movable.0 & !sleeping.0);
        if let Some(state) = state {
            let always_slept = self.states.entry(state).or_insert(Threads(!0));
            candidates.0 &= always_slept.0;
            always_slept.0 &= sleeping.0;
            asleep.retain(|(name, _)| always_slept.contains(*name));
        }
        if !candidates.is_empty() {
            self.points.push(Point {
                candidates,
                covered: asleep,
                picked: None,
            });
        }
        candidates
    }

    pub(super) fn pick(&mut self, depth: usize, name: ThreadName) {
        let point = &mut self.points[depth];
        if point.picked.is_none_or(|(picked, _)| picked != name) {
            point
                .covered
                .extend(point.picked.replace((name, Footprint::EVERYTHING)));
            self.points.truncate(depth + 1);
        }
    }
}
