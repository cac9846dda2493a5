//! What a [`Task`] holds, and how a value that runs once is called from behind `dyn`.

use std::any::Any;
use std::sync::Arc;

use super::{Promise, SpentBox, Status, Task};
use crate::sync::Instant;
use crate::unwind;

/// In bytes. It bounds the memory that a queue holds in them.
const LARGEST_SPENT_BOX: usize = 1024;

/// How a task ended, short of unwinding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Ending {
    Returned,
    /// It panicked, and the panic went to its handle.
    PanicCaught,
}

/// When a scheduled task is to run.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Timing {
    pub(crate) due: Instant,
    pub(crate) is_periodic: bool,
}

/// One kind of task. Only `run` calls users' code, so the rest may be called under a lock.
pub(crate) trait Body: Send + 'static {
    fn run(self) -> Ending
    where
        Self: Sized;

    fn status(&self) -> Option<&dyn Status> {
        None
    }

    fn timing(&self) -> Option<Timing> {
        None
    }

    fn labels(&self) -> Option<&Labels> {
        None
    }

    fn labels_mut(&mut self) -> Option<&mut Labels> {
        None
    }
}

/// The body of `execute`.
pub(super) struct Call<F>(pub(super) F);

impl<F: FnOnce() + Send + 'static> Body for Call<F> {
    #[inline]
    fn run(self) -> Ending {
        (self.0)();
        Ending::Returned
    }
}

/// The body of `submit`.
impl<F: FnOnce() -> T + Send + 'static, T: Send + 'static> Body for Promise<F, T> {
    #[inline]
    fn run(self) -> Ending {
        Promise::run(self)
    }

    fn status(&self) -> Option<&dyn Status> {
        Some(Promise::status(self))
    }
}

/// What few tasks have, kept apart so that the others stay small.
#[derive(Default)]
pub(crate) struct Labels {
    pub(super) priority: i32,
    pub(super) tag: Option<Box<dyn Any + Send>>,
    pub(super) kept: Option<Arc<dyn Any + Send + Sync>>,
}

impl Drop for Labels {
    /// A panic here while the task's own unwinds would abort the process.
    fn drop(&mut self) {
        unwind::discard(self.tag.take());
        unwind::discard(self.kept.take());
    }
}

pub(super) struct Labelled {
    pub(super) task: Task,
    pub(super) labels: Labels,
}

impl Body for Labelled {
    fn run(self) -> Ending {
        Task::run_from(&mut Some(self.task))
    }

    fn status(&self) -> Option<&dyn Status> {
        self.task.status()
    }

    fn timing(&self) -> Option<Timing> {
        self.task.timing()
    }

    fn labels(&self) -> Option<&Labels> {
        Some(&self.labels)
    }

    fn labels_mut(&mut self) -> Option<&mut Labels> {
        Some(&mut self.labels)
    }
}

/// A stored [`Body`], which has to be moved out to be run.
pub(super) trait Job: Send {
    /// `None` if this job can only be moved out of a box.
    fn run_in_place(&mut self) -> Option<Ending>;
    fn run_boxed(self: Box<Self>) -> Ending;
    fn body(&self) -> Option<&dyn Body>;
    fn labels_mut(&mut self) -> Option<&mut Labels>;

    fn take_spent_box(&mut self) -> Option<SpentBox> {
        None
    }
}

impl<B: Body> Job for Option<B> {
    fn run_in_place(&mut self) -> Option<Ending> {
        self.take().map(Body::run)
    }

    fn run_boxed(self: Box<Self>) -> Ending {
        self.map_or(Ending::Returned, Body::run)
    }

    fn body(&self) -> Option<&dyn Body> {
        Some(self.as_ref()?)
    }

    fn labels_mut(&mut self) -> Option<&mut Labels> {
        self.as_mut()?.labels_mut()
    }
}

/// A body that fills the inline space and leaves no room for an `Option`'s tag. Its box is made and freed by the
/// thread that runs it, which is cheap.
pub(super) struct Tight<B>(pub(super) B);

impl<B: Body> Job for Tight<B> {
    fn run_in_place(&mut self) -> Option<Ending> {
        None
    }

    fn run_boxed(self: Box<Self>) -> Ending {
        self.0.run()
    }

    fn body(&self) -> Option<&dyn Body> {
        Some(&self.0)
    }

    fn labels_mut(&mut self) -> Option<&mut Labels> {
        self.0.labels_mut()
    }
}

/// A body that is too large to be stored in place. smallbox's own heap would leak it if its destructor panicked.
pub(super) struct Boxed<B>(Option<Box<Option<B>>>);

impl<B> Boxed<B> {
    #[inline(always)]
    pub(super) fn new(body: B) -> Self {
        Self(Some(Box::new(Some(body))))
    }
}

impl<B: Body> Job for Boxed<B> {
    fn run_in_place(&mut self) -> Option<Ending> {
        self.0.as_mut()?.run_in_place()
    }

    fn run_boxed(mut self: Box<Self>) -> Ending {
        self.run_in_place().unwrap_or(Ending::Returned)
    }

    fn body(&self) -> Option<&dyn Body> {
        self.0.as_ref()?.body()
    }

    fn labels_mut(&mut self) -> Option<&mut Labels> {
        self.0.as_mut()?.labels_mut()
    }

    fn take_spent_box(&mut self) -> Option<SpentBox> {
        let _body = (self.0).take_if(|body| body.is_none() && size_of::<B>() <= LARGEST_SPENT_BOX)?;
        Some(SpentBox { _body })
    }
}
