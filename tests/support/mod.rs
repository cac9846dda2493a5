//! What the tests on real threads share.

#![allow(dead_code, unused_imports, reason = "each test binary uses a part")]

mod gate;
mod pools;
mod probes;
mod sleeps;
mod watchdog;

pub use std::assert_matches;
pub use std::sync::Arc;
pub use std::sync::atomic::Ordering::SeqCst;
pub use std::sync::atomic::{AtomicBool, AtomicUsize};
pub use std::thread;
pub use std::time::{Duration, Instant};

pub use gate::Gate;
pub use pools::*;
pub use probes::*;
pub use sleeps::*;
pub use watchdog::{eventually, patience, stays, watch};

/// For time limits that are meant to run out.
pub const MOMENT: Duration = Duration::from_millis(15);
/// For time limits that are meant not to.
pub const HOUR: Duration = Duration::from_hours(1);
