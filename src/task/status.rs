//! A task's cell, whatever its closure and its result: asking after it, and waiting for it.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;
use std::task::Waker;

use super::employer::{self, Awaited};
use super::{Receipt, TaskError};
use crate::interrupt::Interrupted;
use crate::sync::{self, Instant, Word};
use crate::wait::scope::{self, Interruptible};
use crate::wait::{Parker, Wake};

// The values of a cell's resolution. It changes once.
pub(super) const UNRESOLVED: u64 = 0;
pub(super) const RETURNED: u64 = 1;
pub(super) const PANICKED: u64 = 2;
pub(super) const CANCELLED: u64 = 3;
pub(super) const CANCELLED_AND_INTERRUPTED: u64 = 4;

/// How far a task has come, as its handle sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "State")]
pub enum TaskState {
    /// It is queued or running.
    Running,
    /// It has returned a value.
    Success,
    /// It has panicked.
    Failed,
    /// It was cancelled, or dropped without being run.
    Cancelled,
}

pub(crate) trait Status: Awaited + Interruptible {
    fn resolution(&self) -> &Word;

    fn cancel(&self, may_interrupt: bool) -> bool;

    /// Has `thread` notified when the cell resolves, or no longer. Says whether it has resolved.
    fn enlist(&self, thread: &Parker, is_waiting: bool) -> bool;

    /// Replaces the waker that is woken when the cell resolves. Says whether it has resolved.
    fn set_waker(&self, waker: Option<Waker>) -> bool;

    /// Records where the task is queued. Says whether it is cancelled already.
    fn keep_receipt(&self, receipt: Receipt) -> bool;

    /// The receipt, whatever has become of the task since.
    fn receipt(&self) -> Option<Receipt>;

    fn is_done(&self) -> bool {
        self.resolution().read(|resolution| resolution != UNRESOLVED)
    }

    fn is_cancelled(&self) -> bool {
        self.resolution().read(|resolution| resolution >= CANCELLED)
    }

    fn state(&self) -> TaskState {
        self.resolution().read(|resolution| match resolution {
            UNRESOLVED => TaskState::Running,
            RETURNED => TaskState::Success,
            PANICKED => TaskState::Failed,
            _ => TaskState::Cancelled,
        })
    }
}

/// A cell, whatever its closure.
pub(super) trait Outcome<T>: Status {
    /// Takes the result out of a resolved cell.
    fn collect(&self) -> Result<T, TaskError>;

    fn into_status(self: Arc<Self>) -> Arc<dyn Status>;
}

/// Waits until the cell resolves, and says whether it did before the deadline.
pub(super) fn await_done<T>(cell: &Arc<dyn Outcome<T>>, deadline: Instant) -> Result<bool, Interrupted> {
    sync::hint::expect_soon(cell.resolution(), deadline);
    if cell.is_done() {
        return Ok(true);
    }
    let me = Parker::current();
    sync::repeat("await_done", Wake::Notified, |wake| {
        let is_resolved = cell.enlist(&me, wake == Wake::Notified);
        match wake {
            Wake::Notified if !is_resolved => Continue(employer::wait(&me, deadline, || cell.clone().into_status())),
            Wake::Interrupted if !is_resolved => Break(Err(Interrupted)),
            // Interrupt against completion: the result wins, and the interrupt stays pending.
            Wake::Interrupted => {
                scope::interrupt_self();
                Break(Ok(true))
            }
            _ => Break(Ok(is_resolved)),
        }
    })
}
