//! `Growth::ThreadsFirst`.

use surepool::{Builder, Growth, Queue, RejectReason};

use crate::support::*;

fn threads_first(core: usize, maximum: usize) -> Builder {
    sized(core, maximum).growth(Growth::ThreadsFirst)
}

#[test]
fn admission_goes_maximum_then_queue_then_rejection() {
    let pool = threads_first(1, 3).queue(Queue::bounded(2)).start();
    let gate = Gate::closed();
    for expected in [(1, 0), (2, 0), (3, 0), (3, 1), (3, 2)] {
        pool.execute(gate.task()).unwrap();
        assert_eq!((pool.pool_size(), pool.queue_len()), expected);
    }
    assert_eq!(reason(pool.execute(nothing)), RejectReason::Saturated);
    pool.shutdown();
    assert_eq!(reason(pool.execute(nothing)), RejectReason::ShutDown);
}

#[test]
fn an_idle_thread_is_used_before_one_is_added_even_below_core() {
    let pool = threads_first(1000, 1000).start();
    // A worker is idle only a moment after its task has ended, so a try can come too soon.
    eventually(|| {
        let before = pool.pool_size();
        pool.submit(nothing).unwrap().join().unwrap();
        pool.pool_size() == before
    });
    assert!(pool.pool_size() < 1000);
}

#[test]
fn panics_and_rejections_do_not_spoil_the_count_of_idle_threads() {
    let pool = threads_first(0, 3).queue(Queue::bounded(1)).start();
    for _ in 0..5 {
        let gate = Gate::closed();
        for started in 1..=3 {
            pool.execute(gate.then(fail)).unwrap();
            gate.await_arrivals(started);
        }
        pool.execute(nothing).unwrap();
        assert_eq!(reason(pool.execute(nothing)), RejectReason::Saturated);
        gate.open();
        settle(&pool);
    }
}

#[test]
fn raising_the_maximum_starts_threads_for_the_backlog() {
    let (pool, gate) = busy(threads_first(1, 1));
    (0..4).for_each(|_| pool.execute(gate.task()).unwrap());
    pool.set_maximum_pool_size(3).unwrap();
    gate.await_arrivals(3);
    assert_eq!((pool.pool_size(), pool.queue_len()), (3, 2));
}

#[test]
fn a_task_is_queued_if_no_extra_thread_can_be_had() {
    let (pool, gate) = busy(threads_first(1, 2));
    pool.set_thread_factory(Factory::failing().function());
    let queued = pool.submit(|| 7).unwrap();
    gate.open();
    assert_eq!(queued.join().unwrap(), 7);
}

#[test]
fn no_task_is_stranded_when_the_last_worker_expires() {
    let pool = threads_first(0, 1).keep_alive_time(Duration::ZERO).start();
    for n in 0..200 {
        assert_eq!(pool.submit(move || n).unwrap().join().unwrap(), n);
    }
}

#[test]
fn threads_above_core_expire() {
    let factory = Factory::default();
    let pool = threads_first(1, 4)
        .keep_alive_time(MOMENT)
        .thread_factory(factory.function())
        .start();
    occupy(&pool, 4).open();
    eventually(|| pool.pool_size() == 1);
    stays(|| pool.pool_size() == 1 && factory.calls() == 4);
}
