//! An ordered, lazy, parallel map.

use std::collections::VecDeque;
use std::iter::Fuse;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, mem};

use super::batch::cancel_all;
use super::{Executor, InvokeError};
use crate::interrupt::Interrupted;
use crate::pool::{PoolHandle, RejectReason, Rejected};
use crate::sync::Instant;
use crate::task::{Submission, Task, TaskHandle};

/// A result comes just before its worker is free. This is the longest wait for that worker, when nothing else is in flight.
const GRACE: Duration = Duration::from_secs(1);

impl PoolHandle {
    /// Applies `function` to each input on the pool, and yields the results in the order of the inputs.
    ///
    /// At most `window` inputs (and at least one) are taken ahead of the results consumed, so the input may be endless.
    /// A window that is larger than the pool can take loses nothing: while tasks are in flight, an input that does not
    /// fit waits for one of them. Only with none in flight is it rejected or discarded.
    ///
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
    /// The next input's task, which found no room.
    held: Option<(Task, TaskHandle<T>)>,
    /// Comes after everything in flight. No input is taken until it has been yielded.
    rejected: Option<Rejected>,
    /// The last thing yielded was a task's result, so its worker may not be free yet.
    has_just_finished: bool,
}

impl<E, I: Iterator, F, T: Send> Map<E, I, F, T> {
    pub(super) fn new(executor: E, inputs: I, window: usize, function: F) -> Self {
        Self {
            executor,
            inputs: inputs.fuse(),
            function: Arc::new(function),
            window: window.max(1),
            in_flight: VecDeque::new(),
            held: None,
            rejected: None,
            has_just_finished: false,
        }
    }
}

impl<E, I, F, T> Map<E, I, F, T>
where
    E: Executor,
    I: Iterator<Item: Send + 'static>,
    F: Fn(I::Item) -> T + Send + Sync + 'static,
    T: Send + 'static,
{
    fn fill_window(&mut self) -> Result<(), Interrupted> {
        while self.rejected.is_none()
            && self.in_flight.len() < self.window
            && let Some((task, handle)) = self.held.take().or_else(|| self.next_task())
        {
            let Err(rejected) = self.submit(task) else {
                self.in_flight.push_back(handle);
                continue;
            };
            let is_interrupted = rejected.reason() == RejectReason::Interrupted;
            if is_interrupted || (lacks_room(&rejected) && !self.in_flight.is_empty()) {
                self.held = Some((rejected.into_task(), handle));
                return if is_interrupted { Err(Interrupted) } else { Ok(()) };
            }
            self.rejected = Some(rejected);
        }
        Ok(())
    }

    fn next_task(&mut self) -> Option<(Task, TaskHandle<T>)> {
        let (input, function) = (self.inputs.next()?, self.function.clone());
        Some(Task::with_handle(move || function(input)))
    }

    fn submit(&mut self, mut task: Task) -> Result<(), Rejected> {
        let try_until = |deadline, task| Submission::Retriable(deadline).during(|| self.executor.execute_task(task));
        if !self.in_flight.is_empty() {
            return try_until(Instant::START, task);
        }
        if mem::take(&mut self.has_just_finished) {
            match try_until(Instant::after(GRACE), task) {
                Err(rejected) if lacks_room(&rejected) => task = rejected.into_task(),
                answer => return answer,
            }
        }
        self.executor.execute_task(task)
    }
}

fn lacks_room(rejected: &Rejected) -> bool {
    matches!(rejected.reason(), RejectReason::Saturated | RejectReason::SpawnFailed)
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
        if let Err(interrupted) = self.fill_window() {
            return Some(Err(interrupted.into()));
        }
        match self.in_flight.front().map(TaskHandle::wait) {
            Some(Ok(())) => {
                let handle = self.in_flight.pop_front()?;
                self.has_just_finished = !handle.is_cancelled();
                Some(handle.join().map_err(InvokeError::Failed))
            }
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
