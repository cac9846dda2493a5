//! Threads that leave a pool end independently of each other, and `close` outlasts them all.

use std::cell::Cell;
use std::sync::Barrier;

use surepool::{Builder, Queue};

use crate::support::*;

/// More than the pool joins in one batch.
const THREADS: usize = 20;

/// Has `action` run among this thread's thread-local destructors.
fn at_thread_exit(action: impl FnOnce() + Send + Sync + 'static) {
    thread_local!(static AT_EXIT: Cell<Option<OnDrop>> = const { Cell::new(None) });
    AT_EXIT.set(Some(on_drop(action)));
}

/// Workers leave one after another, each after a task that ends in `end`. Every destructor waits for all the others.
#[track_caller]
fn assert_leavers_can_wait_for_each_other(builder: Builder, end: fn()) {
    let (pool, meeting, log) = (builder.start(), Arc::new(Barrier::new(THREADS)), Log::new());
    for left in 1..=THREADS {
        let (meeting, note) = (meeting.clone(), log.writer());
        let destructor = move || {
            note("began");
            meeting.wait();
            note("ended");
        };
        let task = move || {
            at_thread_exit(destructor);
            end();
        };
        pool.execute(task).unwrap();
        eventually(|| log.count() >= left);
    }
    pool.close();
    assert_eq!(log.count(), 2 * THREADS);
}

#[test]
fn the_destructors_of_workers_that_died_can_wait_for_each_other() {
    assert_leavers_can_wait_for_each_other(sized(1, 1), fail);
}

#[test]
fn the_destructors_of_workers_that_expired_can_wait_for_each_other() {
    let builder = sized(0, 1).keep_alive_time(Duration::ZERO).queue(Queue::synchronous());
    assert_leavers_can_wait_for_each_other(builder, nothing);
}

#[test]
fn the_destructors_of_workers_that_leave_after_shutdown_can_wait_for_each_other() {
    for end in [nothing, fail] {
        let (pool, gate, log) = (fixed(THREADS), Gate::closed(), Log::new());
        let meeting = Arc::new(Barrier::new(THREADS));
        for _ in 0..THREADS {
            let (meeting, note) = (meeting.clone(), log.writer());
            let task = move || {
                at_thread_exit(move || note(meeting.wait().is_leader()));
                end();
            };
            pool.execute(gate.then(task)).unwrap();
        }
        pool.shutdown();
        gate.open();
        pool.close();
        assert_eq!(log.count(), THREADS);
    }
}

#[test]
fn close_outlasts_a_thread_that_left_long_before() {
    let (pool, gate) = (fixed(1), Gate::closed());
    let pause = gate.task();
    let first = move || {
        at_thread_exit(pause);
        fail();
    };
    pool.execute(first).unwrap();
    (0..THREADS).for_each(|_| pool.execute(fail).unwrap());
    let handle = pool.handle();
    let closer = thread::spawn(|| pool.close());
    gate.await_arrivals(1);
    eventually(|| handle.pool_size() == 0 && handle.queue_len() == 0);
    stays(|| !closer.is_finished());
    gate.open();
    closer.join().unwrap();
}
