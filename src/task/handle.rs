//! The caller's end of a submitted task.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use super::employer::{Awaited, Whereabouts};
use super::status::{Outcome, await_done};
use super::{Receipt, SharedHandle, Status, TaskError, TaskState};
use crate::interrupt::Interrupted;
use crate::sync::Instant;
use crate::unwind;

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
    cell: Arc<dyn Outcome<T>>,
    has_left_waker: bool,
}

impl<T> TaskHandle<T> {
    pub(super) fn new(cell: Arc<dyn Outcome<T>>) -> Self {
        let has_left_waker = false;
        Self { cell, has_left_waker }
    }

    /// Waits for the task and gives its value.
    ///
    /// It returns just before the task's worker is free and has counted the task. So a pool with a synchronous queue may
    /// still refuse the next task, and the counters may lag; [`await_idle`](crate::PoolHandle::await_idle) waits for that.
    ///
    /// A task may join others of its own pool. If all the workers come to wait for one another, one whose task is still
    /// queued runs it here and now. That holds for every wait of this crate with no time limit, though not for `.await`.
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
        self.wait_until(Instant::NEVER).map(drop)
    }

    /// Waits at most `timeout`, and says whether the task is done. Running out of time does not cancel it.
    ///
    /// # Errors
    /// If the task is not done and this thread is interrupted, even with a zero timeout.
    pub fn wait_timeout(&self, timeout: Duration) -> Result<bool, Interrupted> {
        self.wait_until(Instant::after(timeout))
    }

    pub(crate) fn wait_until(&self, deadline: Instant) -> Result<bool, Interrupted> {
        await_done(&self.cell, deadline)
    }

    pub(super) fn collect(&self) -> Result<T, TaskError> {
        self.cell.collect()
    }

    pub(crate) fn receipt(&self) -> Option<Receipt> {
        self.cell.receipt()
    }
}

impl<T: Send> TaskHandle<T> {
    /// Cancels the task, unless it is done or cancelled already, and says whether this call did.
    ///
    /// A task that has not started never will: this call drops its closure, and its place in the queue goes to the first
    /// submitter that needs it. One that has started runs on, interrupted if `may_interrupt`, and its result is dropped.
    /// Either way the handle is done at once.
    pub fn cancel(&self, may_interrupt: bool) -> bool {
        self.cell.cancel(may_interrupt)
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

    /// Whether the task is done, and how it ended.
    pub fn state(&self) -> TaskState {
        self.cell.state()
    }

    /// A way to cancel the task from elsewhere, also while this handle is being joined.
    pub fn cancel_handle(&self) -> CancelHandle
    where
        T: 'static,
    {
        CancelHandle(self.cell.clone().into_status())
    }

    /// Turns this into a handle that any number of threads can join.
    pub fn share(self) -> SharedHandle<T> {
        SharedHandle::new(self)
    }
}

/// Awaiting needs no particular runtime, and blocks no thread.
impl<T> Future for TaskHandle<T> {
    type Output = Result<T, TaskError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.has_left_waker = !self.cell.is_done() && !self.cell.set_waker(Some(context.waker().clone()));
        match self.has_left_waker {
            true => Poll::Pending,
            false => Poll::Ready(self.collect()),
        }
    }
}

impl<T> Drop for TaskHandle<T> {
    #[inline]
    fn drop(&mut self) {
        // The task may be hours off, and a waker keeps its whole future alive.
        if self.has_left_waker {
            unwind::contain(|| _ = self.cell.set_waker(None));
        }
    }
}

impl<T: Send> fmt::Debug for TaskHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        describe("TaskHandle", &*self.cell, f)
    }
}

/// Cancels a task without owning its result. See [`TaskHandle::cancel_handle`].
///
/// Two are equal if they are for the same task, so one can be the key under which to keep what a task was for.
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

    /// See [`TaskHandle::state`].
    pub fn state(&self) -> TaskState {
        self.0.state()
    }

    pub(crate) fn whereabouts(&self) -> Whereabouts {
        Awaited::whereabouts(&*self.0)
    }

    fn address(&self) -> *const () {
        Arc::as_ptr(&self.0).cast()
    }
}

impl PartialEq for CancelHandle {
    fn eq(&self, other: &Self) -> bool {
        self.address() == other.address()
    }
}

impl Eq for CancelHandle {}

impl Hash for CancelHandle {
    /// For users' maps. An address differs from run to run, so the checkers are never given one.
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.address().hash(hasher);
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
        .field("state", &status.state())
        .finish()
}

static_assertions::assert_impl_all!(TaskHandle<std::cell::Cell<u8>>: Future, Unpin, Send, Sync);
