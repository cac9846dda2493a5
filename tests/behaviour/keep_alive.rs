//! When idle workers leave. Times are only ever asserted from below, so a slow machine cannot fail them.

use surepool::{PoolHandle, Queue};

use crate::support::*;

/// Asserts that after `change` the pool shrinks to `size`, and no sooner than a [`MOMENT`] later.
#[track_caller]
fn assert_shrinks_after_a_moment(pool: &PoolHandle, size: usize, change: impl FnOnce()) {
    let before = pool.pool_size();
    stays(|| pool.pool_size() == before);
    let start = Instant::now();
    change();
    eventually(|| pool.pool_size() < before);
    assert!(start.elapsed() >= MOMENT);
    eventually(|| pool.pool_size() == size);
    stays(|| pool.pool_size() == size);
}

#[test]
fn workers_that_expire_together_stop_at_core() {
    let factory = Factory::default();
    let builder = sized(2, 8).queue(Queue::synchronous()).keep_alive_time(MOMENT);
    let pool = builder.thread_factory(factory.function()).start();
    let gate = occupy(&pool, 8);
    assert_shrinks_after_a_moment(&pool, 2, || gate.open());
    assert_eq!((factory.calls(), pool.largest_pool_size()), (8, 8));
}

#[test]
fn lowering_core_retires_idle_workers_after_a_fresh_keep_alive() {
    let pool = sized(3, 3).keep_alive_time(MOMENT).start();
    pool.prestart_all_core_threads();
    assert_shrinks_after_a_moment(&pool, 1, || pool.set_core_pool_size(1).unwrap());
}

#[test]
fn core_threads_expire_once_they_may_and_come_back_for_new_tasks() {
    let pool = sized(2, 2).keep_alive_time(MOMENT).start();
    pool.prestart_all_core_threads();
    assert_shrinks_after_a_moment(&pool, 0, || pool.allow_core_thread_time_out(true).unwrap());
    assert!(pool.allows_core_thread_time_out());
    pool.allow_core_thread_time_out(false).unwrap();
    pool.submit(nothing).unwrap().join().unwrap();
    (0..2).for_each(|_| stays(|| pool.pool_size() == 1));
}

#[test]
fn shortening_keep_alive_restarts_idle_timers() {
    let pool = sized(2, 2).allow_core_thread_time_out(true).start();
    pool.prestart_all_core_threads();
    assert_shrinks_after_a_moment(&pool, 0, || pool.set_keep_alive_time(MOMENT).unwrap());
    assert_eq!(pool.keep_alive_time(), MOMENT);
}

#[test]
fn lengthening_keep_alive_leaves_running_timers_alone() {
    // A try shows nothing if the worker's timer had not started, or had already run out, at the change.
    let mut pause = MOMENT;
    eventually(|| {
        pause = (2 * pause).min(20 * MOMENT);
        let pool = sized(0, 1).keep_alive_time(2 * pause).start();
        pool.submit(nothing).unwrap().join().unwrap();
        thread::sleep(pause);
        pool.set_keep_alive_time(HOUR).unwrap();
        let was_waiting = pool.pool_size() == 1;
        thread::sleep(2 * pause);
        was_waiting && pool.pool_size() == 0
    });
}

#[test]
fn with_no_keep_alive_the_last_worker_still_serves_every_task() {
    let pool = sized(0, 1).keep_alive_time(Duration::ZERO).start();
    for n in 0..200 {
        assert_eq!(pool.submit(move || n).unwrap().join().unwrap(), n);
    }
    eventually(|| pool.pool_size() == 0);
}

#[test]
fn the_longest_keep_alive_never_runs_out() {
    let pool = sized(0, 1).keep_alive_time(Duration::MAX).start();
    pool.submit(nothing).unwrap().join().unwrap();
    pool.set_keep_alive_time(Duration::MAX).unwrap();
    stays(|| pool.pool_size() == 1);
    assert_eq!(pool.keep_alive_time(), Duration::MAX);
    pool.set_keep_alive_time(Duration::ZERO).unwrap();
    eventually(|| pool.pool_size() == 0);
}

#[test]
fn setters_that_lower_nothing_do_not_keep_an_idle_worker_alive() {
    let pool = sized(0, 1).keep_alive_time(4 * MOMENT).start();
    pool.submit(nothing).unwrap().join().unwrap();
    while pool.pool_size() > 0 {
        pool.set_keep_alive_time(4 * MOMENT).unwrap();
        pool.resize(0, 1).unwrap();
        thread::sleep(MOMENT / 8);
    }
}
