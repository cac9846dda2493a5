//! Springs a trap at one place where the pool runs users' code, and checks that the pool is none the worse.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::OnceLock;

use surepool::{Builder, PoolHandle, Queue, ScheduledThreadPoolExecutor, ThreadPoolExecutor};

use crate::support::*;

/// One worker, and one place in the queue.
pub fn one_place() -> Builder {
    sized(1, 1).queue(Queue::bounded(1))
}

struct Sprung;

/// What a trap does, the first time that it is reached.
type Action = fn(&PoolHandle);

fn panic(_: &PoolHandle) {
    resume_unwind(Box::new(Sprung));
}

/// Takes each of the pool's locks.
fn call_back(pool: &PoolHandle) {
    pool.statistics();
    pool.purge();
    pool.set_rejection_policy(pool.rejection_policy());
    pool.resize(pool.core_pool_size(), pool.maximum_pool_size()).unwrap();
    pool.await_idle(Duration::from_nanos(1)).ok();
    pool.await_termination(Duration::from_nanos(1)).ok();
    pool.submit(nothing).map(|handle| pool.remove(&handle)).ok();
}

fn stop(pool: &PoolHandle) {
    pool.shutdown();
    pool.shutdown_now();
}

#[derive(Clone)]
pub struct Trap(Arc<State>);

struct State {
    action: Action,
    pool: OnceLock<PoolHandle>,
    was_reached: AtomicBool,
    has_ended: AtomicBool,
}

impl Trap {
    pub fn spring(&self) {
        if !self.0.was_reached.swap(true, SeqCst) {
            let state = self.0.clone();
            let _end = on_drop(move || state.has_ended.store(true, SeqCst));
            (self.0.action)(self.0.pool.get().unwrap());
        }
    }

    pub fn on_call(&self) -> impl Fn() + Clone + Send + Sync + use<> {
        let trap = self.clone();
        move || trap.spring()
    }

    pub fn on_drop(&self) -> OnDrop {
        on_drop(self.on_call())
    }

    /// Builds the pool that the trap acts on, which lives until the checks are done.
    pub fn pool(&self, builder: Builder) -> PoolHandle {
        let pool = builder.start();
        self.keep(pool.handle(), Owner::Pool(pool))
    }

    pub fn scheduler(&self) -> surepool::SchedulerHandle {
        let pool = scheduler(1);
        let handle = pool.handle();
        self.keep((*handle).clone(), Owner::Scheduler(pool));
        handle
    }

    fn keep(&self, pool: PoolHandle, owner: Owner) -> PoolHandle {
        OWNER.set(Some(owner));
        self.0.pool.get_or_init(|| pool).clone()
    }
}

#[expect(dead_code, reason = "held to be dropped")]
enum Owner {
    Pool(ThreadPoolExecutor),
    Scheduler(ScheduledThreadPoolExecutor),
}

thread_local! {
    static OWNER: std::cell::Cell<Option<Owner>> = const { std::cell::Cell::new(None) };
}

/// Where a panic at some place is to go.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Panic {
    IsContained,
    ReachesTheCaller,
}

/// Runs `scene` with a trap that panics, one that calls the pool, and one that stops it.
pub fn check(expected: Panic, scene: impl Fn(&Trap)) {
    check_panic(expected, &scene);
    for action in [call_back, stop] {
        assert_eq!(run(action, &scene), Panic::IsContained);
    }
}

pub fn check_panic(expected: Panic, scene: impl Fn(&Trap)) {
    assert_eq!(run(panic, scene), expected);
}

fn run(action: Action, scene: impl Fn(&Trap)) -> Panic {
    let trap = Trap(Arc::new(State {
        action,
        pool: OnceLock::new(),
        was_reached: false.into(),
        has_ended: false.into(),
    }));
    let outcome = match catch_unwind(AssertUnwindSafe(|| scene(&trap))) {
        Ok(()) => Panic::IsContained,
        Err(payload) if payload.is::<Sprung>() => Panic::ReachesTheCaller,
        Err(failure) => resume_unwind(failure),
    };
    eventually(|| trap.0.has_ended.load(SeqCst));

    let pool = trap.0.pool.get().unwrap();
    settle(pool);
    if !pool.is_shutdown() {
        assert_eq!(pool.submit(|| 7).unwrap().join().unwrap(), 7);
    }
    drop(OWNER.take());
    assert!(pool.is_terminated());
    assert_eq!(
        (pool.completed_task_count(), pool.active_count()),
        (pool.task_count(), 0)
    );
    outcome
}
