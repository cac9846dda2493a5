// rustdoc is not given RUSTFLAGS, so under a checker the examples would run on that back end outside any model.
// This comes first so that it covers the example below too.
#![cfg(not(all(doctest, any(feature = "loom", feature = "shuttle"))))]
//! The JDK's `ThreadPoolExecutor` and its family, model-checked on loom and shuttle.
//!
//! ```
//! use surepool::executors;
//!
//! let pool = executors::fixed(4)?;
//! let answer = pool.submit(|| 6 * 7)?;
//! assert_eq!(answer.join()?, 42);
//! pool.close();
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | to | see |
//! |---|---|
//! | get a pool | [`executors`], [`Builder`] |
//! | run tasks, tune the pool, shut it down | [`PoolHandle`], whose calls [`ThreadPoolExecutor`] has too |
//! | wait for, await or cancel a task | [`TaskHandle`], [`CompletionService`] |
//! | choose what overload does | [`Queue`], [`Growth`], [`RejectionPolicy`] |
//! | run tasks later or periodically | [`ScheduledThreadPoolExecutor`] |
//! | stop a long task | [`interrupt`] |
//! | accept any executor | [`Executor`], [`ExecutorService`] |
//!
//! The algorithm is by Doug Lea and the JSR 166 expert group.

#![warn(missing_docs)]
#![cfg_attr(not(test), warn(clippy::disallowed_methods, clippy::disallowed_types))]

pub mod executors;
pub mod interrupt;
mod invoke;
mod pool;
mod queue;
mod scheduled;
mod sync;
mod task;
mod unwind;
mod wait;

pub use interrupt::Interrupted;
pub use invoke::{CompletionService, DirectExecutor, Executor, ExecutorService, InvokeError, Map};
pub use pool::{
    Builder, ConfigError, CustomPolicy, Growth, PoolHandle, RejectReason, Rejected, RejectionPolicy, RunState,
    Statistics, ThreadPoolExecutor, WorkerThread,
};
pub use queue::Queue;
pub use scheduled::{
    MissedTicks, ScheduleError, ScheduledHandle, ScheduledThreadPoolExecutor, SchedulerBuilder, SchedulerHandle,
};
pub use sync::JoinHandle;
pub use task::{CancelHandle, SharedHandle, Task, TaskError, TaskHandle, TaskState};

/// For this project's own models and tests. It can change in any release.
#[doc(hidden)]
pub mod internals {
    pub use crate::pool::ctl::{MAX_WORKERS, Snapshot};
    pub use crate::pool::limits::Limits;
    pub use crate::pool::with_unjoined_threads;
    pub use crate::queue::{Take, Taker, WorkQueue};
    pub use crate::sync::*;
    pub use crate::task::{TaskId, Ticket};
    pub use crate::wait::{Parker, Wake};
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeExamples;
