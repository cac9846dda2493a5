//! Pool after pool, each called at random from several threads and shut down at a random moment.
//!
//! The seed fixes the settings and each thread's calls, though not their interleaving. `SUREPOOL_SEED` changes it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::{env, io};

use fastrand::Rng;
use surepool::{
    CancelHandle, CompletionService, Growth, JoinHandle, PoolHandle, Queue, Rejected, RejectionPolicy, SchedulerHandle,
    Task, TaskHandle, WorkerThread, executors, interrupt,
};

use crate::process::{MOST_THREADS, alone_with_steady_heap, heap, peak_of_threads, threads};
use crate::soak_ledger::{Ledger, Planned, planned_panic};
use crate::support::*;

const CALLERS: u64 = 4;
/// The name of each thread that a factory has set up.
const PREPARED: &str = "prepared";

/// The longest that any call to a pool has taken.
static LONGEST_CALL: Mutex<Duration> = Mutex::new(Duration::ZERO);

fn brief(rng: &mut Rng) -> Duration {
    Duration::from_micros(rng.u64(1..100))
}

/// Fails one call in `odds`, in one of four ways.
fn flaky_factory(seed: u64, odds: u64) -> impl Fn(WorkerThread) -> io::Result<JoinHandle> + Send + Sync {
    let rng = Mutex::new(Rng::with_seed(seed));
    move |worker| {
        let roll = rng.lock().unwrap().u64(..4 * odds);
        match roll {
            0 => Err(io::Error::other("out of threads")),
            1 => planned_panic(),
            2 => thread::Builder::new().spawn(|| drop(worker)),
            3 => thread::Builder::new().spawn(|| {
                let _unrun = worker;
                planned_panic()
            }),
            _ => thread::Builder::new().name(PREPARED.into()).spawn(|| worker.run()),
        }
    }
}

/// One pool's life, as its callers share it.
struct Life {
    pool: PoolHandle,
    scheduler: Option<SchedulerHandle>,
    /// Whether a policy may drop tasks. Otherwise one may wait without limit.
    discards: bool,
    /// One in this many tasks without a handle panics, and so costs a thread.
    panic_odds: u32,
    /// Tasks that nobody cancels. Those handed back are run by hand, so only a policy may drop one.
    kept: Arc<Ledger>,
    cancellable: Arc<Ledger>,
}

impl Life {
    fn policy(&self, rng: &mut Rng) -> RejectionPolicy {
        match rng.u8(..6) {
            0 => RejectionPolicy::Abort,
            1 => RejectionPolicy::CallerRuns,
            2 => RejectionPolicy::BlockFor(brief(rng)),
            3 => RejectionPolicy::custom(|rejected, _| Err(rejected)),
            4 if self.discards => RejectionPolicy::Discard,
            5 if self.discards => RejectionPolicy::DiscardOldest,
            _ => RejectionPolicy::Block,
        }
    }

    fn submit(&self, ledger: &Arc<Ledger>, rng: &mut Rng) -> Option<TaskHandle<()>> {
        let task = ledger.task(rng.u8(..20) == 0);
        self.pool
            .submit_with_priority(rng.i32(-1..2), task)
            .map_err(run_by_hand)
            .ok()
    }

    /// Makes one call, and gives a handle that has to resolve by the end.
    fn call(&self, rng: &mut Rng) -> Option<CancelHandle> {
        let pool = &self.pool;
        match rng.u32(..1000) {
            0..=849 => {
                _ = pool
                    .execute(self.kept.task(rng.u32(..self.panic_odds) == 0))
                    .map_err(run_by_hand)
            }
            850..=889 => return Some(self.submit(&self.kept, rng)?.cancel_handle()),
            890..=899 => {
                // With no further call from this thread to help the task along (G2).
                let handle = self.submit(&self.kept, rng)?;
                handle.wait().unwrap();
                assert!(self.discards || !handle.is_cancelled());
            }
            900..=929 => {
                let handle = self.submit(&self.cancellable, rng)?;
                let has_cancelled = if rng.bool() {
                    handle.cancel(rng.bool())
                } else {
                    pool.remove(&handle)
                };
                assert!(!has_cancelled || handle.is_cancelled());
                return Some(handle.cancel_handle());
            }
            930..=949 => return self.schedule(rng),
            950..=957 => self.submit_from_inside(rng),
            958..=964 => self.run_batch(rng),
            _ => self.tune(rng),
        }
        None
    }

    /// A task that submits to its own pool, and may wait for what it submitted (G9).
    fn submit_from_inside(&self, rng: &mut Rng) {
        let (own, task, waits) = (self.pool.clone(), self.kept.task(false), rng.bool());
        let outer = move || match own.submit(task) {
            // `shutdown_now` may interrupt the wait.
            Ok(handle) if waits => _ = handle.wait(),
            Ok(_) => {}
            Err(rejected) => run_by_hand(rejected),
        };
        self.pool.execute(outer).unwrap_or_else(run_by_hand);
    }

    fn schedule(&self, rng: &mut Rng) -> Option<CancelHandle> {
        let (scheduler, ledger) = (self.scheduler.as_ref()?, self.cancellable.clone());
        let period = Duration::from_millis(5);
        let handle = match rng.u8(..8) {
            0 => scheduler
                .schedule_at_fixed_rate(brief(rng), period, move || ledger.task(false)())
                .ok()?,
            1 => scheduler
                .schedule_with_fixed_delay(brief(rng), period, move || ledger.task(true)())
                .ok()?,
            _ => scheduler.schedule(brief(rng), ledger.task(false)).ok()?,
        };
        if rng.bool() {
            handle.cancel(rng.bool());
        }
        Some(handle.cancel_handle())
    }

    fn run_batch(&self, rng: &mut Rng) {
        let (pool, tasks) = (&self.pool, [(); 3].map(|()| self.cancellable.task(rng.u8(..4) == 0)));
        let limit = if rng.bool() { brief(rng) } else { Duration::MAX };
        match rng.u8(..4) {
            0 => assert!(
                pool.invoke_all_timeout(tasks, limit)
                    .iter()
                    .flatten()
                    .all(TaskHandle::is_done)
            ),
            1 => drop(pool.invoke_any_timeout(tasks, limit)),
            2 => pool.map(tasks, 2, |task| task()).take(2).for_each(drop),
            _ => {
                let mut service = CompletionService::new(pool);
                let accepted = tasks.into_iter().filter_map(|task| service.submit(task).ok()).count();
                assert_eq!(service.count(), accepted);
            }
        }
    }

    fn tune(&self, rng: &mut Rng) {
        let pool = &self.pool;
        match rng.u8(..11) {
            0 => drop(pool.resize(rng.usize(..4), rng.usize(..5))),
            1 => drop(pool.set_core_pool_size(rng.usize(..4))),
            2 => drop(pool.set_maximum_pool_size(rng.usize(..5))),
            3 => drop(pool.set_queue_capacity(rng.usize(..400))),
            4 => drop(pool.set_keep_alive_time([Duration::ZERO, brief(rng), HOUR, Duration::MAX][rng.usize(..4)])),
            5 => drop(pool.allow_core_thread_time_out(rng.bool())),
            6 => pool.set_rejection_policy(self.policy(rng)),
            7 => pool.purge(),
            8 => _ = pool.prestart_core_thread(),
            9 => _ = pool.await_idle(Duration::from_nanos(1)),
            _ => {
                let counts = pool.statistics();
                assert!(counts.active_count <= counts.pool_size && counts.completed_task_count <= counts.task_count);
            }
        }
    }

    /// Calls the pool until a little after it is shut down, which this caller does after `calls`.
    fn call_until_shutdown(&self, mut rng: Rng, calls: usize) -> Vec<CancelHandle> {
        let (mut handles, mut late_calls, mut longest) = (Vec::new(), 0, Duration::ZERO);
        for call in 0.. {
            let start = Instant::now();
            match (call == calls, rng.bool()) {
                (true, true) => self.pool.shutdown(),
                (true, false) => self.pool.shutdown_now().into_iter().for_each(run_task),
                _ => handles.extend(surviving(|| self.call(&mut rng)).flatten()),
            }
            longest = longest.max(start.elapsed());
            assert!(!interrupt::is_interrupted(), "a cancel's interrupt outlived its task");
            late_calls += usize::from(self.pool.is_shutdown());
            if late_calls == 5 {
                break;
            }
        }
        note_call(longest);
        handles
    }
}

fn note_call(time: Duration) {
    let mut longest = LONGEST_CALL.lock().unwrap();
    *longest = time.max(*longest);
}

/// Lets only planned panics pass unnoticed.
fn surviving<T>(call: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(call))
        .map_err(|payload| assert!(payload.is::<Planned>()))
        .ok()
}

fn run_task(task: Task) {
    surviving(|| task.run());
}

fn run_by_hand(rejected: Rejected) {
    run_task(rejected.into_task());
}

/// Builds, abuses and closes one pool. Gives how many tasks ran.
fn live(seed: u64) -> usize {
    let (mut rng, ends) = (Rng::with_seed(seed), Log::new());
    let (core, factory) = (rng.usize(..4), flaky_factory(seed, [2, 10, 1000][rng.usize(..3)]));
    let unprepared = Log::new();
    let note = unprepared.task(());
    let check_thread = move |_: &Task| _ = (thread::current().name() != Some(PREPARED)).then(&note);
    let (mut plain, mut timed) = (None, None);
    let pool: &PoolHandle = if rng.u8(..6) == 0 {
        let builder = executors::scheduled_builder(core).thread_factory(factory);
        timed.insert(builder.before_execute(check_thread).terminated(ends.task(())).start())
    } else {
        let queue = match rng.u8(..12) {
            0 => Queue::synchronous(),
            1 => Queue::priority(),
            2 => Queue::custom(Task::priority).with_capacity(50),
            3..=6 => Queue::bounded(rng.usize(1..300)),
            _ => Queue::unbounded(),
        };
        let builder = sized(core, core + rng.usize(1..3)).queue(queue).thread_factory(factory);
        let builder = builder.growth([Growth::QueueFirst, Growth::ThreadsFirst][rng.usize(..2)]);
        plain.insert(builder.before_execute(check_thread).terminated(ends.task(())).start())
    };
    let life = Life {
        pool: pool.clone(),
        scheduler: timed.as_ref().map(|timed| timed.handle()),
        discards: rng.u8(..4) == 0,
        panic_odds: if rng.u8(..40) == 0 { 1 } else { 400 },
        kept: Arc::default(),
        cancellable: Arc::default(),
    };

    let handles = thread::scope(|scope| {
        let (life, calls) = (&life, rng.usize(..1200));
        let callers = (0..CALLERS).map(|caller| {
            let (rng, calls) = (rng.fork(), calls + 50 * caller as usize);
            scope.spawn(move || life.call_until_shutdown(rng, calls))
        });
        Vec::from_iter(
            Vec::from_iter(callers)
                .into_iter()
                .flat_map(|caller| caller.join().unwrap()),
        )
    });
    let closing = Instant::now();
    plain.into_iter().for_each(|pool| pool.close());
    timed.into_iter().for_each(|pool| pool.close());
    note_call(closing.elapsed());

    let counts = life.pool.statistics();
    assert_eq!(
        (counts.completed_task_count, counts.queue_len, ends.count()),
        (counts.task_count, 0, 1)
    );
    assert!(handles.iter().all(CancelHandle::is_done));
    assert_eq!(
        unprepared.count(),
        0,
        "tasks ran on a thread that the factory did not set up"
    );
    let may_be_lost = if life.discards {
        counts.rejected_count as usize
    } else {
        0
    };
    life.kept.balance(may_be_lost) + life.cancellable.balance(usize::MAX)
}

fn soak(min_lives: u64, min_tasks: usize) {
    let first_seed: u64 = env::var("SUREPOOL_SEED").map_or(0, |seed| seed.parse().expect("SUREPOOL_SEED is a number"));
    // What std and the watchdog set up once is not the pool's.
    let threads_before = threads();
    peak_of_threads(|| _ = live(first_seed));
    let (heap_before, start) = (heap(), Instant::now());

    let (mut lives, mut tasks) = (0, 0);
    let peak = peak_of_threads(|| {
        while lives < min_lives || tasks < min_tasks {
            let seed = first_seed.wrapping_add(lives);
            tasks += catch_unwind(|| live(seed)).unwrap_or_else(|_| panic!("failed with SUREPOOL_SEED={seed}"));
            lives += 1;
        }
    });
    let longest = *LONGEST_CALL.lock().unwrap();
    eprintln!("{lives} pools ran {tasks} tasks in {:.1?}", start.elapsed());
    eprintln!("at most {peak} threads were alive at once, and the longest call took {longest:.1?}");
    // A pool has at most 5 workers. The rest is room for leaving threads that a busy machine is slow to finish.
    assert!(peak <= MOST_THREADS);
    // A call may wait behind a whole backlog, so this is only meant to catch one that starves.
    assert!(longest <= patience() / 6);
    eventually(|| threads() <= threads_before && heap() <= heap_before + 1024);
}

#[test]
fn two_hundred_pools() {
    alone_with_steady_heap(|| soak(200, 200_000));
}

#[test]
#[ignore = "takes minutes"]
fn a_hundred_thousand_pools_and_a_hundred_million_tasks() {
    alone_with_steady_heap(|| soak(100_000, 100_000_000));
}
