//! Where tasks wait for a worker.
//!
//! [`WorkQueue`] does the locking, waiting and waking, once for every kind of queue. The orderings, `fifo` and
//! `ranked`, are plain sequential code.

mod backlog;
mod fifo;
mod idle_workers;
mod ranked;
mod spent_boxes;
mod work_queue;

use std::fmt;
use std::sync::Arc;

pub(crate) use work_queue::{OutOfTurn, Vacancy};
pub use work_queue::{Take, Taker, WorkQueue};

use crate::task::Task;
use ranked::Key;

/// The kind of queue that a pool keeps its waiting tasks in.
#[derive(Clone, Debug)]
#[doc(alias = "BlockingQueue")]
pub struct Queue {
    pub(crate) kind: Kind,
    pub(crate) capacity: usize,
}

#[derive(Clone)]
pub(crate) enum Kind {
    Fifo,
    Synchronous,
    Priority,
    Delay,
    Custom(Arc<KeyFunction>),
}

type KeyFunction = dyn Fn(&Task) -> Arc<dyn Key> + Send + Sync;

impl Queue {
    /// First in, first out, with no limit. It is never full, so by default the pool stays at its core size.
    #[doc(alias = "LinkedBlockingQueue")]
    pub fn unbounded() -> Self {
        Self::of(Kind::Fifo)
    }

    /// First in, first out, holding at most `capacity` tasks. Memory is taken only as tasks arrive.
    ///
    /// A capacity of 0 makes [`build`](crate::Builder::build) fail: use [`Queue::synchronous`].
    #[doc(alias = "ArrayBlockingQueue")]
    pub fn bounded(capacity: usize) -> Self {
        Self::unbounded().with_capacity(capacity)
    }

    /// Holds nothing: a task is accepted only if an idle worker can take it over.
    #[doc(alias = "SynchronousQueue")]
    pub fn synchronous() -> Self {
        Self::of(Kind::Synchronous).with_capacity(0)
    }

    /// Highest [priority](Task::with_priority) first, and first in, first out among equals.
    #[doc(alias = "PriorityBlockingQueue")]
    pub fn priority() -> Self {
        Self::of(Kind::Priority)
    }

    /// Smallest key first, and first in, first out among equals.
    ///
    /// `key_of` runs on the submitting thread with no lock held. The key's `Ord` runs under the queue's lock, so it
    /// must not call the pool. A panic in either reaches the submitter, whose task is dropped.
    ///
    /// ```
    /// use surepool::{Queue, Task, ThreadPoolExecutor};
    ///
    /// struct Bytes(u64);
    /// let smallest_first = Queue::custom(|task| task.tag::<Bytes>().map(|bytes| bytes.0));
    /// let pool = ThreadPoolExecutor::builder().queue(smallest_first).build()?;
    /// pool.execute_task(Task::new(|| println!("uploading")).with_tag(Bytes(512)))?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias = "Comparator")]
    pub fn custom<K: Ord + Send + Sync + 'static>(key_of: impl Fn(&Task) -> K + Send + Sync + 'static) -> Self {
        Self::of(Kind::Custom(Arc::new(move |task| Arc::new(key_of(task)))))
    }

    /// Puts a limit on a priority or custom queue, which otherwise has none.
    #[must_use]
    pub fn with_capacity(self, capacity: usize) -> Self {
        Self { capacity, ..self }
    }

    pub(crate) fn of(kind: Kind) -> Self {
        let capacity = usize::MAX;
        Self { kind, capacity }
    }
}

impl Default for Queue {
    fn default() -> Self {
        Self::unbounded()
    }
}

impl fmt::Debug for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Fifo => "Fifo",
            Self::Synchronous => "Synchronous",
            Self::Priority => "Priority",
            Self::Delay => "Delay",
            Self::Custom(_) => "Custom",
        })
    }
}
