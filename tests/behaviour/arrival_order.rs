//! Blocked submitters get in in order of arrival.

use surepool::{Builder, PoolHandle, Queue, RejectReason, Rejected, RejectionPolicy, Task, ThreadPoolExecutor};

use crate::support::*;

type Submitter = thread::JoinHandle<Result<(), Rejected>>;

/// A pool with one worker, held at the gate, and no room.
fn full(builder: Builder) -> (ThreadPoolExecutor, Gate) {
    let (pool, gate) = busy(builder);
    fill(&pool);
    (pool, gate)
}

fn blocking() -> Builder {
    sized(1, 1).rejection_policy(RejectionPolicy::Block)
}

fn in_line(pool: &PoolHandle, task: impl FnOnce() + Send + 'static) -> Submitter {
    let pool = pool.clone();
    asleep_in(move || pool.execute(task))
}

/// A blocked submitter that, once woken, gets no further until the gate opens.
fn slow_to_wake(pool: &PoolHandle) -> (Submitter, Gate) {
    let (pool, gate, sleeps) = (pool.clone(), Gate::closed(), Log::new());
    let (pause, note) = (gate.task(), sleeps.task(()));
    let submitter = thread::spawn(move || {
        on_sleep(move |deadline| if deadline.is_some() { note() } else { pause() });
        pool.execute(nothing)
    });
    eventually(|| sleeps.count() > 0);
    (submitter, gate)
}

#[track_caller]
fn assert_all_get_in(pool: &PoolHandle, submitters: impl IntoIterator<Item = Submitter>) {
    submitters
        .into_iter()
        .for_each(|submitter| submitter.join().unwrap().unwrap());
    settle(pool);
}

#[test]
fn submitters_get_in_in_order_of_arrival_on_every_queue() {
    for policy in [RejectionPolicy::Block, RejectionPolicy::BlockFor(HOUR)] {
        for builder in fillable_variants(blocking().rejection_policy(policy), 1) {
            let ((pool, gate), log) = (full(builder), Log::new());
            let submitters = Vec::from_iter((0..6).map(|n| in_line(&pool, log.task(n))));
            gate.open();
            assert_all_get_in(&pool, submitters);
            assert_eq!(log.entries(), [0, 1, 2, 3, 4, 5], "{pool:?}");
        }
    }
}

#[test]
fn places_that_come_one_by_one_go_to_the_longest_waiting() {
    let (pool, _gate) = full(blocking().queue(Queue::bounded(1)));
    let submitters = [(); 6].map(|()| in_line(&pool, nothing));
    for admitted in 1..=6 {
        pool.set_queue_capacity(1 + admitted).unwrap();
        eventually(|| submitters[admitted - 1].is_finished());
        stays(|| pool.queue_len() == 1 + admitted);
    }
}

#[test]
fn a_wake_up_that_brings_no_room_does_not_disturb_the_order() {
    let ((pool, gate), log) = (full(blocking().queue(Queue::bounded(1))), Log::new());
    let submitters = Vec::from_iter((0..4).map(|n| in_line(&pool, log.task(n))));
    pool.set_queue_capacity(1).unwrap();
    stays(|| !submitters.iter().any(Submitter::is_finished));
    gate.open();
    assert_all_get_in(&pool, submitters);
    assert_eq!(log.entries(), [0, 1, 2, 3]);
}

#[test]
fn one_that_gives_up_does_not_disturb_the_order() {
    for queue in [Queue::bounded(1), Queue::synchronous()] {
        for ahead in [0, 2] {
            let ((pool, gate), log) = (full(blocking().queue(queue.clone())), Log::new());
            let join_line = |n| in_line(&pool, log.task(n));
            let mut submitters = Vec::from_iter((0..ahead).map(join_line));
            let (handle, unwanted) = (pool.handle(), log.task(99));
            let (submit, submission) = Task::with_handle(move || handle.execute(unwanted));
            let quitter = asleep_in(|| submit.run());
            submitters.extend((ahead..5).map(join_line));

            submission.cancel(true);
            quitter.join().unwrap();
            gate.open();
            assert_all_get_in(&pool, submitters);
            assert_eq!(log.entries(), [0, 1, 2, 3, 4]);
        }
    }
}

#[test]
fn a_newcomer_gets_only_the_places_beyond_those_that_the_waiters_need() {
    for builder in variants(blocking(), orderings(1)) {
        let (pool, _gate) = full(builder);
        let (waiter, waking) = slow_to_wake(&pool);
        pool.set_rejection_policy(RejectionPolicy::Abort);
        pool.set_queue_capacity(2).unwrap();
        assert_eq!(reason(pool.execute(nothing)), RejectReason::Saturated);
        pool.set_queue_capacity(3).unwrap();
        pool.execute(nothing).unwrap();
        assert_eq!(reason(pool.execute(nothing)), RejectReason::Saturated);
        waking.open();
        waiter.join().unwrap().unwrap();
    }
}

#[test]
fn a_newcomer_does_not_get_the_idle_worker_that_a_waiter_needs() {
    for builder in variants(blocking(), [Queue::synchronous()]) {
        let (pool, gate) = full(builder);
        let (waiter, waking) = slow_to_wake(&pool);
        pool.set_rejection_policy(RejectionPolicy::Abort);
        gate.open();
        waking.await_arrivals(1);
        stays(|| pool.execute(nothing).is_err());
        waking.open();
        waiter.join().unwrap().unwrap();
    }
}

#[test]
fn a_newcomer_does_not_get_the_cancelled_tasks_place_that_a_waiter_needs() {
    let (pool, _gate, queued) = saturated(RejectionPolicy::Block);
    let (waiter, waking) = slow_to_wake(&pool);
    pool.set_rejection_policy(RejectionPolicy::Abort);
    queued.cancel(false);
    assert_eq!(reason(pool.execute(nothing)), RejectReason::Saturated);
    waking.open();
    waiter.join().unwrap().unwrap();
}
