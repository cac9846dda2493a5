//! This pool as a subject.

use std::collections::BTreeSet;
use std::panic::resume_unwind;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{io, thread};

use surepool::internals;
use surepool::{
    PoolHandle, RejectReason, ScheduledThreadPoolExecutor, SchedulerHandle, TaskHandle, ThreadPoolExecutor,
};

use super::{Stage, Subject};
use crate::format::{Call, Kind, Part, Pool, SHORT, Task};
use crate::interpret::{self, Handles, Host, Job};
use crate::transcript::Observations;

pub struct Surepool {
    owner: Owner,
    stage: Stage,
    parts: Arc<Parts>,
    handles: Handles,
    /// The names of the periodic tasks.
    periodic: Mutex<BTreeSet<String>>,
}

enum Owner {
    Pool(ThreadPoolExecutor),
    Scheduler(ScheduledThreadPoolExecutor),
}

/// The factory and the hooks.
#[derive(Default)]
struct Parts {
    broken: Mutex<BTreeSet<Part>>,
    before_hooks: AtomicUsize,
    after_hooks: AtomicUsize,
    panics_seen: AtomicUsize,
    terminated_hooks: AtomicUsize,
}

impl Parts {
    fn is_broken(&self, part: Part) -> bool {
        self.broken.lock().unwrap().contains(&part)
    }

    fn hook(&self, part: Part, calls: &AtomicUsize) {
        calls.fetch_add(1, SeqCst);
        if self.is_broken(part) {
            resume_unwind(Box::new("a broken hook"));
        }
    }
}

/// The two builders have these calls in common, but no trait.
macro_rules! build_with_parts {
    ($builder:expr, $parts:expr, $stage:expr) => {{
        let [factory, before, after, terminated] = [(); 4].map(|()| $parts.clone());
        let census = $stage.census().clone();
        $builder
            .thread_factory(move |worker| match factory.is_broken(Part::Factory) {
                true => Err(io::ErrorKind::OutOfMemory.into()),
                false => census.spawn(|| worker.run()),
            })
            .before_execute(move |_| before.hook(Part::BeforeHook, &before.before_hooks))
            .after_execute(move |panic| {
                after.panics_seen.fetch_add(usize::from(panic.is_some()), SeqCst);
                after.hook(Part::AfterHook, &after.after_hooks);
            })
            .terminated(move || terminated.hook(Part::TerminatedHook, &terminated.terminated_hooks))
            .build()
            .ok()?
    }};
}

impl Subject for Surepool {
    fn build(pool: &Pool, stage: &Stage) -> Option<Self> {
        let parts = Arc::new(Parts::default());
        let owner = match pool.kind {
            Kind::Pool => Owner::Pool(build_with_parts!(interpret::pool_builder(pool), parts, stage)),
            Kind::Scheduler => Owner::Scheduler(build_with_parts!(interpret::scheduler_builder(pool), parts, stage)),
        };
        Some(Self {
            owner,
            stage: stage.clone(),
            parts,
            handles: Handles::default(),
            periodic: Mutex::default(),
        })
    }

    fn has_call(_: &Call) -> bool {
        true
    }

    fn perform(&self, call: &Call) -> String {
        if let Call::Schedule {
            task, period: Some(_), ..
        } = call
        {
            self.periodic.lock().unwrap().insert(task.name.clone());
        }
        let result = interpret::perform(self, call);
        // A short delay has to run out even if no worker is free to wait for it.
        if let Call::Schedule { after, .. } = call
            && *after <= SHORT
        {
            thread::sleep(*after);
        }
        result
    }

    fn is_quiet(&self) -> bool {
        let soon = internals::now().plus(10 * SHORT);
        let are_distant = |deadlines: Vec<_>| deadlines.into_iter().all(|deadline| deadline > soon);
        self.stage.census().while_all_sleep(are_distant)
    }

    fn observe(&self, seen: &mut Observations) {
        interpret::observe(self, seen);
        let (pool, parts) = (self.pool(), &self.parts);
        seen.set("active_count", pool.active_count());
        seen.set("largest_pool_size", pool.largest_pool_size());
        seen.set("task_count", pool.task_count());
        seen.set("completed_task_count", pool.completed_task_count());
        seen.set("rejected_count", pool.rejected_count());
        seen.set("core_pool_size", pool.core_pool_size());
        if self.scheduler().is_none() {
            seen.set("maximum_pool_size", pool.maximum_pool_size());
        }
        seen.set("keep_alive_ms", pool.keep_alive_time().as_millis());
        seen.set("core_time_out", pool.allows_core_thread_time_out());
        seen.set("before_hooks", parts.before_hooks.load(SeqCst));
        seen.set("after_hooks", parts.after_hooks.load(SeqCst));
        seen.set("panics_seen_by_after_hook", parts.panics_seen.load(SeqCst));
        seen.set("terminated_hooks", parts.terminated_hooks.load(SeqCst));
    }

    fn stop(&self) {
        self.parts.broken.lock().unwrap().clear();
        self.pool().shutdown_now();
    }
}

impl Host for Surepool {
    fn pool(&self) -> &PoolHandle {
        match &self.owner {
            Owner::Pool(pool) => pool,
            Owner::Scheduler(scheduler) => scheduler,
        }
    }

    fn scheduler(&self) -> Option<&SchedulerHandle> {
        match &self.owner {
            Owner::Pool(_) => None,
            Owner::Scheduler(scheduler) => Some(scheduler),
        }
    }

    fn handles(&self) -> &Handles {
        &self.handles
    }

    fn job(&self, task: &Task) -> Job {
        let is_periodic = self.periodic.lock().unwrap().contains(&task.name);
        self.stage.repeating_job(task, is_periodic)
    }

    fn execute(&self, _: &str, task: surepool::Task, _: Option<&TaskHandle<()>>) -> Result<(), RejectReason> {
        self.pool().execute_task(task).map_err(|rejected| rejected.reason())
    }

    fn schedule(&self, task: &Task, after: Duration) -> Result<TaskHandle<()>, RejectReason> {
        let answer = self.scheduler().expect("a scheduler").schedule(after, self.job(task));
        answer.map(TaskHandle::from).map_err(|rejected| rejected.reason())
    }

    fn cancel(&self, _: &str, handle: &TaskHandle<()>, interrupting: bool) -> bool {
        handle.cancel(interrupting)
    }

    fn shutdown_now(&self) -> usize {
        let tasks = self.pool().shutdown_now();
        let count = tasks.len();
        let names = self.stage.dropped_by(|| drop(tasks));
        // The JDK's scheduler returns them in its heap's order.
        if !names.is_empty() && self.scheduler().is_none() {
            self.stage.note("handed_back", names.join(", "));
        }
        count
    }

    fn open(&self, gate: &str) {
        self.stage.open(gate);
    }

    fn set_broken(&self, part: Part, is_broken: bool) {
        let mut broken = self.parts.broken.lock().unwrap();
        if is_broken {
            broken.insert(part)
        } else {
            broken.remove(&part)
        };
    }
}
