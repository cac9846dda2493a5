//! The Block policy.

use surepool::{Growth, PoolHandle, Queue, RejectReason, Rejected, RejectionPolicy, TaskHandle, interrupt};

use crate::support::*;

type Submitter = thread::JoinHandle<Result<TaskHandle<thread::ThreadId>, Rejected>>;

/// A thread that is waiting for room.
fn blocked(pool: &PoolHandle) -> Submitter {
    let (handle, before) = (pool.clone(), pool.rejected_count());
    let submitter = thread::spawn(move || handle.submit(this_thread));
    eventually(|| pool.rejected_count() > before);
    stays(|| !submitter.is_finished());
    submitter
}

#[test]
fn block_waits_for_room_on_any_queue_and_never_runs_the_task_itself() {
    let ranked = [Queue::priority(), Queue::custom(|_| ())].map(|queue| queue.with_capacity(1));
    for queue in [Queue::bounded(1), Queue::synchronous()].into_iter().chain(ranked) {
        for growth in [Growth::QueueFirst, Growth::ThreadsFirst] {
            let builder = sized(1, 1).queue(queue.clone()).growth(growth);
            let (pool, gate) = busy(builder.rejection_policy(RejectionPolicy::Block));
            (0..pool.queue_capacity()).for_each(|_| pool.execute(nothing).unwrap());
            let submitter = blocked(&pool);
            let caller = submitter.thread().id();
            gate.open();
            assert_ne!(submitter.join().unwrap().unwrap().join().unwrap(), caller);
            assert_eq!(pool.rejected_count(), 1);
        }
    }
}

#[test]
fn a_worker_that_takes_a_task_makes_room_before_it_runs_it() {
    let (pool, first) = busy(
        sized(1, 1)
            .queue(Queue::bounded(1))
            .rejection_policy(RejectionPolicy::Block),
    );
    let second = Gate::closed();
    pool.execute(second.task()).unwrap();
    let submitter = blocked(&pool);
    first.open();
    assert!(!submitter.join().unwrap().unwrap().is_done());
}

#[test]
fn either_shutdown_ends_every_wait() {
    for stop in [PoolHandle::shutdown, |pool: &PoolHandle| drop(pool.shutdown_now())] {
        let (pool, _gate, _) = saturated(RejectionPolicy::Block);
        let submitters = [blocked(&pool), blocked(&pool)];
        stop(&pool);
        for submitter in submitters {
            assert_eq!(reason(submitter.join().unwrap()), RejectReason::ShutDown);
        }
    }
}

#[test]
fn an_interrupt_ends_the_wait_and_is_cleared() {
    let (pool, _gate, _) = saturated(RejectionPolicy::Block);
    let (other, handle) = (fixed(1), pool.handle());
    let submit = move || (handle.execute(nothing).unwrap_err(), interrupt::is_interrupted());
    let submitter = other.submit(submit).unwrap();
    eventually(|| pool.rejected_count() == 1);
    other.shutdown_now();
    let (rejected, is_still_set) = submitter.join().unwrap();
    assert_eq!((rejected.reason(), is_still_set), (RejectReason::Interrupted, false));
    assert_mentions(rejected, &["interrupted"]);
}

#[test]
fn a_pending_interrupt_matters_only_to_a_submitter_that_has_to_wait() {
    let (pool, _gate) = busy(
        sized(1, 1)
            .queue(Queue::bounded(1))
            .rejection_policy(RejectionPolicy::Block),
    );
    interrupt::interrupt_self();
    pool.execute(nothing).unwrap();
    assert_eq!(reason(pool.execute(nothing)), RejectReason::Interrupted);
}

#[test]
fn a_timed_block_gives_up_no_sooner_than_its_limit() {
    for limit in [Duration::ZERO, MOMENT] {
        let (pool, _gate, _) = saturated(RejectionPolicy::BlockFor(limit));
        let start = Instant::now();
        assert_eq!(reason(pool.execute(nothing)), RejectReason::Saturated);
        assert!(start.elapsed() >= limit);
    }
}

#[test]
fn a_timed_block_takes_room_that_comes_in_time() {
    for limit in [HOUR, Duration::MAX] {
        let (pool, gate, _) = saturated(RejectionPolicy::BlockFor(limit));
        let submitter = blocked(&pool);
        gate.open();
        submitter.join().unwrap().unwrap();
    }
}

#[test]
fn raising_the_capacity_admits_as_many_as_there_is_room_for() {
    let (pool, _gate, _) = saturated(RejectionPolicy::Block);
    let submitters = [(); 3].map(|()| blocked(&pool));
    let admitted = || submitters.iter().filter(|submitter| submitter.is_finished()).count();
    pool.set_queue_capacity(3).unwrap();
    eventually(|| admitted() == 2);
    stays(|| admitted() == 2 && pool.queue_len() == 3);
    pool.set_queue_capacity(usize::MAX).unwrap();
    eventually(|| admitted() == 3);
}

#[test]
fn a_higher_maximum_a_removal_and_a_purge_each_admit_a_submitter() {
    let ways: [fn(&PoolHandle, &TaskHandle<()>); 3] = [
        |pool, _| pool.set_maximum_pool_size(2).unwrap(),
        |pool, queued| assert!(pool.remove(queued)),
        |pool, queued| {
            queued.cancel(false);
            pool.purge();
        },
    ];
    for make_room in ways {
        let (pool, _gate, queued) = saturated(RejectionPolicy::Block);
        let submitter = blocked(&pool);
        make_room(&pool, &queued);
        submitter.join().unwrap().unwrap();
    }
}

#[test]
fn with_no_thread_to_be_had_block_does_not_wait() {
    let builder = sized(1, 1).rejection_policy(RejectionPolicy::Block);
    let pool = builder.thread_factory(Factory::failing().function()).start();
    assert_eq!(reason(pool.execute(nothing)), RejectReason::SpawnFailed);
}

#[test]
fn a_timed_block_keeps_its_limit_while_extra_threads_cannot_be_had() {
    let (pool, _gate, _) = saturated(RejectionPolicy::BlockFor(MOMENT));
    let factory = Factory::failing();
    pool.set_thread_factory(factory.function());
    pool.set_maximum_pool_size(2).unwrap();
    assert!(pool.execute(nothing).is_err());
    assert!(factory.calls() < 10, "the factory was called {} times", factory.calls());
}

#[test]
fn blocked_submitters_rest_while_extra_threads_cannot_be_had() {
    let (pool, gate, _) = saturated(RejectionPolicy::Block);
    let factory = Factory::failing();
    pool.set_thread_factory(factory.function());
    pool.set_maximum_pool_size(2).unwrap();
    let submitters = [blocked(&pool), blocked(&pool)];
    assert!(factory.calls() < 20, "the factory was called {} times", factory.calls());
    gate.open();
    for submitter in submitters {
        submitter.join().unwrap().unwrap().join().unwrap();
    }
}

#[test]
fn an_unbroken_run_of_wake_ups_hides_neither_the_limit_nor_an_interrupt() {
    for (limit, expected) in [(MOMENT, RejectReason::Saturated), (HOUR, RejectReason::Interrupted)] {
        // The key function runs in every attempt, and setting the capacity announces that there may be room.
        let slot = Arc::new(std::sync::OnceLock::<PoolHandle>::new());
        let for_keys = slot.clone();
        let queue = Queue::custom(move |_| for_keys.get().map(|pool| pool.set_queue_capacity(1).unwrap()));
        let (pool, _gate) = busy(
            sized(1, 1)
                .queue(queue)
                .rejection_policy(RejectionPolicy::BlockFor(limit)),
        );
        slot.set(pool.handle()).unwrap();
        pool.execute(nothing).unwrap();
        if expected == RejectReason::Interrupted {
            interrupt::interrupt_self();
        }
        assert_eq!(reason(pool.execute(nothing)), expected);
    }
}
