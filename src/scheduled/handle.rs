//! The caller's end of a scheduled task.

use std::fmt;
use std::ops::Deref;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use super::timer::Series;
use crate::sync::Instant;
use crate::task::{SharedHandle, TaskError, TaskHandle};

/// A [`TaskHandle`] that also knows when its task is due. Cancelling takes the task out of the queue at once.
#[doc(alias = "ScheduledFuture")]
pub struct ScheduledHandle<T> {
    pub(super) handle: TaskHandle<T>,
    pub(super) due: Due,
}

pub(super) enum Due {
    Once(Instant),
    Repeatedly(Arc<Series>),
}

impl<T> ScheduledHandle<T> {
    /// See [`TaskHandle::join`].
    ///
    /// # Errors
    /// As [`TaskHandle::join`]. A periodic task always ends in one.
    pub fn join(self) -> Result<T, TaskError> {
        self.handle.join()
    }

    /// The time left until the task is next due: zero once it is.
    #[doc(alias = "getDelay")]
    pub fn delay(&self) -> Duration {
        match &self.due {
            Due::Once(due) => due.remaining(),
            Due::Repeatedly(series) => series.due().remaining(),
        }
    }

    /// Whether the task runs more than once.
    #[doc(alias = "isPeriodic")]
    pub fn is_periodic(&self) -> bool {
        matches!(self.due, Due::Repeatedly(_))
    }

    /// See [`TaskHandle::share`].
    pub fn share(self) -> SharedHandle<T>
    where
        T: Send,
    {
        self.handle.share()
    }
}

impl<T> Deref for ScheduledHandle<T> {
    type Target = TaskHandle<T>;

    fn deref(&self) -> &TaskHandle<T> {
        &self.handle
    }
}

impl<T> From<ScheduledHandle<T>> for TaskHandle<T> {
    fn from(scheduled: ScheduledHandle<T>) -> Self {
        scheduled.handle
    }
}

impl<T> Future for ScheduledHandle<T> {
    type Output = Result<T, TaskError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.handle).poll(context)
    }
}

impl<T: Send> fmt::Debug for ScheduledHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ScheduledHandle")
            .field("delay", &self.delay())
            .field("handle", &self.handle)
            .finish()
    }
}

static_assertions::assert_impl_all!(ScheduledHandle<std::cell::Cell<u8>>: Future, Unpin, Send, Sync);
