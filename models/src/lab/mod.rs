//! A pool under observation. Calls made through a [`Lab`] are recorded, and the guarantees are checked against the
//! records: some at every step, the rest whenever the scenario comes to rest.

mod checks;
mod ledger;
mod tasks;

use std::io;
use std::ops::Deref;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use surepool::internals::{self, JoinHandle};
use surepool::{
    Builder, PoolHandle, RejectReason, Rejected, RejectionPolicy, ScheduledHandle, SchedulerBuilder, SchedulerHandle,
    Task, TaskHandle, WorkerThread,
};

use crate::search::{self, Latch, learn, reached};
pub use ledger::{Fate, TaskName};
use ledger::{Ledger, Record};
pub use tasks::Does;

/// A pool, and the record of what was asked of it. Calls that need no record go straight to the pool.
#[derive(Clone)]
pub struct Lab {
    pool: PoolHandle,
    scheduler: Option<SchedulerHandle>,
    ledger: Ledger,
    /// Closes the pool.
    owner: Arc<Mutex<Option<Box<dyn Send>>>>,
}

impl Lab {
    /// Builds the pool. The lab takes its termination hook.
    pub fn new(builder: Builder) -> Self {
        let ledger = Ledger::watching();
        let pool = builder
            .terminated(ledger.termination_hook())
            .build()
            .expect("a valid configuration");
        Self::owning(pool.handle(), None, ledger, Box::new(pool))
    }

    /// Builds a scheduler.
    pub fn scheduled(builder: SchedulerBuilder) -> Self {
        let ledger = Ledger::watching();
        let scheduler = builder
            .terminated(ledger.termination_hook())
            .build()
            .expect("a valid configuration");
        Self::owning(
            PoolHandle::clone(&scheduler),
            Some(scheduler.handle()),
            ledger,
            Box::new(scheduler),
        )
    }

    fn owning(pool: PoolHandle, scheduler: Option<SchedulerHandle>, ledger: Ledger, owner: Box<dyn Send>) -> Self {
        let discards = matches!(
            pool.rejection_policy(),
            RejectionPolicy::Discard | RejectionPolicy::DiscardOldest
        );
        ledger.edit(|book| book.policy_discards = discards);
        Self {
            pool,
            scheduler,
            ledger,
            owner: Arc::new(Mutex::new(Some(owner))),
        }
    }

    /// A gate for tasks to wait at, which opens after `count` arrivals or with the tear-down.
    pub fn gate(&self, count: u64) -> Latch {
        let gate = Latch::new(count);
        self.ledger.edit(|book| book.gates.push(gate));
        gate
    }

    /// Starts another caller.
    pub fn spawn(&self, calls: impl FnOnce(&Lab) + Send + 'static) {
        let lab = self.clone();
        search::spawn(move || calls(&lab));
    }

    /// Lets the set-up come to rest, and begins exploring.
    pub fn begin(&self) {
        search::quiesce();
        search::begin_exploring();
    }

    pub fn execute(&self, name: TaskName, does: Does) -> Result<(), RejectReason> {
        self.execute_task(name, Task::new(self.task(name, does)))
    }

    /// For a task made by [`Lab::task`].
    pub fn execute_task(&self, name: TaskName, task: Task) -> Result<(), RejectReason> {
        internals::traced("call", || self.record_answer(name, self.pool.execute_task(task)))
    }

    pub fn submit(&self, name: TaskName, does: Does) -> Result<TaskHandle<()>, RejectReason> {
        let handle = self.record_answer(name, self.pool.submit(self.task(name, does)))?;
        self.record_handle(name, &handle);
        Ok(handle)
    }

    pub fn scheduler(&self) -> &SchedulerHandle {
        self.scheduler.as_ref().expect("a lab made by Lab::scheduled")
    }

    pub fn schedule(&self, name: TaskName, delay: Duration, does: Does) -> Result<ScheduledHandle<()>, RejectReason> {
        let task = self.task(name, does);
        let earliest = search::peek_clock().plus(delay);
        self.ledger.edit_task(name, |record| record.not_before = earliest);
        let handle = self.record_answer(name, self.scheduler().schedule(delay, task))?;
        let latest = search::peek_clock().plus(delay);
        self.ledger.edit_task(name, |record| record.due_by = latest);
        self.record_handle(name, &handle);
        Ok(handle)
    }

    /// Has G8 checked for this handle.
    pub fn record_handle(&self, name: TaskName, handle: &TaskHandle<()>) {
        self.ledger.edit_task(name, |record| {
            record.handle = Some(internals::Opaque::known_as(name, handle.cancel_handle()))
        });
    }

    fn record_answer<T>(&self, name: TaskName, answer: Result<T, Rejected>) -> Result<T, RejectReason> {
        let answer = answer.map_err(|rejected| {
            let reason = rejected.reason();
            reached(&format!("{name} rejected: {reason:?}"));
            self.take_back(rejected.into_task());
            reason
        });
        if answer.is_ok() {
            reached(&format!("{name} accepted"));
        }
        self.ledger.record_answer(name, answer.is_ok());
        answer
    }

    fn take_back(&self, task: Task) {
        let me = search::this_thread();
        self.ledger.edit(|book| book.taking_back.insert(me));
        drop(task);
        // A cancel may have dropped the closure already.
        self.ledger.edit(|book| book.taking_back.remove(&me));
    }

    pub fn cancel(&self, name: TaskName, may_interrupt: bool) -> bool {
        let handle = self.ledger.edit_task(name, |record| {
            record.may_be_dropped = true;
            record.may_be_interrupted |= may_interrupt;
            record.handle.clone()
        });
        let cancelled = learn(handle).expect("a task with a handle").cancel(may_interrupt);
        reached(&format!("{name} cancel: {cancelled}"));
        cancelled
    }

    /// Declares that the scenario asks for this task to be dropped unrun, by `remove` for instance.
    pub fn allow_drop(&self, name: TaskName) {
        self.ledger.edit_task(name, |record| record.may_be_dropped = true);
    }

    /// Declares that a batch call may cancel and interrupt this task.
    pub fn allow_cancel(&self, name: TaskName) {
        self.ledger.edit_task(name, |record| {
            (record.may_be_dropped, record.may_be_interrupted) = (true, true)
        });
    }

    /// Returns how many tasks were handed back.
    pub fn shutdown_now(&self) -> usize {
        let drained = self.pool.shutdown_now();
        self.ledger.edit(|book| book.shutdown_now_returned = true);
        let count = drained.len();
        drained.into_iter().for_each(|task| self.take_back(task));
        if count > 0 {
            reached("drained");
        }
        count
    }

    /// Drops the pool's owner.
    pub fn close(&self) {
        let owner = self.owner.lock().expect("never poisoned").take();
        drop(owner);
    }

    /// What has become of a task so far.
    pub fn fate(&self, name: TaskName) -> Option<Fate> {
        learn(self.ledger.edit_task(name, |record| record.fate))
    }

    /// Whether a task has begun and ended.
    pub fn has_ended(&self, name: TaskName) -> bool {
        learn(self.ledger.edit_task(name, |record: &mut Record| {
            record.fate == Some(Fate::Ran) && !record.is_running
        }))
    }

    /// Waits until nothing can move, and checks the guarantees.
    pub fn settle(&self) {
        search::quiesce();
        self.check_at_rest();
    }

    /// Settles, requires that every caller has returned, and tears the pool down.
    pub fn finish(self) {
        self.finish_after(|_| {});
    }

    /// Like [`Lab::finish`], with the scenario's own checks of the final state.
    pub fn finish_after(self, checks: impl FnOnce(&Lab)) {
        search::quiesce();
        let is_first_visit = search::end_exploring();
        if is_first_visit {
            self.check_at_rest();
            self.check_callers_returned();
            checks(&self);
        }
        self.shutdown_now();
        self.ledger
            .edit(|book| book.gates.clone())
            .into_iter()
            .for_each(Latch::open);
        if is_first_visit {
            self.settle();
        }
        self.close();
        search::quiesce();
        self.ledger.edit(|book| book.tasks.clear());
    }
}

impl Deref for Lab {
    type Target = PoolHandle;

    fn deref(&self) -> &PoolHandle {
        &self.pool
    }
}

/// A thread factory that fails the calls for which `fails` holds. They are counted from 0.
pub fn flaky_factory(
    fails: impl Fn(u64) -> bool + Send + Sync + 'static,
) -> impl Fn(WorkerThread) -> io::Result<JoinHandle> + Send + Sync + 'static {
    let calls = internals::Word::new("factory calls", 0);
    move |worker| {
        if fails(calls.increment()) {
            reached("spawn failed");
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        worker.spawn()
    }
}
