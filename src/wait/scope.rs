//! Which interrupts the running task sees, when tasks run inside one another on one thread (G6).
//!
//! | interrupt | seen by | when the task ends |
//! |---|---|---|
//! | the thread's flag, as `shutdown_now` sets it | every task on the thread | it is set again if the task took it |
//! | a cancel's | the cancelled task, and none inside or outside it | it is gone |
//! | the task's own, from `interrupt_self` | that task | it goes to the caller, unless it only passes on a cancel's |

use std::mem;
use std::sync::Arc;

use super::Parker;
use crate::sync::{self, Opaque};

/// A task that a cancel can interrupt.
pub(crate) trait Interruptible: Send + Sync {
    /// Once true it stays so. Whoever makes it true notifies the thread that runs the task.
    fn was_interrupted(&self) -> bool;
}

#[derive(Default, Hash)]
struct Scope {
    task: Option<Opaque<Arc<dyn Interruptible>>>,
    has_taken_cancels_interrupt: bool,
    has_taken_threads_interrupt: bool,
    has_own_interrupt: bool,
}

sync::per_thread! {
    /// That of the innermost task. There is none outside a task, or in a worker's own task if that has no handle.
    fn with_scope() -> Option<Scope>;
}

fn edit<R: Default>(edit: impl FnOnce(&mut Scope) -> R) -> R {
    with_scope(|scope| scope.as_mut().map(edit))
        .flatten()
        .unwrap_or_default()
}

/// Holds the scope of the code outside, and returns to it when dropped.
pub(super) struct Outer(Option<Scope>);

impl Outer {
    #[inline]
    fn leave_for(inner: Option<Scope>) -> Self {
        Self(with_scope(|scope| mem::replace(scope, inner)).flatten())
    }

    pub(super) fn leave() -> Self {
        Self::leave_for(None)
    }
}

impl Drop for Outer {
    #[inline]
    fn drop(&mut self) {
        let Some(inner) = with_scope(|scope| mem::replace(scope, self.0.take())).flatten() else {
            return;
        };
        if inner.has_taken_threads_interrupt {
            Parker::current().interrupt();
        }
        if inner.has_own_interrupt && !inner.task.is_some_and(|task| task.was_interrupted()) {
            interrupt_self();
        }
    }
}

/// Runs `body` as a task of its own, which a cancel of `task` interrupts.
#[inline]
pub(crate) fn enclose<R>(task: Option<Arc<dyn Interruptible>>, body: impl FnOnce() -> R) -> R {
    let _outer = Outer::leave_for(Some(Scope {
        task: task.map(Opaque::new),
        ..Scope::default()
    }));
    body()
}

/// Like [`enclose`], for a task that the code outside did not ask to run: what it does to its own flag stays inside.
pub(crate) fn isolate(body: impl FnOnce()) {
    enclose(None, || {
        body();
        edit(|scope| scope.has_own_interrupt = false);
    });
}

pub(crate) fn interrupt_self() {
    let set = |scope: &mut Scope| {
        scope.has_own_interrupt = true;
        true
    };
    if !edit(set) {
        Parker::current().interrupt();
    }
}

/// Whether the running task has an interrupt, apart from the thread's.
pub(super) fn has_interrupt() -> bool {
    edit(|scope| scope.has_own_interrupt) || has_cancels_interrupt()
}

fn has_cancels_interrupt() -> bool {
    let task = edit(|scope| scope.task.clone().filter(|_| !scope.has_taken_cancels_interrupt));
    task.is_some_and(|task| task.was_interrupted())
}

/// Clears the running task's interrupts, given whether it has just cleared the thread's. Says whether there was any.
pub(super) fn take_interrupts(took_threads: bool) -> bool {
    let took_cancels = has_cancels_interrupt();
    let took_own = edit(|scope| {
        scope.has_taken_threads_interrupt |= took_threads;
        scope.has_taken_cancels_interrupt |= took_cancels;
        mem::take(&mut scope.has_own_interrupt)
    });
    took_threads || took_cancels || took_own
}
