//! Pools in known states.

use std::fmt::Debug;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use surepool::{
    Builder, Growth, JoinHandle, PoolHandle, Queue, RejectReason, Rejected, RejectionPolicy,
    ScheduledThreadPoolExecutor, SchedulerBuilder, TaskHandle, ThreadPoolExecutor, WorkerThread, executors,
};

use super::{Gate, HOUR, Log, eventually, patience, sleep_for_ever, watch};

pub fn sized(core: usize, maximum: usize) -> Builder {
    let builder = ThreadPoolExecutor::builder().keep_alive_time(HOUR);
    builder.core_pool_size(core).maximum_pool_size(maximum)
}

/// Builds a pool under the watchdog.
pub trait Start {
    type Pool;

    fn start(self) -> Self::Pool;
}

impl Start for Builder {
    type Pool = ThreadPoolExecutor;

    fn start(self) -> Self::Pool {
        watch();
        self.build().unwrap()
    }
}

impl Start for SchedulerBuilder {
    type Pool = ScheduledThreadPoolExecutor;

    fn start(self) -> Self::Pool {
        watch();
        self.build().unwrap()
    }
}

pub fn fixed(threads: usize) -> ThreadPoolExecutor {
    executors::fixed_builder(threads).start()
}

pub fn scheduler(threads: usize) -> ScheduledThreadPoolExecutor {
    executors::scheduled_builder(threads).start()
}

/// A queue of each ordering, with room for `capacity` tasks.
pub fn orderings(capacity: usize) -> [Queue; 3] {
    [Queue::unbounded(), Queue::priority(), Queue::custom(|_| ())].map(|queue| queue.with_capacity(capacity))
}

/// `builder` with each of `queues`, under each growth.
pub fn variants(builder: Builder, queues: impl IntoIterator<Item = Queue>) -> impl Iterator<Item = Builder> {
    queues.into_iter().flat_map(move |queue| {
        [Growth::QueueFirst, Growth::ThreadsFirst].map(|growth| builder.clone().queue(queue.clone()).growth(growth))
    })
}

/// `builder` with every kind of queue that can fill, under each growth. All but the synchronous hold `capacity` tasks.
pub fn fillable_variants(builder: Builder, capacity: usize) -> impl Iterator<Item = Builder> {
    variants(builder, orderings(capacity).into_iter().chain([Queue::synchronous()]))
}

/// Takes every place in the queue of a pool whose workers are all held.
#[track_caller]
pub fn fill(pool: &PoolHandle) {
    (pool.queue_len()..pool.queue_capacity()).for_each(|_| pool.execute(|| ()).unwrap());
}

/// Submits a task that is given its own pool.
#[track_caller]
pub fn inside<T: Send + 'static>(
    pool: &PoolHandle,
    task: impl FnOnce(&PoolHandle) -> T + Send + 'static,
) -> TaskHandle<T> {
    let own = pool.clone();
    pool.submit(move || task(&own)).unwrap()
}

/// Holds `count` workers at a gate.
#[track_caller]
pub fn occupy(pool: &PoolHandle, count: usize) -> Gate {
    let gate = Gate::closed();
    (0..count).for_each(|_| pool.execute(gate.task()).unwrap());
    gate.await_arrivals(count);
    gate
}

/// A pool with one worker, held at the gate.
pub fn busy(builder: Builder) -> (ThreadPoolExecutor, Gate) {
    let pool = builder.start();
    let gate = occupy(&pool, 1);
    (pool, gate)
}

/// A pool whose only worker is held at the gate, and whose only place in the queue is taken by the handle's task.
pub fn saturated(policy: RejectionPolicy) -> (ThreadPoolExecutor, Gate, TaskHandle<()>) {
    let (pool, gate) = busy(sized(1, 1).queue(Queue::bounded(1)).rejection_policy(policy));
    let queued = pool.submit(|| ()).unwrap();
    (pool, gate, queued)
}

/// Waits until no task is queued or running.
#[track_caller]
pub fn settle(pool: &PoolHandle) {
    assert_eq!(pool.await_idle(patience()), Ok(true), "{pool:?}");
}

#[track_caller]
pub fn assert_terminates(pool: &PoolHandle) {
    assert_eq!(pool.await_termination(patience()), Ok(true), "{pool:?}");
}

#[track_caller]
pub fn reason<T: Debug>(submission: Result<T, Rejected>) -> RejectReason {
    submission.unwrap_err().reason()
}

/// Tasks that run until they are interrupted.
pub struct Sleepers(Log<bool>);

impl Sleepers {
    pub fn new() -> Self {
        Self(Log::new())
    }

    pub fn task(&self) -> impl Fn() + Clone + Send + use<> {
        let write = self.0.writer();
        move || {
            write(false);
            write(sleep_for_ever().is_err());
        }
    }

    #[track_caller]
    pub fn await_asleep(&self, count: usize) {
        eventually(|| self.0.count() >= count);
    }

    pub fn interrupted(&self) -> usize {
        self.0.entries().into_iter().filter(|woke| *woke).count()
    }
}

/// A thread factory that can be told to fail, and counts its calls.
#[derive(Default)]
pub struct Factory(Arc<(AtomicBool, AtomicUsize)>);

impl Factory {
    pub fn failing() -> Self {
        let factory = Self::default();
        factory.set_failing(true);
        factory
    }

    pub fn set_failing(&self, fails: bool) {
        self.0.0.store(fails, SeqCst);
    }

    pub fn calls(&self) -> usize {
        self.0.1.load(SeqCst)
    }

    pub fn function(&self) -> impl Fn(WorkerThread) -> io::Result<JoinHandle> + Send + Sync + use<> {
        let shared = self.0.clone();
        move |worker| {
            shared.1.fetch_add(1, SeqCst);
            match shared.0.load(SeqCst) {
                true => Err(io::Error::other("out of threads")),
                false => worker.spawn(),
            }
        }
    }
}
