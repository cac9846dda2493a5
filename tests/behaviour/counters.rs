//! The counters, and `await_idle`.

use surepool::{Interrupted, Queue, RejectionPolicy, interrupt};

use crate::support::*;

#[test]
fn the_snapshot_and_the_getters_agree_on_every_counter() {
    let pool = sized(2, 2).queue(Queue::bounded(3)).start();
    for task in [fail, fail, fail, fail, nothing, nothing, nothing] {
        pool.submit(task).unwrap();
        settle(&pool);
    }
    let gate = occupy(&pool, 1);
    pool.resize(1, 1).unwrap();
    eventually(|| pool.pool_size() == 1);
    (0..8).for_each(|_| drop(pool.execute(nothing)));

    let all = pool.statistics();
    assert_eq!(
        [all.pool_size, all.active_count, all.largest_pool_size, all.queue_len],
        [1, 1, 2, 3]
    );
    assert_eq!(
        [
            pool.pool_size(),
            pool.active_count(),
            pool.largest_pool_size(),
            pool.queue_len()
        ],
        [1, 1, 2, 3]
    );
    assert_eq!(
        [
            all.task_count,
            all.completed_task_count,
            all.rejected_count,
            all.panicked_count
        ],
        [11, 7, 5, 4]
    );
    let getters = [
        pool.task_count(),
        pool.completed_task_count(),
        pool.rejected_count(),
        pool.panicked_count(),
    ];
    assert_eq!(getters, [11, 7, 5, 4]);

    pool.shutdown();
    gate.open();
    assert_terminates(&pool);
    assert_eq!((pool.task_count(), pool.completed_task_count()), (11, 11));
    assert_eq!(
        (pool.pool_size(), pool.active_count(), pool.largest_pool_size()),
        (0, 0, 2)
    );
}

#[test]
fn debug_reads_like_the_jdks_to_string() {
    let (pool, gate, _) = saturated(RejectionPolicy::Abort);
    let running = "[Running, pool size = 1, active threads = 1, queued tasks = 1, completed tasks = 0]";
    assert_eq!(format!("{pool:?}"), format!("ThreadPoolExecutor{running}"));
    assert_eq!(format!("{:?}", pool.handle()), format!("PoolHandle{running}"));
    pool.shutdown();
    assert_mentions(format!("{pool:?}"), &["[Shutting down, "]);
    gate.open();
    assert_terminates(&pool);
    assert_mentions(
        format!("{pool:?}"),
        &["[Terminated, pool size = 0", "completed tasks = 2]"],
    );

    let scheduler = scheduler(1);
    assert_mentions(format!("{scheduler:?}"), &["ScheduledThreadPoolExecutor[Running"]);
    assert_mentions(format!("{:?}", scheduler.handle()), &["SchedulerHandle[Running"]);
}

#[test]
fn a_pool_with_nothing_to_do_is_idle_at_once() {
    let pool = fixed(2);
    assert_eq!(pool.await_idle(Duration::MAX), Ok(true));
    pool.prestart_all_core_threads();
    assert_eq!(pool.await_idle(Duration::ZERO), Ok(true));
    pool.shutdown();
    assert_eq!(pool.await_idle(Duration::MAX), Ok(true));
}

#[test]
fn await_idle_times_out_or_is_interrupted_while_a_task_runs() {
    let (pool, _gate) = busy(sized(1, 1));
    assert_eq!(pool.await_idle(Duration::ZERO), Ok(false));
    assert_eq!(pool.await_idle(MOMENT), Ok(false));
    interrupt::interrupt_self();
    assert_eq!(pool.await_idle(Duration::MAX), Err(Interrupted));
}

#[test]
fn await_idle_covers_tasks_that_tasks_submit() {
    fn fan_out(pool: surepool::PoolHandle, depth: u32) {
        for pool in vec![pool; if depth > 0 { 2 } else { 0 }] {
            pool.clone().execute(move || fan_out(pool, depth - 1)).unwrap();
        }
    }
    let pool = fixed(3);
    fan_out(pool.handle(), 7);
    settle(&pool);
    assert_eq!(pool.completed_task_count(), 254);
}

#[test]
fn await_idle_wakes_however_the_last_task_ends() {
    for (last, shuts_down) in [(nothing as fn(), false), (fail, false), (nothing, true)] {
        let (pool, gate) = busy(sized(1, 1));
        pool.execute(last).unwrap();
        let handle = pool.handle();
        let waiter = thread::spawn(move || handle.await_idle(Duration::MAX));
        stays(|| !waiter.is_finished());
        if shuts_down {
            pool.shutdown();
        }
        gate.open();
        assert_eq!(waiter.join().unwrap(), Ok(true));
    }
}

#[test]
fn await_idle_wakes_when_the_last_scheduled_task_is_cancelled() {
    let pool = scheduler(1);
    let (distant, handle) = (pool.schedule(HOUR, nothing).unwrap(), pool.handle());
    let waiter = thread::spawn(move || handle.await_idle(Duration::MAX));
    stays(|| !waiter.is_finished());
    distant.cancel(false);
    assert_eq!(waiter.join().unwrap(), Ok(true));
}

#[test]
fn an_idle_moment_counts_even_if_more_work_follows_at_once() {
    let (pool, mut gate) = busy(sized(1, 1));
    let handle = pool.handle();
    let waiter = thread::spawn(move || handle.await_idle(Duration::MAX));
    // The pool is idle only for an instant in each round, and the waiter may not be there yet for the first.
    eventually(|| {
        let next = Gate::closed();
        gate.open();
        while pool.active_count() > 0 {
            thread::yield_now();
        }
        pool.execute(next.task()).unwrap();
        next.await_arrivals(1);
        gate = next;
        waiter.is_finished()
    });
    assert_eq!(waiter.join().unwrap(), Ok(true));
}
