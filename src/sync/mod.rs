//! The only way the library reaches threads, locks, atomics and time.
//!
//! Everything above this module is written once, against this contract:
//!
//! | item | promise |
//! |---|---|
//! | [`Word`] | An atomic `u64`. Every operation is sequentially consistent, so there is no ordering to choose |
//! | [`Mutex`] | Runs a closure with the data locked. Not re-entrant, never poisoned |
//! | [`Signal`] | A word on which its one owner can sleep until certain bits are set, or until a deadline |
//! | [`spawn`], [`join`] | Threads |
//! | [`now`] | A clock that never goes back |
//! | [`with_signal_slot`], [`with_thread_tags`], `per_thread!` | Thread-local values |
//! | [`traced`], [`repeat`] | Marks, which name a call for the checkers and cost nothing on std |
//! | [`hint`] | Short spins and yields, which change timing only. The checkers skip them |
//!
//! # What the checkers may assume
//!
//! The models recognise a state that they have seen before. To that end a thread remembers only the *result* of a
//! closure given to [`Word::read`], [`Mutex::lock`] or a mark, and forgets how it came about. So such a closure must
//! tell its caller nothing except through its result, and both that and locked data must hash all that they hold.
//!
//! Derive `Hash`, and put what cannot be hashed in an [`Opaque`]. A `Hash` that is written by hand says why it may leave
//! out what it does. A search fails if it finds that two states with one hash differ.

#![allow(clippy::disallowed_types, clippy::disallowed_methods)]

mod parking;
mod time;
mod values;

cfg_select! {
    any(all(loom, feature = "loom"), all(shuttle, feature = "shuttle")) => {
        #[path = "on_checker.rs"]
        mod back_end;
    }
    _ => {
        #[path = "on_std.rs"]
        mod back_end;
    }
}

pub use back_end::*;
pub use parking::Parking;
pub use time::Instant;
pub(crate) use values::{Exclusive, HintFlag, unique_number};
pub use values::{Observable, Opaque};

impl Word {
    /// The whole value. Prefer [`Word::read`] when only part of it matters.
    #[inline]
    #[track_caller]
    pub fn load(&self) -> u64 {
        self.read(|value| value)
    }

    /// Replaces the value.
    #[inline]
    #[track_caller]
    pub fn store(&self, value: u64) {
        self.update(|_| Some(value));
    }

    /// Replaces the value if it is still `current`, and says whether it was.
    #[inline]
    #[track_caller]
    pub fn compare_and_set(&self, current: u64, new: u64) -> bool {
        self.update(|value| (value == current).then_some(new))
    }
}
