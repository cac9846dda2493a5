//! Why a handle has no value to give.

use std::any::Any;
use std::error::Error;
use std::fmt;

use crate::interrupt::Interrupted;
use crate::sync::Exclusive;
use crate::unwind::{self, Payload};

/// The task was cancelled or panicked, or the wait for it was interrupted.
///
/// A clone has the panic's message but not its payload.
#[doc(alias("ExecutionException", "CancellationException"))]
pub struct TaskError(Kind);

enum Kind {
    Cancelled,
    Interrupted,
    Panicked(Box<Panic>),
}

struct Panic {
    message: Option<String>,
    payload: Exclusive<Payload>,
}

impl TaskError {
    pub(crate) fn cancelled() -> Self {
        Self(Kind::Cancelled)
    }

    pub(crate) fn panicked(payload: Payload) -> Self {
        Self(Kind::Panicked(Box::new(Panic {
            message: unwind::message(&payload).map(str::to_owned),
            payload: Exclusive::new(payload),
        })))
    }

    /// Whether the task was cancelled, or dropped without being run.
    pub fn is_cancelled(&self) -> bool {
        matches!(self.0, Kind::Cancelled)
    }

    /// Whether the task panicked.
    pub fn is_panic(&self) -> bool {
        matches!(self.0, Kind::Panicked(_))
    }

    /// Whether the waiting thread was interrupted. The task itself goes on.
    pub fn is_interrupted(&self) -> bool {
        matches!(self.0, Kind::Interrupted)
    }

    /// The panic's text, if the task panicked with one.
    pub fn panic_message(&self) -> Option<&str> {
        match &self.0 {
            Kind::Panicked(panic) => panic.message.as_deref(),
            _ => None,
        }
    }

    /// The panic's payload, for [`std::panic::resume_unwind`] or a downcast.
    ///
    /// # Errors
    /// This same error, if it is not a panic.
    pub fn try_into_panic(self) -> Result<Box<dyn Any + Send>, Self> {
        match self.0 {
            Kind::Panicked(panic) => Ok(panic.payload.into_inner()),
            other => Err(Self(other)),
        }
    }

    /// The panic's payload.
    ///
    /// # Panics
    /// If this error is not a panic.
    #[track_caller]
    pub fn into_panic(self) -> Box<dyn Any + Send> {
        self.try_into_panic().expect("only a panic has a payload")
    }
}

impl Clone for TaskError {
    fn clone(&self) -> Self {
        match &self.0 {
            Kind::Cancelled => Self(Kind::Cancelled),
            Kind::Interrupted => Self(Kind::Interrupted),
            Kind::Panicked(panic) => Self::panicked(match &panic.message {
                Some(message) => Box::new(message.clone()),
                None => Box::new(()),
            }),
        }
    }
}

impl From<Interrupted> for TaskError {
    fn from(_: Interrupted) -> Self {
        Self(Kind::Interrupted)
    }
}

impl fmt::Display for TaskError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.0, self.panic_message()) {
            (Kind::Cancelled, _) => f.write_str("the task was cancelled"),
            (Kind::Interrupted, _) => f.write_str("the wait for the task was interrupted"),
            (Kind::Panicked(_), Some(message)) => write!(f, "the task panicked: {message}"),
            (Kind::Panicked(_), None) => f.write_str("the task panicked"),
        }
    }
}

impl fmt::Debug for TaskError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TaskError({self})")
    }
}

impl Error for TaskError {}
