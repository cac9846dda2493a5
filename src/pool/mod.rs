//! The JDK's `ThreadPoolExecutor`, under its own names. docs/protocol.md explains why it is right.
//!
//! | file | the JDK's methods |
//! |---|---|
//! | `ctl` | the packed word |
//! | `execute` | `execute`, `addWorker` |
//! | `launch` | starting a thread, `addWorkerFailed` |
//! | `worker` | `runWorker`, `getTask`, `processWorkerExit` |
//! | `terminate` | `shutdown`, `shutdownNow`, `tryTerminate`, `interruptIdleWorkers`, `awaitTermination`, `close` |
//! | `rejection` | `reject` and the policies |
//! | `removal` | `remove`, `purge` |
//! | `tuning`, `statistics` | the setters and getters |
//!
//! `stalls`, `watch`, `idle` and `threads` have no counterpart there.
//!
//! Locks nest only in this order: the stalls, a wait list, the main lock, the queue's front, the queue's back, a handle.
//! No user code runs under any of them, except the `Ord` of a custom ordering's key.

mod builder;
mod config_error;
pub(crate) mod ctl;
mod execute;
mod idle;
mod launch;
pub(crate) mod limits;
mod owner;
mod registry;
mod rejected;
mod rejection;
mod removal;
mod stalls;
mod statistics;
mod terminate;
mod threads;
mod tuning;
mod watch;
mod worker;

use std::fmt::Display;
use std::num::NonZeroU64;
use std::sync::Arc;

use crossbeam_utils::CachePadded;

pub use builder::{Builder, Growth, with_unjoined_threads};
pub use config_error::ConfigError;
pub use ctl::RunState;
pub(crate) use execute::Terms;
pub use launch::WorkerThread;
pub use owner::ThreadPoolExecutor;
pub use rejected::{RejectReason, Rejected};
pub use rejection::{CustomPolicy, RejectionPolicy};
pub use statistics::Statistics;

use crate::queue::WorkQueue;
use crate::sync::{self, Mutex, Opaque, Word};
use crate::wait::WaitList;
use builder::Settings;
use ctl::Ctl;
use limits::SharedLimits;
use registry::Registry;
use stalls::Stalls;

/// A reference to a pool, for tasks and other threads. It does not keep the pool open.
///
/// Every `&self` call of a [`ThreadPoolExecutor`] is defined here.
#[derive(Clone)]
pub struct PoolHandle(pub(crate) Arc<Pool>);

pub(crate) struct Pool {
    id: NonZeroU64,
    pub(crate) ctl: Ctl,
    /// Written under the main lock, so that setters see each other's values (D9).
    limits: SharedLimits,
    pub(crate) queue: WorkQueue,
    /// The JDK's main lock, with what it guards.
    main: CachePadded<Mutex<Registry>>,
    settings: Settings,
    policy: CachePadded<Mutex<Opaque<RejectionPolicy>>>,
    rejected: CachePadded<Word>,
    panicked: CachePadded<Word>,
    stalls: CachePadded<Stalls>,
    /// Non-zero once a worker has left a scheduler.
    has_shrunk: Word,
    /// How many workers are on their way out after a panic.
    dying: Word,

    /// Submitters held by the Block policy.
    room: CachePadded<WaitList>,
    /// Threads waiting to learn whether a worker starts.
    launches: WaitList,
    /// Workers that wait for `dying` to fall.
    deaths: WaitList,
    /// Callers of `await_idle`.
    idleness: WaitList,
    /// Callers of `await_termination` and `close`.
    termination: WaitList,
}

/// Which of a thread's tags holds the pool that it is, or has been, a worker of.
const WORKER_OF: usize = 0;
/// Which holds the pool whose factory or termination hook it is in.
const CALLED_BACK_BY: usize = 1;

impl Pool {
    /// Never undone: `close` joins the thread, so its thread-local destructors must not wait for the pool either.
    fn mark_this_thread_as_worker(&self) {
        sync::with_thread_tags(|tags| tags[WORKER_OF].set(self.id.get()));
    }

    /// Whether waiting for this pool to end would be waiting for the calling thread itself.
    fn is_served_by_this_thread(&self) -> bool {
        sync::with_thread_tags(|tags| tags.iter().any(|tag| tag.get() == self.id.get()))
    }

    fn thread_name(&self, suffix: impl Display) -> String {
        match &self.settings.thread_name_prefix {
            Some(prefix) => format!("{prefix}-{suffix}"),
            None => format!("surepool-{}-{suffix}", self.id),
        }
    }

    /// Runs a factory or hook, which must not unwind, as one of the pool's own threads.
    fn serve<R>(&self, callback: impl FnOnce() -> R) -> R {
        let swap_tag = |pool| sync::with_thread_tags(|tags| tags[CALLED_BACK_BY].replace(pool));
        let previous = swap_tag(self.id.get());
        let result = callback();
        swap_tag(previous);
        result
    }
}

static_assertions::assert_impl_all!(PoolHandle: Clone, Send, Sync);
