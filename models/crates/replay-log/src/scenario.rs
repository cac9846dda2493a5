//! One random execution: a random pool, and threads that make random calls on it.

use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use surepool::internals::{self, JoinHandle};
use surepool::{
    Growth, PoolHandle, Queue, Rejected, RejectionPolicy, Task, ThreadPoolExecutor, WorkerThread, interrupt,
};
use surepool_models::search;

use crate::calls::{logged, logged_body, planned_panic};
use crate::log::{self, log};
use crate::projection::{self, identity_of, report};

/// The pool and the dice, shared by every thread, task and hook of the execution.
#[derive(Clone)]
struct World {
    rng: Arc<Mutex<Rng>>,
    pool: Arc<Mutex<Option<PoolHandle>>>,
    /// The highest maximum size.
    size: usize,
    /// One in this many spawns goes wrong.
    spawn_odds: usize,
    /// Whether a factory is submitting. Nested ones would leave the log unsure which launch a call is made from.
    is_in_factory: Arc<AtomicBool>,
}

pub fn run(mut rng: Rng) {
    // Most races need few threads, and show more often with few.
    let (callers, size) = match rng.usize(..20) {
        0 => (rng.usize(4..=10), 10),
        1..8 => (rng.usize(2..=4), 3),
        _ => (rng.usize(2..=3), rng.usize(1..=2)),
    };
    let world = World {
        size,
        spawn_odds: [2, 5, usize::MAX, usize::MAX][rng.usize(..4)],
        rng: Arc::new(Mutex::new(rng)),
        pool: Arc::default(),
        is_in_factory: Arc::default(),
    };
    log().count_new_thread();
    search::watch(projection::record);
    let owner = world.build();
    search::begin_exploring();
    // A second round of callers finds the workers asleep.
    for callers in [world.below(3), callers] {
        for _ in 0..callers {
            let (world, calls) = (world.clone(), 1 + world.below(3));
            search::spawn(move || (0..calls).for_each(|_| world.call(world.below(24))));
        }
        rest();
    }
    logged("shutdown", &[], |_| owner.shutdown());
    rest();
    logged("close", &[], |_| owner.close());
    search::quiesce();
    world.pool.lock().expect("never poisoned").take();
    log().lines.push("closed", []);
    log::flush();
}

fn rest() {
    search::quiesce();
    log().lines.push("rest", []);
}

impl World {
    fn below(&self, bound: usize) -> usize {
        let mut rng = self.rng.lock().expect("never poisoned");
        let roll = rng.usize(..bound);
        // The dice are part of the state, or the search would find that one state has two futures.
        search::set_ghost_state(rng.get_seed());
        search::learn(roll)
    }

    fn one_in(&self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    fn pool(&self) -> PoolHandle {
        self.pool.lock().expect("never poisoned").clone().expect("it is built")
    }

    fn sizes(&self) -> (usize, usize) {
        let maximum = 1 + self.below(self.size);
        (self.below(maximum + 1), maximum)
    }

    /// In nanoseconds.
    fn keep_alive(&self) -> u64 {
        (1 + self.below(60) as u64) * 1_000_000_000
    }

    fn build(&self) -> ThreadPoolExecutor {
        let (core, maximum) = self.sizes();
        let (core_times_out, is_threads_first, is_synchronous) = (self.one_in(4), self.one_in(4), self.one_in(5));
        let queue = match self.below(3) {
            _ if is_synchronous => Queue::synchronous(),
            0 => Queue::unbounded(),
            1 => Queue::priority(),
            _ => Queue::bounded(1 + self.below(2)),
        };
        let policy = match self.below(12) {
            0 => RejectionPolicy::CallerRuns,
            1 => RejectionPolicy::Discard,
            2..4 => RejectionPolicy::DiscardOldest,
            // The specification's rarest steps are those of a blocked submitter after a failed spawn.
            4..7 => RejectionPolicy::Block,
            _ => RejectionPolicy::Abort,
        };
        let keep_alive = self.keep_alive();
        let flags = [core_times_out, is_synchronous, is_threads_first].map(u64::from);
        let settings = [core as u64, maximum as u64]
            .into_iter()
            .chain(flags)
            .chain([keep_alive]);
        log().lines.push(&format!("pool {policy:?}"), settings);

        let (for_factory, for_hook) = (self.clone(), self.clone());
        let builder = match self.one_in(3) {
            true => ThreadPoolExecutor::builder(),
            false => {
                let may_submit = matches!(policy, RejectionPolicy::Abort);
                ThreadPoolExecutor::builder().thread_factory(move |worker| for_factory.start(worker, may_submit))
            }
        };
        let owner = builder
            .core_pool_size(core)
            .maximum_pool_size(maximum)
            .allow_core_thread_time_out(core_times_out)
            .keep_alive_time(Duration::from_nanos(keep_alive))
            .growth([Growth::QueueFirst, Growth::ThreadsFirst][usize::from(is_threads_first)])
            .queue(queue)
            .rejection_policy(policy)
            .before_execute(move |task| for_hook.before(task))
            .terminated(|| report(|projection| projection.emit("hook", [])))
            .build()
            .expect("a valid configuration");
        *self.pool.lock().expect("never poisoned") = Some(owner.handle());
        owner
    }

    fn start(&self, worker: WorkerThread, may_submit: bool) -> io::Result<JoinHandle> {
        if may_submit && self.one_in(8) && !self.is_in_factory.swap(true, SeqCst) {
            self.call(usize::MAX);
            self.is_in_factory.store(false, SeqCst);
        }
        if !self.one_in(self.spawn_odds) {
            return worker.spawn();
        }
        match self.below(4) {
            // The thread runs although the factory reports a failure.
            0 => drop(worker.spawn()?),
            // The factory succeeds, and the thread's set-up fails.
            1 => return internals::spawn(None, worker.name(), None, || drop(worker)),
            _ => {}
        }
        Err(io::ErrorKind::OutOfMemory.into())
    }

    fn before(&self, task: &Task) {
        let is_skipped = self.one_in(16);
        report(|projection| projection.task_begins(if is_skipped { "skip" } else { "run" }, identity_of(task)));
        if is_skipped {
            planned_panic();
        }
    }

    /// Makes the call that `which` stands for. Most numbers are `execute`.
    fn call(&self, which: usize) {
        let pool = self.pool();
        match which {
            0..3 => logged("shutdown", &[], |_| pool.shutdown()),
            3..5 => logged("shutdown_now", &[], |_| pool.shutdown_now()),
            5..7 => self.resize(),
            7 => {
                let allow = self.one_in(2);
                logged("allow_core_thread_time_out", &[allow.into()], |_| {
                    pool.allow_core_thread_time_out(allow)
                })
            }
            8 => {
                let time = self.keep_alive();
                logged("set_keep_alive_time", &[time], |_| {
                    pool.set_keep_alive_time(Duration::from_nanos(time))
                })
            }
            9 => logged("prestart_core_thread", &[], |_| pool.prestart_core_thread()),
            10 => self.execute_and_remove(),
            _ => logged("execute", &[], |call| {
                let world = self.clone();
                self.execute(call, Task::new(logged_body(call, move || world.work())))
            }),
        };
    }

    fn resize(&self) -> u64 {
        let (pool, (core, maximum)) = (self.pool(), self.sizes());
        match self.below(8) {
            0 => logged("set_core_pool_size", &[core as u64], |_| pool.set_core_pool_size(core)),
            // It may be zero, or below the core size.
            1 => logged("set_maximum_pool_size", &[core as u64], |_| {
                pool.set_maximum_pool_size(core)
            }),
            _ => logged("resize", &[core as u64, maximum as u64], |_| pool.resize(core, maximum)),
        }
    }

    fn execute_and_remove(&self) -> u64 {
        let mut handle = None;
        let submitter = logged("execute", &[], |call| {
            let (task, its_handle) = Task::with_handle(logged_body(call, || true));
            handle = Some(its_handle);
            self.execute(call, task)
        });
        let handle = handle.expect("the call was made");
        logged("remove", &[submitter], |_| self.pool().remove(&handle))
    }

    fn execute(&self, call: u64, task: Task) -> Result<(), Rejected> {
        let task = task.with_priority(self.below(3) as i32).with_tag(call);
        report(|projection| projection.will_submit(identity_of(&task)));
        self.pool().execute_task(task)
    }

    /// False if the task is to panic.
    fn work(&self) -> bool {
        let is_on_worker = matches!(search::this_thread(), search::ThreadName::Worker(_));
        match self.below(12) {
            0..2 if is_on_worker => return false,
            2..5 => _ = interrupt::interrupted(),
            // Not `execute`, which could block every worker on its own pool.
            5 => self.call(self.below(10)),
            _ => {}
        }
        true
    }
}
