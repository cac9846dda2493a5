//! The state that a task shares with its handle: the JDK's `FutureTask`.
//!
//! ```text
//! Pending ──start──▶ Running ──finish──▶ Finished ──join──▶ Collected
//!    │  ▲               │ │
//!    │  └─────reset─────┘ │   (periodic tasks)
//!    └──────cancel────────┴──▶ Cancelled
//! ```

use std::hash::{Hash, Hasher};
use std::mem;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;
use std::task::Waker;

use super::{CancelHandle, Ending, TaskError, TaskHandle};
use crate::interrupt::Interrupted;
use crate::sync::{self, Instant, Mutex, Opaque, Word};
use crate::unwind;
use crate::wait::{Parker, Wake};

/// Told once, with no lock held, when a handle resolves: the JDK's `done()`.
pub(crate) trait Listener: Send + Sync {
    fn done(&self, was_cancelled: bool);
}

/// A cell, whatever its result's type.
pub(crate) trait Status: Send + Sync {
    fn is_done(&self) -> bool;
    fn is_cancelled(&self) -> bool;
    fn cancel(&self, may_interrupt: bool) -> bool;
}

const UNRESOLVED: u64 = 0;
const FINISHED: u64 = 1;
const CANCELLED: u64 = 2;

pub(super) struct Cell<T> {
    /// Mirrors `slot`, under whose lock it is set, for readers that need no more.
    resolution: Word,
    slot: Mutex<Slot<T>>,
}

struct Slot<T> {
    stage: Stage<T>,
    // Boxed because most tasks end with nobody asleep on them, and a small cell is one cache line.
    audience: Option<Box<Audience>>,
}

enum Stage<T> {
    Pending,
    Running(Parker),
    Finished(Result<T, TaskError>),
    Collected,
    Cancelled,
}

/// Everyone to tell when the cell resolves.
#[derive(Debug, Default, Hash)]
struct Audience {
    threads: Vec<Parker>,
    waker: Option<Opaque<Waker>>,
    listener: Option<Opaque<Arc<dyn Listener>>>,
}

impl Audience {
    fn tell(self, was_cancelled: bool) {
        self.threads.iter().for_each(Parker::notify);
        if let Some(Opaque(waker)) = self.waker {
            unwind::contain(|| waker.wake());
        }
        if let Some(Opaque(listener)) = self.listener {
            listener.done(was_cancelled);
        }
    }
}

impl<T> Slot<T> {
    fn is_resolved(&self) -> bool {
        !matches!(self.stage, Stage::Pending | Stage::Running(_))
    }

    fn audience(&mut self) -> &mut Audience {
        self.audience.get_or_insert_default()
    }
}

impl<T> Hash for Slot<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (mem::discriminant(&self.stage), &self.audience).hash(hasher);
        match &self.stage {
            Stage::Running(runner) => runner.hash(hasher),
            Stage::Finished(result) => result.is_ok().hash(hasher),
            _ => {}
        }
    }
}

impl<T> Cell<T> {
    /// Waits until the cell resolves, and says whether it did before the deadline.
    pub(super) fn wait(&self, deadline: Instant) -> Result<bool, Interrupted> {
        sync::hint::expect_soon(&self.resolution, deadline);
        if self.resolution.load() != UNRESOLVED {
            return Ok(true);
        }
        let me = Parker::current();
        sync::repeat("await_done", Wake::Notified, |wake| {
            let is_resolved = self.slot.lock(|slot| {
                if !slot.is_resolved() {
                    let threads = &mut slot.audience().threads;
                    threads.retain(|thread| *thread != me);
                    threads.extend((wake == Wake::Notified).then(|| me.clone()));
                }
                slot.is_resolved()
            });
            match wake {
                Wake::Notified if !is_resolved => Continue(me.wait(deadline)),
                Wake::Interrupted if !is_resolved => Break(Err(Interrupted)),
                // Interrupt against completion: the result wins, and the interrupt stays pending.
                Wake::Interrupted => {
                    me.interrupt();
                    Break(Ok(true))
                }
                _ => Break(Ok(is_resolved)),
            }
        })
    }

    /// Leaves `waker` to be woken, unless the cell has resolved. Says whether it has.
    pub(super) fn resolved_or_wake(&self, waker: &Waker) -> bool {
        if self.resolution.load() != UNRESOLVED {
            return true;
        }
        // Cloning and dropping a waker are users' code, so both happen outside the lock.
        let waker = Some(Opaque(waker.clone()));
        let (is_resolved, _unused) = self.slot.lock(|slot| match slot.is_resolved() {
            true => (true, waker),
            false => (false, mem::replace(&mut slot.audience().waker, waker)),
        });
        is_resolved
    }

    /// Takes the result out of a resolved cell.
    pub(super) fn collect(&self) -> Result<T, TaskError> {
        let stage = self
            .slot
            .lock(|slot| match mem::replace(&mut slot.stage, Stage::Collected) {
                Stage::Finished(Ok(value)) => Some(Ok(Opaque(value))),
                Stage::Finished(Err(error)) => Some(Err(Some(Opaque(error)))),
                Stage::Cancelled => Some(Err(None)),
                _ => None,
            });
        match stage.expect("a task's handle was polled again after it gave its result") {
            Ok(Opaque(value)) => Ok(value),
            Err(error) => Err(error.map_or_else(TaskError::cancelled, |Opaque(error)| error)),
        }
    }

    fn cancel(&self, may_interrupt: bool) -> bool {
        let audience = self.slot.lock(|slot| {
            if slot.is_resolved() {
                return None;
            }
            self.resolution.store(CANCELLED);
            // Cancel against the runner's next task (G6): the interrupt is sent under the lock, which the runner needs
            // in order to finish, so it cannot land after the worker has cleared the flag.
            if let Stage::Running(runner) = mem::replace(&mut slot.stage, Stage::Cancelled)
                && may_interrupt
            {
                runner.interrupt();
            }
            Some(slot.audience.take())
        });
        let Some(audience) = audience else { return false };
        if let Some(audience) = audience {
            audience.tell(true);
        }
        true
    }
}

impl<T: Send> Status for Cell<T> {
    fn is_done(&self) -> bool {
        self.resolution.read(|resolution| resolution != UNRESOLVED)
    }

    fn is_cancelled(&self) -> bool {
        self.resolution.read(|resolution| resolution == CANCELLED)
    }

    fn cancel(&self, may_interrupt: bool) -> bool {
        sync::traced("cancel", || Cell::cancel(self, may_interrupt))
    }
}

/// The task's end of a cell. Dropping it unresolved cancels the handle (D5).
pub(crate) struct Promise<T>(Arc<Cell<T>>);

impl<T: Send> Promise<T> {
    #[inline]
    pub(crate) fn new(listener: Option<Arc<dyn Listener>>) -> (Self, TaskHandle<T>) {
        let audience = listener.map(|listener| {
            Box::new(Audience {
                listener: Some(Opaque(listener)),
                ..Audience::default()
            })
        });
        let stage = Stage::Pending;
        let cell = Arc::new(Cell {
            resolution: Word::new("handle", UNRESOLVED),
            slot: Mutex::new("handle", Slot { stage, audience }),
        });
        (Self(cell.clone()), TaskHandle::new(cell))
    }

    pub(crate) fn status(&self) -> &dyn Status {
        &*self.0
    }

    pub(crate) fn cancel_handle(&self) -> CancelHandle
    where
        T: 'static,
    {
        CancelHandle(self.0.clone())
    }

    /// Runs `closure` unless the handle is cancelled, and resolves the handle with what came of it.
    #[inline]
    pub(crate) fn run(self, closure: impl FnOnce() -> T) -> Ending {
        if !self.start() {
            return Ending::Returned;
        }
        self.finish(unwind::catch(closure).map_err(TaskError::panicked))
    }

    /// Like [`Promise::run`] for one firing of a periodic task, which resolves the handle only by panicking.
    ///
    /// # Errors
    /// How it ended, if it is not to run again.
    pub(crate) fn run_and_reset(self, closure: impl FnOnce()) -> Result<Self, Ending> {
        if !self.start() {
            return Err(Ending::Returned);
        }
        if let Err(payload) = unwind::catch(closure) {
            // The payload may be dropped here, and its destructor must not unwind into that of the task's closure.
            unwind::contain(|| _ = self.finish(Err(TaskError::panicked(payload))));
            return Err(Ending::PanicCaught);
        }
        match self.advance_unless_resolved(Stage::Pending) {
            true => Ok(self),
            false => Err(Ending::Returned),
        }
    }

    #[inline]
    fn start(&self) -> bool {
        self.advance_unless_resolved(Stage::Running(Parker::current()))
    }

    #[inline]
    fn advance_unless_resolved(&self, stage: Stage<T>) -> bool {
        self.0.slot.lock(|slot| {
            // Cancel against run: whichever takes the lock first decides.
            let may_advance = !slot.is_resolved();
            if may_advance {
                slot.stage = stage;
            }
            may_advance
        })
    }

    #[inline]
    fn finish(self, result: Result<T, TaskError>) -> Ending {
        let ending = if result.is_ok() {
            Ending::Returned
        } else {
            Ending::PanicCaught
        };
        let stored = self.0.slot.lock(|slot| {
            // Cancel against completion: a handle resolves once, so the result of a cancelled task is dropped.
            if slot.is_resolved() {
                return Err(Opaque(result));
            }
            slot.stage = Stage::Finished(result);
            self.0.resolution.store(FINISHED);
            Ok(slot.audience.take())
        });
        if let Ok(Some(audience)) = stored {
            audience.tell(false);
        }
        ending
    }
}

impl<T> Drop for Promise<T> {
    #[inline]
    fn drop(&mut self) {
        if self.0.resolution.read(|resolution| resolution == UNRESOLVED) {
            self.0.cancel(false);
        }
    }
}
