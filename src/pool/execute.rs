//! Admission: `execute`, its recheck, and `add_worker`.
//!
//! A task travels through these functions as `&mut Option<Task>`. It is `None` exactly when the pool has accepted it.

use std::io;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;

use super::ctl::Snapshot;
use super::{Growth, Pool, PoolHandle, Rejected, RunState};
use crate::queue::Kind;
use crate::sync::{self, Opaque};
use crate::task::{Task, TaskHandle, Ticket};

impl PoolHandle {
    /// Runs `task` on one of the pool's threads. If it panics, that thread is replaced.
    ///
    /// # Errors
    /// If the pool is shut down or saturated and the [policy](crate::RejectionPolicy) says so, or if it has no thread
    /// and cannot start one. The error has the task.
    #[inline]
    pub fn execute(&self, task: impl FnOnce() + Send + 'static) -> Result<(), Rejected> {
        self.execute_task(Task::new(task))
    }

    /// Like [`execute`](Self::execute), with a handle that gets the task's value or its panic.
    ///
    /// # Errors
    /// As [`execute`](Self::execute).
    #[inline]
    pub fn submit<T: Send + 'static>(
        &self,
        task: impl FnOnce() -> T + Send + 'static,
    ) -> Result<TaskHandle<T>, Rejected> {
        let (task, handle) = Task::with_handle(task);
        self.execute_task(task).map(|()| handle)
    }

    /// Like [`execute`](Self::execute). In a [priority queue](crate::Queue::priority) the highest priority runs first,
    /// and other tasks have priority 0.
    ///
    /// # Errors
    /// As [`execute`](Self::execute).
    pub fn execute_with_priority(&self, priority: i32, task: impl FnOnce() + Send + 'static) -> Result<(), Rejected> {
        self.execute_task(Task::new(task).with_priority(priority))
    }

    /// Like [`submit`](Self::submit), with a [priority](Self::execute_with_priority).
    ///
    /// # Errors
    /// As [`execute`](Self::execute).
    pub fn submit_with_priority<T: Send + 'static>(
        &self,
        priority: i32,
        task: impl FnOnce() -> T + Send + 'static,
    ) -> Result<TaskHandle<T>, Rejected> {
        let (task, handle) = Task::with_handle(task);
        self.execute_task(task.with_priority(priority)).map(|()| handle)
    }

    /// Like [`execute`](Self::execute), for a task that was handed back or has a tag.
    ///
    /// # Errors
    /// As [`execute`](Self::execute).
    #[inline]
    pub fn execute_task(&self, task: Task) -> Result<(), Rejected> {
        self.0.execute(task)
    }
}

/// The size that a new worker must stay within.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Bound {
    /// Only a pool with no worker at all gets one.
    First,
    Core,
    Maximum,
}

/// How an admission differs from the usual.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub(crate) struct Terms {
    /// The queue counts as holding at least this many tasks.
    pub(super) min_capacity: usize,
    /// This many places in the queue are kept for blocked submitters.
    pub(super) reserved: usize,
    /// No thread is started while the pool has one.
    pub(super) shuns_spawning: bool,
}

impl Terms {
    fn bound(self, usual: Bound) -> Bound {
        if self.shuns_spawning { Bound::First } else { usual }
    }
}

/// Why a worker was not added, or a task not admitted.
#[derive(Debug, Hash)]
pub(crate) enum Refusal {
    ShutDown,
    AtLimit,
    SpawnFailed(Opaque<io::Error>),
}

pub(crate) type Admission = Result<(), Refusal>;

impl Pool {
    /// Inlined, so that the caller builds the task where it stays until it is queued. Moving it right after building it
    /// stalls the processor for as long as taking a lock does.
    #[inline(always)]
    fn execute(self: &Arc<Self>, task: Task) -> Result<(), Rejected> {
        let task = &mut Some(task);
        let terms = Terms {
            reserved: self.room.len(),
            ..Terms::default()
        };
        let admission = match terms.reserved > 0 && self.has_nothing_to_spare() {
            true => Err(Refusal::AtLimit),
            false => self.admit(task, terms),
        };
        match admission {
            Ok(()) => Ok(()),
            Err(refusal) => self.reject(task, refusal, terms),
        }
    }

    /// With no queue to keep places in, whatever comes free is for the submitters that are blocked already.
    fn has_nothing_to_spare(&self) -> bool {
        matches!(self.queue.kind(), Kind::Synchronous) && !self.ctl.is_at_least(RunState::ShutDown)
    }

    /// The JDK's `execute`, short of rejecting.
    #[inline]
    pub(crate) fn admit(self: &Arc<Self>, task: &mut Option<Task>, terms: Terms) -> Admission {
        sync::traced("execute", || {
            self.report_if_idle();
            match (self.queue.kind(), self.settings.growth) {
                (Kind::Delay, _) => self.delayed_execute(task),
                (_, Growth::QueueFirst) => self.admit_queue_first(task, terms),
                (_, Growth::ThreadsFirst) => self.admit_threads_first(task, terms),
            }
        })
    }

    #[inline]
    fn admit_queue_first(self: &Arc<Self>, task: &mut Option<Task>, terms: Terms) -> Admission {
        // 1. Below the core size, start a thread with the task.
        let mut ctl = self.ctl.get();
        if self.limits.read(|limits| ctl.workers() < limits.core) {
            if self.add_worker(task, terms.bound(Bound::Core)).is_ok() {
                return Ok(());
            }
            ctl = self.ctl.get();
        }
        // 2. Otherwise queue it.
        if ctl.is_running() {
            if matches!(self.queue.kind(), Kind::Synchronous) {
                // No recheck: the claimed worker cannot leave without the task, whatever the run state.
                if self.queue.hand_off(task) {
                    return Ok(());
                }
            } else if let Some(ticket) = self.queue.offer(task, terms.min_capacity, terms.reserved) {
                return self.recheck(task, ticket);
            }
        }
        // 3. If the queue is full, start a thread up to the maximum.
        self.add_worker(task, terms.bound(Bound::Maximum))
    }

    fn admit_threads_first(self: &Arc<Self>, task: &mut Option<Task>, terms: Terms) -> Admission {
        if self.ctl.is_at_least(RunState::ShutDown) {
            return Err(Refusal::ShutDown);
        }
        if self.queue.hand_off(task) {
            return Ok(());
        }
        let refusal = match self.add_worker(task, terms.bound(Bound::Maximum)) {
            Ok(()) => return Ok(()),
            Err(Refusal::ShutDown) => return Err(Refusal::ShutDown),
            Err(refusal) => refusal,
        };
        let Some(ticket) = self.queue.offer(task, terms.min_capacity, terms.reserved) else {
            // A worker may have gone idle since the first try, and a synchronous queue has no other way in.
            return if self.queue.hand_off(task) {
                Ok(())
            } else {
                Err(refusal)
            };
        };
        self.recheck(task, ticket)?;
        // Offer against expiry: a worker left after the pool was seen at its maximum, and before the task was queued.
        self.add_workers_for_backlog(Bound::Maximum, 1);
        Ok(())
    }

    /// The scheduler's admission. Every task is queued, since a new worker would run its first task at once.
    fn delayed_execute(self: &Arc<Self>, task: &mut Option<Task>) -> Admission {
        if self.ctl.is_at_least(RunState::ShutDown) {
            return Err(Refusal::ShutDown);
        }
        let ticket = self.queue.offer(task, 0, 0).ok_or(Refusal::AtLimit)?;
        self.ensure_prestart();
        // Unlike the JDK's, this withdraws a task that the after-shutdown policies would keep: the pool may have
        // terminated before it arrived (D3).
        self.recheck(task, ticket)
    }

    pub(crate) fn ensure_prestart(self: &Arc<Self>) {
        self.add_worker(&mut None, Bound::Core).ok();
    }

    /// Makes sure that somebody will run a task that has just been queued, or else takes it back.
    #[inline]
    fn recheck(self: &Arc<Self>, task: &mut Option<Task>, ticket: Ticket) -> Admission {
        sync::traced("recheck", || {
            let (is_running, has_worker) = self.ctl.read(|ctl| (ctl.is_running(), ctl.has_started_worker()));
            // Offer against shutdown: the pool may have seen an empty queue and ended.
            if !is_running && self.withdraw(task, ticket) {
                return Err(Refusal::ShutDown);
            }
            // Offer against the last worker's exit, or against a failing spawn (D6). With core 0, the normal start.
            if !has_worker
                && let Err(error) = self.ensure_worker()
                && self.withdraw(task, ticket)
            {
                return Err(Refusal::SpawnFailed(error));
            }
            // Every worker may be waiting for this very task (G9).
            self.review_stalls();
            Ok(())
        })
    }

    /// False if the task has left the queue in some other way, and so counts as accepted.
    #[cold]
    fn withdraw(&self, task: &mut Option<Task>, ticket: Ticket) -> bool {
        *task = self.remove(ticket);
        task.is_some()
    }

    /// Returns once a started worker will look at the queue, or none is needed. A merely reserved slot will not do,
    /// since its spawn can fail (D6).
    #[cold]
    pub(super) fn ensure_worker(self: &Arc<Self>) -> Result<(), Opaque<io::Error>> {
        sync::repeat("ensure_worker", (), |()| {
            let (has_worker, has_reservation) = self.ctl.read(|ctl| (ctl.has_started_worker(), ctl.starting() > 0));
            if has_worker {
                return Break(Ok(()));
            }
            if has_reservation {
                return self
                    .await_launches()
                    .map_or_else(|error| Break(Err(Opaque::new(error))), Continue);
            }
            match self.add_worker(&mut None, Bound::Maximum) {
                Ok(()) | Err(Refusal::ShutDown) => Break(Ok(())),
                Err(Refusal::AtLimit) => Continue(()),
                Err(Refusal::SpawnFailed(error)) => Break(Err(error)),
            }
        })
    }

    /// Starts up to `most` workers, for as long as tasks are queued and `bound` allows.
    pub(super) fn add_workers_for_backlog(self: &Arc<Self>, bound: Bound, most: usize) {
        for _ in 0..most {
            if !self.has_free_slot(self.ctl.get(), bound)
                || self.queue.is_empty()
                || self.add_worker(&mut None, bound).is_err()
            {
                break;
            }
        }
    }

    /// Starts a worker, with `first_task` if there is one.
    pub(super) fn add_worker(self: &Arc<Self>, first_task: &mut Option<Task>, bound: Bound) -> Result<(), Refusal> {
        sync::traced("add_worker", || {
            self.reserve_slot(first_task.is_some(), bound)?;
            self.launch(first_task)
        })
    }

    /// The CAS loop of `addWorker`. Only a lost CAS is retried, and each round judges the state and the count afresh.
    pub(super) fn reserve_slot(&self, has_task: bool, bound: Bound) -> Result<(), Refusal> {
        sync::repeat("reserve_slot", (), |()| {
            let ctl = self.ctl.get();
            // After `shutdown` a worker is still allowed, without a task of its own, to drain the queue.
            if ctl.state() >= RunState::Stop || !ctl.is_running() && (has_task || self.queue.is_empty()) {
                return Break(Err(Refusal::ShutDown));
            }
            if !self.has_free_slot(ctl, bound) {
                return Break(Err(Refusal::AtLimit));
            }
            // Against another caller for the same slot (G3), and against termination (G4).
            match self.ctl.compare_and_increment_worker_count(ctl) {
                true => Break(Ok(())),
                false => Continue(()),
            }
        })
    }

    #[track_caller]
    fn has_free_slot(&self, ctl: Snapshot, bound: Bound) -> bool {
        self.limits.read(|limits| match bound {
            Bound::First => ctl.workers() == 0,
            Bound::Core => ctl.workers() < limits.core,
            Bound::Maximum => ctl.workers() < limits.maximum,
        })
    }
}
