//! `invoke_all`.

use std::error::Error;
use std::iter;

use surepool::{InvokeError, Queue, RejectReason, RejectionPolicy, TaskHandle, interrupt};

use crate::support::*;

#[test]
fn results_keep_the_order_of_the_tasks_and_a_panic_stops_nothing() {
    let done = fixed(3).invoke_all([1, 0, 2, 3].map(|n| move || 6 / n)).unwrap();
    assert!(done.iter().all(TaskHandle::is_done));
    let results = done.into_iter().map(|handle| handle.join().ok());
    assert_eq!(Vec::from_iter(results), [Some(6), None, Some(3), Some(2)]);
}

#[test]
fn no_tasks_give_no_handles_even_after_shutdown() {
    let pool = fixed(1);
    pool.shutdown();
    assert!(pool.invoke_all(iter::empty::<fn()>()).unwrap().is_empty());
    for limit in [Duration::ZERO, Duration::MAX] {
        assert!(
            pool.invoke_all_timeout(iter::empty::<fn()>(), limit)
                .unwrap()
                .is_empty()
        );
    }
}

#[test]
fn a_limit_that_is_not_reached_changes_nothing() {
    for limit in [HOUR, Duration::MAX] {
        let done = fixed(2).invoke_all_timeout([|| 1; 3], limit).unwrap();
        assert_eq!(done.into_iter().map(|handle| handle.join().unwrap()).sum::<i32>(), 3);
    }
}

#[test]
fn a_time_out_interrupts_and_cancels_the_rest_and_leaves_them_queued() {
    // A try shows nothing if the time ran out before the first task had started or the last was submitted.
    eventually(|| {
        let (pool, sleepers) = (fixed(1), Sleepers::new());
        let gate = Gate::closed();
        let tasks = [(); 3].map(|()| {
            let (sleep, pause) = (sleepers.task(), gate.task());
            move || (sleep(), pause())
        });
        let done = pool.invoke_all_timeout(tasks, 2 * MOMENT).unwrap();
        assert!(done.iter().all(TaskHandle::is_cancelled));
        eventually(|| gate.arrivals() == 1 || pool.await_idle(Duration::ZERO) == Ok(true));
        (sleepers.interrupted(), pool.queue_len()) == (1, 2)
    });
}

#[test]
fn with_no_time_nothing_is_submitted() {
    let pool = fixed(1);
    let done = pool.invoke_all_timeout([nothing; 3], Duration::ZERO).unwrap();
    assert!(done.len() == 3 && done.iter().all(TaskHandle::is_cancelled));
    assert_eq!(pool.task_count(), 0);
}

#[test]
fn a_rejection_cancels_what_was_submitted() {
    let (pool, _gate) = busy(sized(1, 1).queue(Queue::bounded(2)));
    let error = pool.invoke_all([nothing; 3]).unwrap_err();
    assert_matches!(&error, InvokeError::Rejected(rejected) if rejected.reason() == RejectReason::Saturated);
    assert_mentions(error, &["saturated"]);
    assert_eq!(
        Vec::from_iter(pool.shutdown_now().iter().map(|task| task.is_cancelled())),
        [true; 2]
    );
}

#[test]
fn a_failed_spawn_keeps_its_cause() {
    let pool = sized(1, 1).thread_factory(Factory::failing().function()).start();
    assert_mentions(
        pool.invoke_all([nothing]).unwrap_err().source().unwrap(),
        &["out of threads"],
    );
}

#[test]
fn an_interrupt_cancels_what_was_submitted() {
    let (pool, _gate) = busy(sized(1, 1));
    interrupt::interrupt_self();
    let error = pool.invoke_all([nothing; 2]).unwrap_err();
    assert_matches!(error, InvokeError::Interrupted);
    assert_mentions(error, &["interrupted"]);
    pool.purge();
    assert_eq!(pool.queue_len(), 0);
}

#[test]
fn a_panic_in_the_iterator_cancels_what_was_submitted() {
    let (pool, _gate) = busy(sized(1, 1));
    assert_panics(|| pool.invoke_all([Some(nothing), None].into_iter().map(Option::unwrap)));
    assert!(pool.shutdown_now()[0].is_cancelled());
}

#[test]
fn after_shutdown_now_it_returns_once_the_drained_tasks_are_dropped() {
    let (pool, _gate) = busy(sized(1, 1));
    let handle = pool.handle();
    let caller = thread::spawn(move || handle.invoke_all([nothing; 2]).unwrap());
    eventually(|| pool.queue_len() == 2);
    let drained = pool.shutdown_now();
    stays(|| !caller.is_finished());
    drop(drained);
    assert!(caller.join().unwrap().iter().all(TaskHandle::is_cancelled));
}

#[test]
fn discarded_tasks_do_not_hold_it_up() {
    let (pool, _gate, _) = saturated(RejectionPolicy::Discard);
    assert!(pool.invoke_all([nothing]).unwrap()[0].is_cancelled());
}

#[test]
fn the_limit_covers_a_wait_for_room() {
    for policy in [RejectionPolicy::Block, RejectionPolicy::BlockFor(HOUR)] {
        let (pool, _gate, _) = saturated(policy);
        let done = pool.invoke_all_timeout([nothing; 2], MOMENT).unwrap();
        assert!(done.len() == 2 && done.iter().all(TaskHandle::is_cancelled));
    }
}

#[test]
fn any_time_at_all_is_enough_to_submit_the_first_task() {
    let (pool, _gate) = busy(sized(1, 1));
    let instant = Duration::from_nanos(1);
    pool.invoke_all_timeout([nothing], instant).unwrap();
    assert_eq!(pool.queue_len(), 1);
    pool.shutdown();
    assert_matches!(
        pool.invoke_all_timeout([nothing], instant),
        Err(InvokeError::Rejected(_))
    );
}
