//! Prestarting, and changing a running pool's sizes.

use surepool::{ConfigError, Queue, RejectReason, interrupt};

use crate::support::*;

#[test]
fn prestart_fills_the_core_and_no_more() {
    let pool = sized(3, 5).start();
    assert!(pool.prestart_core_thread());
    assert_eq!(pool.pool_size(), 1);
    assert_eq!(pool.prestart_all_core_threads(), 2);
    assert!(!pool.prestart_core_thread());
    assert_eq!((pool.prestart_all_core_threads(), pool.pool_size()), (0, 3));
    assert_eq!((pool.active_count(), pool.task_count()), (0, 0));
    assert_eq!(sized(0, 1).start().prestart_all_core_threads(), 0);
}

#[test]
fn raising_core_starts_a_thread_for_each_queued_task_up_to_the_increase() {
    for (queued, threads) in [(0, 1), (2, 3), (9, 4)] {
        let (pool, gate) = busy(sized(1, 8));
        (0..queued).for_each(|_| pool.execute(gate.task()).unwrap());
        pool.set_core_pool_size(4).unwrap();
        assert_eq!(pool.pool_size(), threads);
        gate.await_arrivals(threads);
    }
}

#[test]
fn raising_the_maximum_starts_no_thread() {
    let (pool, _gate) = busy(sized(1, 1));
    pool.execute(nothing).unwrap();
    pool.set_maximum_pool_size(4).unwrap();
    assert_eq!((pool.pool_size(), pool.maximum_pool_size()), (1, 4));
}

#[test]
fn lowering_core_does_nothing_under_a_backlog() {
    let pool = sized(2, 2).keep_alive_time(Duration::ZERO).start();
    let (first, second) = (occupy(&pool, 2), Gate::closed());
    (0..2).for_each(|_| pool.execute(second.task()).unwrap());
    pool.set_core_pool_size(1).unwrap();
    first.open();
    second.await_arrivals(2);
    second.open();
    eventually(|| pool.pool_size() == 1);
}

#[test]
fn lowering_the_maximum_retires_workers_between_tasks() {
    let pool = fixed(3);
    let (first, second) = (occupy(&pool, 3), Gate::closed());
    (0..3).for_each(|_| pool.execute(second.task()).unwrap());
    pool.resize(1, 1).unwrap();
    assert_eq!(pool.pool_size(), 3);
    first.open();
    second.await_arrivals(1);
    eventually(|| pool.pool_size() == 1);
    assert_eq!(second.arrivals(), 1);
}

#[test]
fn lowering_the_maximum_retires_idle_workers_at_once() {
    let pool = sized(0, 3).queue(Queue::synchronous()).start();
    occupy(&pool, 3).open();
    settle(&pool);
    stays(|| pool.pool_size() == 3);
    pool.set_maximum_pool_size(1).unwrap();
    eventually(|| pool.pool_size() == 1);
}

#[test]
fn no_setter_interrupts_a_task() {
    let pool = fixed(2);
    let gate = Gate::closed();
    let tasks = [(); 2].map(|()| pool.submit(gate.then(interrupt::is_interrupted)).unwrap());
    gate.await_arrivals(2);
    pool.set_core_pool_size(0).unwrap();
    pool.set_maximum_pool_size(1).unwrap();
    pool.set_keep_alive_time(MOMENT).unwrap();
    pool.allow_core_thread_time_out(true).unwrap();
    pool.set_queue_capacity(1).unwrap();
    gate.open();
    assert_eq!(tasks.map(|task| task.join().unwrap()), [false, false]);
}

#[test]
fn each_size_is_checked_against_the_other_and_a_refusal_changes_nothing() {
    let pool = sized(2, 4).start();
    let above = |core, maximum| Err(ConfigError::CoreAboveMaximum { core, maximum });
    assert_eq!(pool.set_core_pool_size(5), above(5, 4));
    assert_eq!(pool.set_core_pool_size(usize::MAX), above(usize::MAX, 4));
    assert_eq!(pool.set_maximum_pool_size(1), above(2, 1));
    assert_eq!(pool.resize(9, 8), above(9, 8));
    assert_eq!(pool.resize(0, 0), Err(ConfigError::ZeroMaximum));
    assert_eq!(pool.set_maximum_pool_size(0), Err(ConfigError::ZeroMaximum));
    assert_eq!((pool.core_pool_size(), pool.maximum_pool_size()), (2, 4));
    pool.set_maximum_pool_size(usize::MAX).unwrap();
    pool.set_core_pool_size(usize::MAX).unwrap();
}

#[test]
fn resize_moves_both_sizes_in_either_direction() {
    let pool = sized(2, 4).start();
    for (core, maximum) in [(10, 20), (0, 1), (3, 3)] {
        pool.resize(core, maximum).unwrap();
        assert_eq!((pool.core_pool_size(), pool.maximum_pool_size()), (core, maximum));
    }
}

#[test]
fn lowering_the_capacity_loses_nothing() {
    let (pool, gate) = busy(sized(1, 1).queue(Queue::bounded(3)));
    let log = Log::new();
    (0..3).for_each(|n| pool.execute(log.task(n)).unwrap());
    pool.set_queue_capacity(1).unwrap();
    assert_eq!((pool.queue_capacity(), pool.queue_len()), (1, 3));
    assert_eq!(reason(pool.execute(nothing)), RejectReason::Saturated);
    gate.open();
    pool.close();
    assert_eq!(log.entries(), [0, 1, 2]);
}

#[test]
fn a_capacity_needs_a_queue_that_has_one() {
    assert_eq!(fixed(1).set_queue_capacity(0), Err(ConfigError::ZeroQueueCapacity));
    let error = Err(ConfigError::QueueHasNoCapacity { capacity: 5 });
    assert_eq!(surepool::executors::cached().set_queue_capacity(5), error);
    assert_eq!(scheduler(1).set_queue_capacity(5), error);
}

#[test]
fn setters_work_on_a_terminated_pool_and_start_nothing() {
    let pool = fixed(1);
    pool.shutdown();
    pool.resize(3, 4).unwrap();
    assert_eq!((pool.core_pool_size(), pool.prestart_all_core_threads()), (3, 0));
    assert!(pool.is_terminated());
}
