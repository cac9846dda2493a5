//! The caller's end of a submitted task.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use super::cell::{Cell, Status};
use super::{SharedHandle, Task, TaskError};
use crate::interrupt::Interrupted;
use crate::sync::Instant;

/// The result of a task, to be joined or awaited. Dropping the handle leaves the task running.
///
/// A handle always resolves: if its task is dropped unrun, by a policy or in any other way, it is cancelled.
///
/// ```
/// let pool = surepool::executors::fixed(2)?;
/// let sum = pool.submit(|| (1..=100).sum::<u32>())?;
/// let doomed = pool.submit(|| panic!("no luck"))?;
/// assert_eq!(sum.join()?, 5050);
/// assert!(doomed.join().unwrap_err().is_panic());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("Future", "FutureTask"))]
pub struct TaskHandle<T> {
    cell: Arc<Cell<T>>,
    /// The pool that queued the task and the task's rank and sequence number there, which spares `remove` a search.
    pub(crate) queued_at: Option<(std::num::NonZeroU64, u64, u64)>,
}

impl<T> TaskHandle<T> {
    pub(super) fn new(cell: Arc<Cell<T>>) -> Self {
        Self { cell, queued_at: None }
    }

    /// Waits for the task and gives its value.
    ///
    /// # Errors
    /// If the task panicked or was cancelled, or if this thread is interrupted first.
    #[doc(alias = "get")]
    pub fn join(self) -> Result<T, TaskError> {
        self.wait()?;
        self.collect()
    }

    /// Waits until the task is done, keeping the handle.
    ///
    /// # Errors
    /// If this thread is interrupted first.
    pub fn wait(&self) -> Result<(), Interrupted> {
        self.cell.wait(Instant::NEVER).map(drop)
    }

    /// Waits at most `timeout`, and says whether the task is done. Running out of time does not cancel it.
    ///
    /// # Errors
    /// If the task is not done and this thread is interrupted, even with a zero timeout.
    pub fn wait_timeout(&self, timeout: Duration) -> Result<bool, Interrupted> {
        self.wait_until(Instant::after(timeout))
    }

    pub(crate) fn wait_until(&self, deadline: Instant) -> Result<bool, Interrupted> {
        self.cell.wait(deadline)
    }

    pub(super) fn collect(&self) -> Result<T, TaskError> {
        self.cell.collect()
    }

    pub(crate) fn belongs_to(&self, task: &Task) -> bool {
        task.status()
            .is_some_and(|status| std::ptr::addr_eq(status, &*self.cell))
    }
}

impl<T: Send> TaskHandle<T> {
    /// Cancels the task, unless it is done or cancelled already, and says whether this call did.
    ///
    /// A task that has not started never will. One that has runs on, interrupted if `may_interrupt`, and its result is
    /// dropped. Either way the handle is done at once.
    pub fn cancel(&self, may_interrupt: bool) -> bool {
        Status::cancel(&*self.cell, may_interrupt)
    }

    /// Whether the task has returned, panicked or been cancelled.
    #[doc(alias = "isDone")]
    pub fn is_done(&self) -> bool {
        self.cell.is_done()
    }

    /// Whether the task was cancelled before it could finish.
    #[doc(alias = "isCancelled")]
    pub fn is_cancelled(&self) -> bool {
        self.cell.is_cancelled()
    }

    /// A way to cancel the task from elsewhere, also while this handle is being joined.
    pub fn cancel_handle(&self) -> CancelHandle
    where
        T: 'static,
    {
        CancelHandle(self.cell.clone())
    }

    /// Turns this into a handle that any number of threads can join.
    pub fn share(self) -> SharedHandle<T> {
        SharedHandle::new(self)
    }
}

/// Awaiting needs no particular runtime, and blocks no thread.
impl<T> Future for TaskHandle<T> {
    type Output = Result<T, TaskError>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        match self.cell.resolved_or_wake(context.waker()) {
            true => Poll::Ready(self.collect()),
            false => Poll::Pending,
        }
    }
}

impl<T: Send> fmt::Debug for TaskHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        describe("TaskHandle", &*self.cell, f)
    }
}

/// Cancels a task without owning its result. See [`TaskHandle::cancel_handle`].
#[derive(Clone)]
pub struct CancelHandle(pub(super) Arc<dyn Status>);

impl CancelHandle {
    /// See [`TaskHandle::cancel`].
    pub fn cancel(&self, may_interrupt: bool) -> bool {
        self.0.cancel(may_interrupt)
    }

    /// See [`TaskHandle::is_done`].
    pub fn is_done(&self) -> bool {
        self.0.is_done()
    }

    /// See [`TaskHandle::is_cancelled`].
    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }
}

impl fmt::Debug for CancelHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        describe("CancelHandle", &*self.0, f)
    }
}

fn describe(name: &str, status: &dyn Status, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    f.debug_struct(name)
        .field("done", &status.is_done())
        .field("cancelled", &status.is_cancelled())
        .finish()
}

static_assertions::assert_impl_all!(TaskHandle<std::cell::Cell<u8>>: Future, Unpin, Send, Sync);
