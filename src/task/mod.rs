//! Tasks, and handles to their results.

mod cell;
pub(crate) mod employer;
mod error;
mod handle;
mod job;
mod receipt;
mod shared;
mod status;
mod submission;

use std::any::Any;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smallbox::{SmallBox, smallbox};

pub(crate) use cell::{Listener, Promise};
pub use error::TaskError;
pub use handle::{CancelHandle, TaskHandle};
pub(crate) use job::{Body, Ending, Timing};
pub use receipt::Ticket;
pub(crate) use receipt::{Keeper, Receipt};
pub use shared::SharedHandle;
pub(crate) use status::Status;
pub use status::TaskState;
pub(crate) use submission::Submission;

use crate::sync::Identity;
use crate::wait::scope;
use job::{Boxed, Call, Job, Labelled, Labels, Tight};

type InlineSpace = [usize; 3];
/// In bytes.
const LARGEST_CLOSURE_IN_CELL: usize = 256;

/// A closure on its way through an executor.
///
/// Rejections and [`shutdown_now`](crate::PoolHandle::shutdown_now) hand tasks back in this form. Dropping one unrun
/// cancels its handle, if it has one.
///
/// ```
/// use surepool::{Task, executors};
///
/// let (task, answer) = Task::with_handle(|| 6 * 7);
/// executors::single().execute_task(task.with_tag("the answer"))?;
/// assert_eq!(answer.join()?, 42);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias = "Runnable")]
pub struct Task {
    // Closures of up to three words are stored in place: freeing a box on another thread would cost more than the rest
    // of a small task's journey.
    job: SmallBox<dyn Job, InlineSpace>,
    id: TaskId,
}

/// Tells the checkers which task a call has moved. On std it is empty.
#[derive(Clone, Copy, Hash)]
pub struct TaskId(Identity);

/// The empty box of a task that has run. Dropping it runs none of the users' code.
pub struct SpentBox {
    _body: Box<dyn Send>,
}

impl Task {
    /// A task that calls `closure`.
    #[inline]
    pub fn new(closure: impl FnOnce() + Send + 'static) -> Self {
        Self::from_body(Call(closure))
    }

    /// A task that calls `closure`, and the handle that gets its value or its panic.
    #[inline]
    #[doc(alias("newTaskFor", "FutureTask"))]
    pub fn with_handle<T: Send + 'static>(closure: impl FnOnce() -> T + Send + 'static) -> (Self, TaskHandle<T>) {
        Self::with_listener(closure, None)
    }

    #[inline]
    pub(crate) fn with_listener<T: Send + 'static>(
        closure: impl FnOnce() -> T + Send + 'static,
        listener: Option<Arc<dyn Listener>>,
    ) -> (Self, TaskHandle<T>) {
        // A handle keeps its whole cell, with the room that the closure had there.
        if size_of_val(&closure) > LARGEST_CLOSURE_IN_CELL {
            let (promise, handle) = Promise::new(Box::new(closure), listener);
            return (Self::from_body(promise), handle);
        }
        let (promise, handle) = Promise::new(closure, listener);
        (Self::from_body(promise), handle)
    }

    #[inline(always)]
    pub(crate) fn from_body<B: Body>(body: B) -> Self {
        let job: SmallBox<dyn Job, InlineSpace> = if fits_in_place::<Option<B>>() {
            smallbox!(Some(body))
        } else if fits_in_place::<B>() {
            smallbox!(Tight(body))
        } else {
            smallbox!(Boxed::new(body))
        };
        let id = TaskId(Identity::fresh());
        Self { job, id }
    }

    /// Sets the priority. In a [priority queue](crate::Queue::priority) the highest runs first.
    #[must_use]
    pub fn with_priority(self, priority: i32) -> Self {
        self.labelled(|labels| labels.priority = priority)
    }

    /// Attaches a value for a [custom ordering](crate::Queue::custom), a policy or the before-hook to read.
    #[must_use]
    pub fn with_tag(self, tag: impl Any + Send) -> Self {
        self.labelled(|labels| labels.tag = Some(Box::new(tag)))
    }

    /// The priority, which is 0 unless one was set.
    pub fn priority(&self) -> i32 {
        self.labels().map_or(0, |labels| labels.priority)
    }

    /// The attached value, if there is one and it is a `T`.
    pub fn tag<T: Any>(&self) -> Option<&T> {
        self.labels()?.tag.as_ref()?.downcast_ref()
    }

    /// Whether the task has a handle that has been cancelled. Running such a task does nothing.
    pub fn is_cancelled(&self) -> bool {
        self.status().is_some_and(Status::is_cancelled)
    }

    /// Runs the task on this thread. It sees the thread's [interrupt](crate::interrupt), but cannot take that away.
    ///
    /// # Panics
    /// If the closure does, unless the task has a handle: then the panic goes there.
    pub fn run(self) {
        Submission::Plain.during(|| scope::enclose(None, || Self::run_from(&mut Some(self))));
    }

    /// Runs the task in `slot` without moving it, and leaves a spent one or none.
    #[inline]
    pub(crate) fn run_from(slot: &mut Option<Self>) -> Ending {
        let in_place = slot.as_mut().and_then(|task| task.job.run_in_place());
        let boxed = || Some(SmallBox::into_box(slot.take()?.job).run_boxed());
        in_place.or_else(boxed).unwrap_or(Ending::Returned)
    }

    /// Takes the box out of a task that has run, if it has one that is worth sending back to the producers.
    #[inline]
    pub(crate) fn take_spent_box(slot: &mut Option<Self>) -> Option<SpentBox> {
        slot.as_mut()?.job.take_spent_box()
    }

    #[inline]
    pub(crate) fn id(&self) -> TaskId {
        self.id
    }

    /// Keeps `value` alive as long as the task, so that its destructor cannot run under the queue's lock.
    pub(crate) fn keeping(self, value: Arc<dyn Any + Send + Sync>) -> Self {
        // It is still the task that the caller knows.
        let id = self.id;
        let task = self.labelled(|labels| labels.kept = Some(value));
        Self { id, ..task }
    }

    pub(crate) fn status(&self) -> Option<&dyn Status> {
        self.job.body()?.status()
    }

    pub(crate) fn timing(&self) -> Option<Timing> {
        self.job.body()?.timing()
    }

    fn labels(&self) -> Option<&Labels> {
        self.job.body()?.labels()
    }

    fn labelled(mut self, edit: impl FnOnce(&mut Labels)) -> Self {
        if let Some(labels) = self.job.labels_mut() {
            edit(labels);
            self.id = TaskId(Identity::fresh());
            return self;
        }
        let mut labels = Labels::default();
        edit(&mut labels);
        Self::from_body(Labelled { task: self, labels })
    }
}

const fn fits_in_place<T>() -> bool {
    size_of::<T>() <= size_of::<InlineSpace>() && align_of::<T>() <= align_of::<InlineSpace>()
}

impl fmt::Debug for Task {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id.fmt(f)
    }
}

impl fmt::Debug for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Task{}", self.0)
    }
}

// For the checkers alone, which hash the queue that holds it.
#[doc(hidden)]
impl Hash for Task {
    /// The identity stands for the body and the labels.
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.id.hash(hasher);
    }
}

static_assertions::assert_eq_size!(Option<Task>, ([usize; 5], Identity));
static_assertions::assert_impl_all!(Task: Send);
