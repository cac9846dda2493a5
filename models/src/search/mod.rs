//! Runs a scenario under many schedules.
//!
//! The checker owns the threads and picks which one takes each step. The `machine` holds the shared words, knows which
//! threads can move, and on loom cuts off a run that reaches a state which another run has reached.

mod cross_check;
#[cfg_attr(loom, path = "on_loom.rs")]
#[cfg_attr(not(loom), path = "on_shuttle.rs")]
mod engine;
mod event;
mod hash;
mod history;
mod isolate;
mod machine;
mod memory;
mod model;
mod operations;
mod outcome;
mod plan;
mod replay;
mod run;
mod scenario;
mod schedule;
mod settings;
mod trail;

pub(crate) use event::Remark;
pub use event::{Event, ThreadName, What};
pub use hash::digest;
pub use model::{Model, model, say};
pub use outcome::{Failure, Progress, Report, Stop};
pub use plan::{Plan, Reductions, Strategy};
pub use replay::{BadSchedule, Schedule, Turn};
pub use run::Scenario;
pub use scenario::{
    Latch, advance_clock, begin_exploring, end_exploring, fail, learn, live_threads, name_tasks, name_thread, note,
    peek_clock, quiesce, reached, set_ghost_state, spawn, this_thread, watch,
};
