//! A worker that waits for a task tells its pool, which steps in if all its workers wait for one another (G9).

use std::mem;
use std::sync::Arc;

use super::Receipt;
use crate::sync::{self, Instant, Opaque};
use crate::wait::{Parker, Wake};

/// What holds up a wait for a task.
#[derive(Debug, Hash)]
pub(crate) enum Whereabouts {
    /// It has not started, and was last queued here.
    Queued(Receipt),
    RunningOn(Parker),
    /// The wait is over or can end at any time, as when the task was never queued.
    Elsewhere,
    /// The waiter has to say again what it waits for.
    Outdated,
}

/// A task that a thread waits for.
pub(crate) trait Awaited: Send + Sync {
    fn whereabouts(&self) -> Whereabouts;
}

/// A pool, to one of its workers.
pub(crate) trait Employer {
    /// Like [`Parker::wait`] with no deadline. It may run the awaited task instead, and then counts as notified.
    fn stall(&self, me: &Parker, awaited: Arc<dyn Awaited>) -> Wake;
}

sync::per_thread! {
    fn with_employment() -> Option<Opaque<Arc<dyn Employer>>>;
}

/// Runs `work`, which must not unwind, as a worker of `employer`.
pub(crate) fn work_for<R>(employer: Arc<dyn Employer>, work: impl FnOnce() -> R) -> R {
    let previous = with_employment(|employment| employment.replace(Opaque::new(employer)));
    let result = work();
    with_employment(|employment| mem::replace(employment, previous.flatten()));
    result
}

fn current() -> Option<Arc<dyn Employer>> {
    with_employment(|employment| employment.as_deref().cloned())?
}

/// Whether this thread is one of the workers that `employer` counts.
pub(crate) fn works_for(employer: &dyn Employer) -> bool {
    current().is_some_and(|current| std::ptr::addr_eq(&*current, employer))
}

/// [`Parker::wait`], for a thread that will be notified when the `awaited` task is done.
#[track_caller]
pub(crate) fn wait(me: &Parker, deadline: Instant, awaited: impl FnOnce() -> Arc<dyn Awaited>) -> Wake {
    match current() {
        Some(employer) if deadline == Instant::NEVER => employer.stall(me, awaited()),
        _ => me.wait(deadline),
    }
}
