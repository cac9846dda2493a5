//! The state that a task shares with its handle: the JDK's `FutureTask`.
//!
//! ```text
//! Pending ──start──▶ Running ──finish──▶ Finished ──join──▶ Collected
//!  │ │  ▲               │ │
//!  │ │  └─────reset─────┘ │   (periodic tasks)
//!  │ └──────cancel────────┴──▶ Cancelled
//!  └──drop──▶ Abandoned ───────────▲
//! ```

use std::hash::{Hash, Hasher};
use std::mem;
use std::sync::Arc;
use std::task::Waker;

use super::employer::{Awaited, Whereabouts};
use super::status::{CANCELLED, CANCELLED_AND_INTERRUPTED, Outcome, PANICKED, RETURNED, Status, UNRESOLVED};
use super::{Ending, Receipt, TaskError, TaskHandle};
use crate::sync::{self, Mutex, Opaque, Word};
use crate::unwind;
use crate::wait::Parker;
use crate::wait::scope::{self, Interruptible};

/// Told once, with no lock held, when a handle resolves: the JDK's `done()`.
pub(crate) trait Listener: Send + Sync {
    fn done(&self);
}

struct Cell<F, T> {
    /// Mirrors `slot`, under whose lock it is set, for readers that need no more.
    resolution: Word,
    slot: Mutex<Slot<F, T>>,
}

struct Slot<F, T> {
    stage: Stage<F, T>,
    receipt: Option<Receipt>,
    // Boxed because most tasks end with nobody asleep on them.
    audience: Option<Box<Audience>>,
}

enum Stage<F, T> {
    /// The closure waits here, and not in the queue, so that a cancel can drop it.
    Pending(Opaque<F>),
    Running(Parker),
    /// The task was dropped unrun, and its closure is being dropped.
    Abandoned,
    Finished(Result<Opaque<T>, Opaque<TaskError>>),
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
    fn tell(self) {
        self.threads.iter().for_each(Parker::notify);
        if let Some(waker) = self.waker {
            unwind::contain(|| waker.into_inner().wake());
        }
        if let Some(listener) = self.listener {
            listener.done();
        }
    }
}

/// What a cancel has left to do once it has unlocked.
#[derive(Debug, Hash)]
enum Cancelled<Closure> {
    BeforeStart(Closure, Option<Receipt>),
    Interrupting(Parker),
    Quietly,
}

impl<F, T> Slot<F, T> {
    fn is_resolved(&self) -> bool {
        matches!(self.stage, Stage::Finished(_) | Stage::Collected | Stage::Cancelled)
    }

    fn audience(&mut self) -> &mut Audience {
        self.audience.get_or_insert_default()
    }
}

impl<F, T> Hash for Slot<F, T> {
    /// Leaves out nothing. A derived one would need `F` and `T` to be `Hash`.
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (mem::discriminant(&self.stage), &self.receipt, &self.audience).hash(hasher);
        match &self.stage {
            Stage::Pending(closure) => closure.hash(hasher),
            Stage::Running(runner) => runner.hash(hasher),
            Stage::Finished(result) => result.hash(hasher),
            Stage::Abandoned | Stage::Collected | Stage::Cancelled => {}
        }
    }
}

impl<F, T> Cell<F, T> {
    /// Takes the closure out and moves to `next`, unless a cancel has locked first.
    #[inline]
    fn take_closure(&self, next: Stage<F, T>) -> Option<F> {
        let closure = self.slot.lock(|slot| match mem::replace(&mut slot.stage, next) {
            Stage::Pending(closure) => Some(closure),
            stage => {
                slot.stage = stage;
                None
            }
        });
        closure.map(Opaque::into_inner)
    }

    fn cancel(&self, may_interrupt: bool) -> bool {
        let cancelled = self.slot.lock(|slot| {
            if slot.is_resolved() {
                return None;
            }
            let (resolution, cancelled) = match mem::replace(&mut slot.stage, Stage::Cancelled) {
                Stage::Pending(closure) => (CANCELLED, Cancelled::BeforeStart(closure, slot.receipt.clone())),
                Stage::Running(runner) if may_interrupt => (CANCELLED_AND_INTERRUPTED, Cancelled::Interrupting(runner)),
                _ => (CANCELLED, Cancelled::Quietly),
            };
            self.resolution.store(resolution);
            Some((cancelled, slot.audience.take()))
        });
        let Some((cancelled, audience)) = cancelled else {
            return false;
        };
        match cancelled {
            Cancelled::BeforeStart(closure, receipt) => {
                unwind::discard(closure);
                receipt.inspect(Receipt::report_cancel);
            }
            // The interrupt is in the resolution, where only this task looks. So however late the runner is woken, no
            // other task takes it for its own (G6).
            Cancelled::Interrupting(runner) => runner.notify(),
            Cancelled::Quietly => {}
        }
        if let Some(audience) = audience {
            audience.tell();
        }
        true
    }
}

impl<F: Send, T: Send> Interruptible for Cell<F, T> {
    fn was_interrupted(&self) -> bool {
        self.resolution
            .read(|resolution| resolution == CANCELLED_AND_INTERRUPTED)
    }
}

impl<F: Send, T: Send> Awaited for Cell<F, T> {
    fn whereabouts(&self) -> Whereabouts {
        self.slot.lock(|slot| match (&slot.stage, &slot.receipt) {
            (Stage::Pending(_), Some(receipt)) => Whereabouts::Queued(receipt.clone()),
            (Stage::Running(runner), _) => Whereabouts::RunningOn(runner.clone()),
            _ => Whereabouts::Elsewhere,
        })
    }
}

impl<F: Send, T: Send> Status for Cell<F, T> {
    fn resolution(&self) -> &Word {
        &self.resolution
    }

    fn cancel(&self, may_interrupt: bool) -> bool {
        sync::traced("cancel", || Cell::cancel(self, may_interrupt))
    }

    fn enlist(&self, thread: &Parker, is_waiting: bool) -> bool {
        self.slot.lock(|slot| {
            if !slot.is_resolved() {
                let threads = &mut slot.audience().threads;
                threads.retain(|other| other != thread);
                threads.extend(is_waiting.then(|| thread.clone()));
            }
            slot.is_resolved()
        })
    }

    fn set_waker(&self, waker: Option<Waker>) -> bool {
        // Dropping a waker is users' code, so it happens outside the lock.
        let waker = waker.map(Opaque::new);
        let (is_resolved, _unused) = self.slot.lock(|slot| match slot.is_resolved() {
            true => (true, waker),
            false => (false, mem::replace(&mut slot.audience().waker, waker)),
        });
        is_resolved
    }

    fn keep_receipt(&self, receipt: Receipt) -> bool {
        self.slot.lock(|slot| {
            slot.receipt = Some(receipt);
            // A cancel that came before this had no queue to tell, or told the one that the task has left.
            slot.is_resolved()
        })
    }

    fn receipt(&self) -> Option<Receipt> {
        self.slot.lock(|slot| slot.receipt.clone())
    }
}

impl<F: Send + 'static, T: Send + 'static> Outcome<T> for Cell<F, T> {
    fn collect(&self) -> Result<T, TaskError> {
        let stage = self
            .slot
            .lock(|slot| match mem::replace(&mut slot.stage, Stage::Collected) {
                Stage::Finished(Ok(value)) => Some(Ok(value)),
                Stage::Finished(Err(error)) => Some(Err(Some(error))),
                Stage::Cancelled => Some(Err(None)),
                _ => None,
            });
        match stage.expect("a task's handle was polled again after it gave its result") {
            Ok(value) => Ok(value.into_inner()),
            Err(error) => Err(error.map_or_else(TaskError::cancelled, Opaque::into_inner)),
        }
    }

    fn into_status(self: Arc<Self>) -> Arc<dyn Status> {
        self
    }
}

/// The task's end of a cell. Dropping it unresolved cancels the handle (D5).
pub(crate) struct Promise<F, T>(Arc<Cell<F, T>>);

impl<F: Send + 'static, T: Send + 'static> Promise<F, T> {
    #[inline]
    pub(crate) fn new(closure: F, listener: Option<Arc<dyn Listener>>) -> (Self, TaskHandle<T>) {
        let audience = listener.map(|listener| {
            Box::new(Audience {
                listener: Some(Opaque::new(listener)),
                ..Audience::default()
            })
        });
        let slot = Slot {
            stage: Stage::Pending(Opaque::new(closure)),
            receipt: None,
            audience,
        };
        let cell = Arc::new(Cell {
            resolution: Word::new("handle", UNRESOLVED),
            slot: Mutex::new("handle", slot),
        });
        (Self(cell.clone()), TaskHandle::new(cell))
    }

    pub(crate) fn status(&self) -> &dyn Status {
        &*self.0
    }

    /// Runs the closure unless the handle is cancelled, and resolves the handle with what came of it.
    #[inline]
    pub(crate) fn run(self) -> Ending
    where
        F: FnOnce() -> T,
    {
        let Some(closure) = self.start() else {
            return Ending::Returned;
        };
        let result = self.call(closure);
        self.finish(result)
    }

    /// Like [`Promise::run`] for one firing of a periodic task, which resolves the handle only by panicking.
    ///
    /// # Errors
    /// How it ended, if it is not to run again.
    pub(crate) fn run_and_reset(self) -> Result<Self, Ending>
    where
        F: FnMut(),
    {
        let mut closure = self.start().ok_or(Ending::Returned)?;
        if let Err(panic) = self.call(&mut closure) {
            // The payload may be dropped here, and its destructor must not unwind into that of the closure.
            unwind::contain(|| _ = self.finish(Err(panic)));
            return Err(Ending::PanicCaught);
        }
        let closure = Opaque::new(closure);
        let unwanted = self.0.slot.lock(|slot| {
            if slot.is_resolved() {
                return Some(closure);
            }
            slot.stage = Stage::Pending(closure);
            None
        });
        unwanted.map_or(Ok(self), |_| Err(Ending::Returned))
    }

    #[inline]
    fn start(&self) -> Option<F> {
        self.0.take_closure(Stage::Running(Parker::current()))
    }

    #[inline]
    fn call<R>(&self, closure: impl FnOnce() -> R) -> Result<R, TaskError> {
        scope::enclose(Some(self.0.clone()), || unwind::catch(closure)).map_err(TaskError::panicked)
    }

    #[inline]
    fn finish(self, result: Result<T, TaskError>) -> Ending {
        let (resolution, ending) = match result {
            Ok(_) => (RETURNED, Ending::Returned),
            Err(_) => (PANICKED, Ending::PanicCaught),
        };
        let result = result.map(Opaque::new).map_err(Opaque::new);
        let stored = self.0.slot.lock(|slot| {
            // Cancel against completion: a handle resolves once, so the result of a cancelled task is dropped.
            if slot.is_resolved() {
                return Err(result);
            }
            slot.stage = Stage::Finished(result);
            self.0.resolution.store(resolution);
            Ok(slot.audience.take())
        });
        if let Ok(Some(audience)) = stored {
            audience.tell();
        }
        ending
    }
}

impl<F, T> Drop for Promise<F, T> {
    #[inline]
    fn drop(&mut self) {
        if self.0.resolution.read(|resolution| resolution == UNRESOLVED) {
            // What the closure captured is gone before the handle resolves, which it does even if that panics.
            let _cancel = CancelOnDrop(&self.0);
            drop(self.0.take_closure(Stage::Abandoned));
        }
    }
}

struct CancelOnDrop<'a, F, T>(&'a Cell<F, T>);

impl<F, T> Drop for CancelOnDrop<'_, F, T> {
    fn drop(&mut self) {
        self.0.cancel(false);
    }
}
