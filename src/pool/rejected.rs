//! The error that hands a task back.

use std::error::Error;
use std::hash::{Hash, Hasher};
use std::{fmt, io};

use super::Statistics;
use crate::sync::Exclusive;
use crate::task::Task;

/// Why a task was not accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RejectReason {
    /// The queue is full and the pool is at its maximum size.
    Saturated,
    /// The pool has been shut down.
    ShutDown,
    /// The submitter was interrupted while it waited for room.
    Interrupted,
    /// The task needed a new thread and none could be started. The cause is the error's `source()`.
    SpawnFailed,
}

/// A task that was not accepted, and why. The pool will never run it.
///
/// ```
/// use surepool::{RejectReason, executors};
///
/// let pool = executors::single();
/// pool.shutdown();
/// let rejected = pool.execute(|| println!("too late")).unwrap_err();
/// assert_eq!(rejected.reason(), RejectReason::ShutDown);
/// rejected.into_task().run();
/// ```
#[doc(alias = "RejectedExecutionException")]
pub struct Rejected(Box<Details>);

struct Details {
    task: Exclusive<Task>,
    reason: RejectReason,
    cause: Option<io::Error>,
    pool: Option<Statistics>,
}

/// The counters that go with a rejection.
#[derive(Debug)]
pub(super) struct Figures(pub(super) Statistics);

impl Hash for Figures {
    /// The pool never reads them, and they differ with nearly every schedule. So no model may rest on them.
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Rejected {
    /// A rejection by an [`Executor`](crate::Executor) of your own.
    pub fn new(task: Task, reason: RejectReason) -> Self {
        Self(Box::new(Details {
            task: Exclusive::new(task),
            reason,
            cause: None,
            pool: None,
        }))
    }

    pub(super) fn by_pool(mut self, pool: Statistics, cause: Option<io::Error>) -> Self {
        (self.0.pool, self.0.cause) = (Some(pool), cause);
        self
    }

    /// Why the task was not accepted.
    pub fn reason(&self) -> RejectReason {
        self.0.reason
    }

    /// The pool's state just after it refused the task.
    pub fn statistics(&self) -> Option<&Statistics> {
        self.0.pool.as_ref()
    }

    /// The task, to run or to submit again.
    pub fn into_task(self) -> Task {
        self.0.task.into_inner()
    }
}

impl fmt::Display for RejectReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Saturated => "the pool is saturated, with its queue full and no room for another thread",
            Self::ShutDown => "the pool is shut down",
            Self::Interrupted => "the wait for room was interrupted",
            Self::SpawnFailed => "no thread could be spawned",
        })
    }
}

impl fmt::Display for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "task rejected: {}", self.reason())?;
        self.statistics().map_or(Ok(()), |pool| write!(f, " [{pool}]"))
    }
}

impl fmt::Debug for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rejected")
            .field("reason", &self.0.reason)
            .field("cause", &self.0.cause)
            .field("pool", &self.0.pool)
            .finish_non_exhaustive()
    }
}

impl Error for Rejected {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(self.0.cause.as_ref()?)
    }
}

static_assertions::assert_impl_all!(Rejected: Error, Send, Sync);
static_assertions::assert_eq_size!(Result<(), Rejected>, usize);
