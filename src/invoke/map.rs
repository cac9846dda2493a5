//! An ordered, lazy, parallel map.

use std::collections::VecDeque;
use std::fmt;
use std::iter::Fuse;
use std::sync::Arc;

use super::batch::cancel_all;
use super::{Executor, InvokeError};
use crate::pool::{PoolHandle, Rejected};
use crate::task::TaskHandle;

impl PoolHandle {
    /// Applies `function` to each input on the pool, and yields the results in the order of the inputs.
    ///
    /// At most `window` inputs (and at least one) are taken ahead of the results consumed, so the input may be endless.
    /// An input whose task panics or is rejected yields an error in its turn, and the rest go on. An interrupt yields
    /// an error and loses nothing. Dropping the iterator cancels and interrupts the tasks in the window.
    ///
    /// ```
    /// let pool = surepool::executors::fixed(2)?;
    /// let squares: Result<Vec<u64>, _> = pool.map(1.., 8, |n: u64| n * n).take(4).collect();
    /// assert_eq!(squares?, [1, 4, 9, 16]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn map<I, F, T>(&self, inputs: I, window: usize, function: F) -> Map<&Self, I::IntoIter, F, T>
    where
        I: IntoIterator<Item: Send + 'static>,
        F: Fn(I::Item) -> T + Send + Sync + 'static,
        T: Send + 'static,
    {
        Executor::map(self, inputs, window, function)
    }
}

/// The iterator of [`PoolHandle::map`].
#[must_use = "nothing is submitted until the iterator is consumed"]
pub struct Map<E, I, F, T: Send> {
    executor: E,
    inputs: Fuse<I>,
    function: Arc<F>,
    window: usize,
    in_flight: VecDeque<TaskHandle<T>>,
    /// Comes after everything in flight. No input is taken until it has been yielded.
    rejected: Option<Rejected>,
}

impl<E, I: Iterator, F, T: Send> Map<E, I, F, T> {
    pub(super) fn new(executor: E, inputs: I, window: usize, function: F) -> Self {
        Self {
            executor,
            inputs: inputs.fuse(),
            function: Arc::new(function),
            window: window.max(1),
            in_flight: VecDeque::new(),
            rejected: None,
        }
    }
}

impl<E, I, F, T> Iterator for Map<E, I, F, T>
where
    E: Executor,
    I: Iterator<Item: Send + 'static>,
    F: Fn(I::Item) -> T + Send + Sync + 'static,
    T: Send + 'static,
{
    type Item = Result<T, InvokeError>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.rejected.is_none()
            && self.in_flight.len() < self.window
            && let Some(input) = self.inputs.next()
        {
            let function = self.function.clone();
            match self.executor.submit(move || function(input)) {
                Ok(handle) => self.in_flight.push_back(handle),
                Err(rejected) => self.rejected = Some(rejected),
            }
        }
        match self.in_flight.front().map(TaskHandle::wait) {
            Some(Ok(())) => Some(self.in_flight.pop_front()?.join().map_err(InvokeError::Failed)),
            Some(Err(interrupted)) => Some(Err(interrupted.into())),
            None => Some(Err(self.rejected.take()?.into())),
        }
    }
}

impl<E, I, F, T: Send> Drop for Map<E, I, F, T> {
    fn drop(&mut self) {
        cancel_all(self.in_flight.iter());
    }
}

impl<E, I, F, T: Send> fmt::Debug for Map<E, I, F, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Map")
            .field("window", &self.window)
            .field("in_flight", &self.in_flight.len())
            .finish_non_exhaustive()
    }
}
