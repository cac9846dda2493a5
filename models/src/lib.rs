//! Models that check surepool's own code, on loom or on shuttle. docs/models.md is the guide.
//!
//! [`search`] runs a scenario under every schedule (loom) or many random ones (shuttle). [`lab`] wraps a pool so that
//! each of those runs is checked against the guarantees. [`trace`] makes a run that fails readable. The
//! scenarios themselves are in `tests/models/`.

#[cfg(any(loom, shuttle))]
pub mod lab;
#[cfg(any(loom, shuttle))]
pub mod search;
#[cfg(any(loom, shuttle))]
pub mod trace;
