//! Traits for code that should work with any executor.

use std::sync::Arc;
use std::time::Duration;

use super::{InvokeError, Map, batch};
use crate::interrupt::Interrupted;
use crate::pool::{PoolHandle, Rejected, ThreadPoolExecutor};
use crate::sync::Instant;
use crate::task::{Task, TaskHandle};

/// Something that runs tasks: either pool, or in tests a [`DirectExecutor`].
///
/// Only [`execute_task`](Self::execute_task) has to be implemented. An executor that passes the task on to a pool then
/// behaves as that pool does in every call, time limits included. One that wraps the task in a closure of its own hides
/// its handle from the pool, which then cannot remove the task, free its place or run it for a waiting worker.
///
/// The trait can be used as `dyn Executor`, whose
/// generic calls are on `&dyn Executor`, `Box<dyn Executor>` and `Arc<dyn Executor>`.
///
/// ```
/// use surepool::{DirectExecutor, Executor, executors};
///
/// fn double(executor: &impl Executor, n: u32) -> u32 {
///     executor.submit(move || 2 * n).unwrap().join().unwrap()
/// }
/// assert_eq!(double(&executors::cached(), 4), 8);
/// assert_eq!(double(&DirectExecutor, 4), 8);
/// ```
pub trait Executor {
    /// See [`PoolHandle::execute_task`].
    ///
    /// # Errors
    /// If the task is not accepted.
    fn execute_task(&self, task: Task) -> Result<(), Rejected>;

    /// See [`PoolHandle::execute`].
    ///
    /// # Errors
    /// If the task is not accepted.
    #[inline]
    fn execute(&self, task: impl FnOnce() + Send + 'static) -> Result<(), Rejected>
    where
        Self: Sized,
    {
        self.execute_task(Task::new(task))
    }

    /// See [`PoolHandle::submit`].
    ///
    /// # Errors
    /// If the task is not accepted.
    #[inline]
    fn submit<T: Send + 'static>(&self, task: impl FnOnce() -> T + Send + 'static) -> Result<TaskHandle<T>, Rejected>
    where
        Self: Sized,
    {
        let (task, handle) = Task::with_handle(task);
        self.execute_task(task).map(|()| handle)
    }

    /// See [`PoolHandle::invoke_all`].
    ///
    /// # Errors
    /// If a task is rejected or this thread is interrupted.
    fn invoke_all<T: Send + 'static>(
        &self,
        tasks: impl IntoIterator<Item: FnOnce() -> T + Send + 'static>,
    ) -> Result<Vec<TaskHandle<T>>, InvokeError>
    where
        Self: Sized,
    {
        self.invoke_all_timeout(tasks, Duration::MAX)
    }

    /// See [`PoolHandle::invoke_all_timeout`].
    ///
    /// # Errors
    /// If a task is rejected or this thread is interrupted.
    fn invoke_all_timeout<T: Send + 'static>(
        &self,
        tasks: impl IntoIterator<Item: FnOnce() -> T + Send + 'static>,
        timeout: Duration,
    ) -> Result<Vec<TaskHandle<T>>, InvokeError>
    where
        Self: Sized,
    {
        batch::invoke_all(self, tasks, timeout)
    }

    /// See [`PoolHandle::invoke_any`].
    ///
    /// # Errors
    /// If no task gives a value.
    fn invoke_any<T: Send + 'static>(
        &self,
        tasks: impl IntoIterator<Item: FnOnce() -> T + Send + 'static>,
    ) -> Result<T, InvokeError>
    where
        Self: Sized,
    {
        self.invoke_any_timeout(tasks, Duration::MAX)
    }

    /// See [`PoolHandle::invoke_any_timeout`].
    ///
    /// # Errors
    /// If no task gives a value in time.
    fn invoke_any_timeout<T: Send + 'static>(
        &self,
        tasks: impl IntoIterator<Item: FnOnce() -> T + Send + 'static>,
        timeout: Duration,
    ) -> Result<T, InvokeError>
    where
        Self: Sized,
    {
        batch::invoke_any(self, tasks, Instant::after(timeout))
    }

    /// See [`PoolHandle::map`].
    fn map<I, F, T>(&self, inputs: I, window: usize, function: F) -> Map<&Self, I::IntoIter, F, T>
    where
        Self: Sized,
        I: IntoIterator<Item: Send + 'static>,
        F: Fn(I::Item) -> T + Send + Sync + 'static,
        T: Send + 'static,
    {
        Map::new(self, inputs.into_iter(), window, function)
    }
}

/// An executor that can be shut down.
pub trait ExecutorService: Executor {
    /// See [`PoolHandle::shutdown`].
    fn shutdown(&self);

    /// See [`PoolHandle::shutdown_now`].
    fn shutdown_now(&self) -> Vec<Task>;

    /// See [`PoolHandle::await_termination`].
    ///
    /// # Errors
    /// If this thread is interrupted while it has to wait.
    fn await_termination(&self, timeout: Duration) -> Result<bool, Interrupted>;

    /// See [`PoolHandle::is_shutdown`].
    fn is_shutdown(&self) -> bool;

    /// See [`PoolHandle::is_terminated`].
    fn is_terminated(&self) -> bool;
}

/// Implements both traits for a type by way of `$target`, which has the same calls.
macro_rules! forward_executor {
    ($type:ty => $target:ty $(, for any $inner:ident)?) => {
        impl$(<$inner: $crate::Executor + ?Sized>)? $crate::Executor for $type {
            #[inline]
            fn execute_task(&self, task: $crate::Task) -> Result<(), $crate::Rejected> {
                <$target>::execute_task(self, task)
            }
        }

        impl$(<$inner: $crate::ExecutorService + ?Sized>)? $crate::ExecutorService for $type {
            fn shutdown(&self) {
                <$target>::shutdown(self);
            }

            fn shutdown_now(&self) -> Vec<$crate::Task> {
                <$target>::shutdown_now(self)
            }

            fn await_termination(&self, timeout: std::time::Duration) -> Result<bool, $crate::Interrupted> {
                <$target>::await_termination(self, timeout)
            }

            fn is_shutdown(&self) -> bool {
                <$target>::is_shutdown(self)
            }

            fn is_terminated(&self) -> bool {
                <$target>::is_terminated(self)
            }
        }
    };
}
pub(crate) use forward_executor;

forward_executor!(PoolHandle => PoolHandle);
forward_executor!(ThreadPoolExecutor => PoolHandle);
forward_executor!(&E => E, for any E);
forward_executor!(Box<E> => E, for any E);
forward_executor!(Arc<E> => E, for any E);

/// Runs each task at once on the calling thread, as [`Task::run`] does. Meant for tests.
#[derive(Clone, Copy, Debug, Default)]
pub struct DirectExecutor;

impl Executor for DirectExecutor {
    fn execute_task(&self, task: Task) -> Result<(), Rejected> {
        task.run();
        Ok(())
    }
}
