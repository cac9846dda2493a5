//! `invoke_all` and `invoke_any`.

use std::error::Error;
use std::fmt;
use std::time::Duration;

use super::{CompletionService, Executor};
use crate::interrupt::{self, Interrupted};
use crate::pool::{PoolHandle, RejectReason, Rejected};
use crate::sync::Instant;
use crate::task::{Submission, Task, TaskError, TaskHandle};

/// Why a call that runs many tasks has no result.
#[derive(Debug)]
#[non_exhaustive]
pub enum InvokeError {
    /// A task was rejected.
    Rejected(Rejected),
    /// The calling thread was interrupted.
    Interrupted,
    /// A task panicked or was cancelled. For `invoke_any` all did, and this is the last.
    Failed(TaskError),
    /// No task of `invoke_any_timeout` gave a value in time.
    TimedOut,
    /// `invoke_any` was given no task.
    NoTasks,
}

impl PoolHandle {
    /// Runs all the tasks, waits for them, and gives their handles in the same order. A panic does not stop the rest.
    ///
    /// ```
    /// let pool = surepool::executors::fixed(2)?;
    /// let squares = pool.invoke_all((1..=3).map(|n| move || n * n))?;
    /// let squares: Result<Vec<_>, _> = squares.into_iter().map(|done| done.join()).collect();
    /// assert_eq!(squares?, [1, 4, 9]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If a task is rejected or this thread is interrupted. The tasks submitted are then cancelled and interrupted.
    #[doc(alias = "invokeAll")]
    pub fn invoke_all<T: Send + 'static>(
        &self,
        tasks: impl IntoIterator<Item: FnOnce() -> T + Send + 'static>,
    ) -> Result<Vec<TaskHandle<T>>, InvokeError> {
        Executor::invoke_all(self, tasks)
    }

    /// Like [`invoke_all`](Self::invoke_all). Tasks not done after `timeout` are cancelled and interrupted.
    ///
    /// # Errors
    /// As [`invoke_all`](Self::invoke_all).
    pub fn invoke_all_timeout<T: Send + 'static>(
        &self,
        tasks: impl IntoIterator<Item: FnOnce() -> T + Send + 'static>,
        timeout: Duration,
    ) -> Result<Vec<TaskHandle<T>>, InvokeError> {
        Executor::invoke_all_timeout(self, tasks, timeout)
    }

    /// Gives the value of the first task to return, and cancels and interrupts the others. Tasks are submitted one by
    /// one until there is a value, so later ones may never be.
    ///
    /// # Errors
    /// If there is no task, all panic or are cancelled, one is rejected, or this thread is interrupted.
    #[doc(alias = "invokeAny")]
    pub fn invoke_any<T: Send + 'static>(
        &self,
        tasks: impl IntoIterator<Item: FnOnce() -> T + Send + 'static>,
    ) -> Result<T, InvokeError> {
        Executor::invoke_any(self, tasks)
    }

    /// Like [`invoke_any`](Self::invoke_any), giving up after `timeout`.
    ///
    /// # Errors
    /// As [`invoke_any`](Self::invoke_any), or [`InvokeError::TimedOut`].
    pub fn invoke_any_timeout<T: Send + 'static>(
        &self,
        tasks: impl IntoIterator<Item: FnOnce() -> T + Send + 'static>,
        timeout: Duration,
    ) -> Result<T, InvokeError> {
        Executor::invoke_any_timeout(self, tasks, timeout)
    }
}

/// Cancels and interrupts its tasks when dropped, so that no way out of a call leaves them running.
struct CancelOnDrop<'a, T: Send>(&'a mut Vec<TaskHandle<T>>);

impl<T: Send> Drop for CancelOnDrop<'_, T> {
    fn drop(&mut self) {
        cancel_all(self.0.iter());
    }
}

/// Last first, or a worker set free by one interrupt could start the next task before that is cancelled.
pub(super) fn cancel_all<'a, T: Send + 'a>(handles: impl DoubleEndedIterator<Item = &'a TaskHandle<T>>) {
    for handle in handles.rev().filter(|handle| !handle.is_done()) {
        handle.cancel(true);
    }
}

pub(super) fn invoke_all<T: Send + 'static>(
    executor: &impl Executor,
    tasks: impl IntoIterator<Item: FnOnce() -> T + Send + 'static>,
    timeout: Duration,
) -> Result<Vec<TaskHandle<T>>, InvokeError> {
    let deadline = Instant::after(timeout);
    let mut handles = Vec::new();
    let submitted = CancelOnDrop(&mut handles);
    for task in tasks {
        let (task, handle) = Task::with_handle(task);
        submitted.0.push(handle);
        if (submitted.0.len() == 1 && !timeout.is_zero()) || !deadline.has_passed() {
            timed_out_or(deadline, || executor.execute_task(task))?;
        }
    }
    for handle in submitted.0.iter() {
        if !handle.wait_until(deadline)? {
            break;
        }
    }
    drop(submitted);
    Ok(handles)
}

pub(super) fn invoke_any<T: Send + 'static>(
    executor: &impl Executor,
    tasks: impl IntoIterator<Item: FnOnce() -> T + Send + 'static>,
    deadline: Instant,
) -> Result<T, InvokeError> {
    let mut tasks = tasks.into_iter().peekable();
    let mut error = InvokeError::NoTasks;
    let mut race = CompletionService::new(executor).cancelling_on_drop();
    while tasks.peek().is_some() || !race.is_empty() {
        let finished = match tasks.next() {
            Some(task) => {
                let timed_out = timed_out_or(deadline, || race.submit(task).map(drop))?;
                match race.poll() {
                    // Checked between submissions too, so that no number of tasks can overrun the limit (D13).
                    None if timed_out || deadline.has_passed() => None,
                    None => continue,
                    finished => finished,
                }
            }
            None => race.take_by(deadline)?,
        };
        match finished.ok_or_else(out_of_time)?.join() {
            Ok(value) => return Ok(value),
            Err(_) if tasks.peek().is_some() && deadline.has_passed() => return Err(out_of_time()),
            Err(failure) => error = InvokeError::Failed(failure),
        }
    }
    Err(error)
}

/// An interrupt comes before the time limit, as in every wait.
fn out_of_time() -> InvokeError {
    match interrupt::interrupted() {
        true => InvokeError::Interrupted,
        false => InvokeError::TimedOut,
    }
}

/// Submits a task. True if that failed because the time ran out while it waited for room.
fn timed_out_or(deadline: Instant, submit: impl FnOnce() -> Result<(), Rejected>) -> Result<bool, Rejected> {
    match Submission::By(deadline).during(submit) {
        Err(rejected) if rejected.reason() == RejectReason::Saturated && deadline.has_passed() => Ok(true),
        other => other.map(|()| false),
    }
}

impl From<Rejected> for InvokeError {
    fn from(rejected: Rejected) -> Self {
        Self::Rejected(rejected)
    }
}

impl From<Interrupted> for InvokeError {
    fn from(_: Interrupted) -> Self {
        Self::Interrupted
    }
}

impl fmt::Display for InvokeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rejected(rejected) => rejected.fmt(f),
            Self::Interrupted => Interrupted.fmt(f),
            Self::Failed(failure) => failure.fmt(f),
            Self::TimedOut => f.write_str("no task gave a value within the time limit"),
            Self::NoTasks => f.write_str("invoke_any needs at least one task, and was given none"),
        }
    }
}

impl Error for InvokeError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match self {
            Self::Rejected(rejected) => rejected.source(),
            _ => None,
        }
    }
}
