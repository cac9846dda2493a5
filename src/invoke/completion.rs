//! Results in the order in which they finish.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;
use std::time::Duration;

use super::Executor;
use super::batch::cancel_all;
use crate::interrupt::Interrupted;
use crate::pool::Rejected;
use crate::sync::{Instant, Mutex};
use crate::task::employer::{self, Awaited, Whereabouts};
use crate::task::{CancelHandle, Listener, Task, TaskError, TaskHandle};
use crate::wait::{WaitList, Wake};

/// Submits tasks to an executor, and yields their results as they finish.
///
/// As an iterator it waits for each result, and ends when none is outstanding. An interrupt yields an error and loses
/// nothing. Dropping the service leaves the tasks running.
///
/// ```
/// use surepool::{CompletionService, executors};
///
/// let pool = executors::fixed(2)?;
/// let mut lengths = CompletionService::new(&pool);
/// for word in ["one", "three", "eleven"] {
///     lengths.submit(move || word.len())?;
/// }
/// assert_eq!(lengths.sum::<Result<usize, _>>()?, 14);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "ExecutorCompletionService")]
pub struct CompletionService<E, T: Send> {
    executor: E,
    outstanding: BTreeMap<u64, TaskHandle<T>>,
    submitted: u64,
    finished: Arc<Finished>,
    cancels_on_drop: bool,
}

struct Finished {
    numbers: Mutex<VecDeque<u64>>,
    arrivals: WaitList,
}

struct Announcer {
    number: u64,
    finished: Arc<Finished>,
}

impl Listener for Announcer {
    fn done(&self) {
        self.finished.numbers.lock(|numbers| numbers.push_back(self.number));
        self.finished.arrivals.notify_one();
    }
}

/// A wait for any of a service's tasks, with one of them standing for all.
struct AnyTask {
    finished: Arc<Finished>,
    task: CancelHandle,
    had_started: bool,
}

impl Awaited for AnyTask {
    fn whereabouts(&self) -> Whereabouts {
        if self.finished.numbers.lock(|numbers| !numbers.is_empty()) {
            return Whereabouts::Elsewhere;
        }
        match self.task.whereabouts() {
            // Another may still be queued.
            Whereabouts::RunningOn(_) if !self.had_started => Whereabouts::Outdated,
            whereabouts => whereabouts,
        }
    }
}

impl<E: Executor, T: Send + 'static> CompletionService<E, T> {
    /// A service with no tasks yet. `executor` can be a reference, a handle or the pool itself.
    pub fn new(executor: E) -> Self {
        Self {
            executor,
            outstanding: BTreeMap::new(),
            submitted: 0,
            finished: Arc::new(Finished {
                numbers: Mutex::new("finished", VecDeque::new()),
                arrivals: WaitList::new("completions"),
            }),
            cancels_on_drop: false,
        }
    }

    pub(super) fn cancelling_on_drop(mut self) -> Self {
        self.cancels_on_drop = true;
        self
    }

    /// Submits a task. If it is cancelled, it counts as finished at once.
    ///
    /// What it returns equals the [`cancel_handle`](TaskHandle::cancel_handle) of what [`poll`](Self::poll) gives later.
    ///
    /// # Errors
    /// If the executor rejects it. The service then forgets it.
    pub fn submit(&mut self, task: impl FnOnce() -> T + Send + 'static) -> Result<CancelHandle, Rejected> {
        self.submitted += 1;
        let announcer = Announcer {
            number: self.submitted,
            finished: self.finished.clone(),
        };
        let (task, handle) = Task::with_listener(task, Some(Arc::new(announcer)));
        self.executor.execute_task(task)?;
        Ok(self.outstanding.entry(self.submitted).or_insert(handle).cancel_handle())
    }

    /// The handle of the next finished task, if one has finished.
    pub fn poll(&mut self) -> Option<TaskHandle<T>> {
        let number = self.next_finished()?;
        self.outstanding.remove(&number)
    }

    /// Waits at most `timeout` for the next finished task. `None` comes at once if no task is outstanding.
    ///
    /// # Errors
    /// If this thread is interrupted while it has to wait.
    #[doc(alias = "take")]
    pub fn poll_timeout(&mut self, timeout: Duration) -> Result<Option<TaskHandle<T>>, Interrupted> {
        self.take_by(Instant::after(timeout))
    }

    pub(super) fn take_by(&mut self, deadline: Instant) -> Result<Option<TaskHandle<T>>, Interrupted> {
        let finished = self.poll();
        if finished.is_some() || self.is_empty() {
            return Ok(finished);
        }
        let attempt = |(), _| self.next_finished().map_or(Continue(()), Break);
        let wait = |me: &_| employer::wait(me, deadline, || self.awaited());
        match self.finished.arrivals.retry(deadline, (), attempt, wait) {
            Ok(number) => Ok(self.outstanding.remove(&number)),
            Err((Wake::Interrupted, ())) => Err(Interrupted),
            Err(_) => Ok(self.poll()),
        }
    }

    /// How many results have yet to be taken.
    pub fn len(&self) -> usize {
        self.outstanding.len()
    }

    /// Whether every result has been taken.
    pub fn is_empty(&self) -> bool {
        self.outstanding.is_empty()
    }

    /// The oldest task that has not started, if there is one, since that is what a stalled worker can run.
    fn awaited(&self) -> Arc<dyn Awaited> {
        let tasks = || self.outstanding.values().map(TaskHandle::cancel_handle);
        let unstarted = tasks().find(|task| !matches!(task.whereabouts(), Whereabouts::RunningOn(_)));
        Arc::new(AnyTask {
            finished: self.finished.clone(),
            had_started: unstarted.is_none(),
            task: (unstarted.or_else(|| tasks().next())).expect("nobody waits for an empty service"),
        })
    }

    /// Skips rejected tasks, which announce themselves too when they are dropped or run.
    fn next_finished(&self) -> Option<u64> {
        let is_outstanding = |number: &u64| self.outstanding.contains_key(number);
        self.finished
            .numbers
            .lock(|numbers| std::iter::from_fn(|| numbers.pop_front()).find(is_outstanding))
    }
}

impl<E: Executor, T: Send + 'static> Iterator for CompletionService<E, T> {
    type Item = Result<T, TaskError>;

    fn next(&mut self) -> Option<Self::Item> {
        let finished = self.take_by(Instant::NEVER).transpose()?;
        Some(finished.map_err(TaskError::from).and_then(TaskHandle::join))
    }
}

impl<E, T: Send> Drop for CompletionService<E, T> {
    fn drop(&mut self) {
        if self.cancels_on_drop {
            cancel_all(self.outstanding.values());
        }
    }
}

impl<E, T: Send> fmt::Debug for CompletionService<E, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CompletionService")
            .field("outstanding", &self.outstanding.len())
            .finish_non_exhaustive()
    }
}
