//! When `cancel` returns on a task that has not started, its closure has been dropped.

use std::iter;

use surepool::{CompletionService, Task, TaskHandle};

use crate::support::*;

/// Asserts that cancelling frees the closure that `start` was given.
#[track_caller]
fn assert_cancel_frees<T>(start: impl FnOnce(Arc<()>) -> (TaskHandle<()>, T)) {
    let token = Arc::new(());
    let (handle, _kept) = start(token.clone());
    assert_eq!(Arc::strong_count(&token), 2);
    assert!(handle.cancel(false));
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn a_queued_task_lets_go_of_its_closure_in_every_ordering() {
    for builder in variants(sized(1, 1), orderings(usize::MAX)) {
        let (pool, _gate) = busy(builder);
        assert_cancel_frees(|token| (pool.submit(holding(token)).unwrap(), ()));
        assert_cancel_frees(|token| (pool.submit(holding((token, [0_u8; 2000]))).unwrap(), ()));
        assert_cancel_frees(|token| (pool.submit_with_priority(1, holding(token)).unwrap(), ()));
    }
}

#[test]
fn a_task_that_was_never_submitted_lets_go_of_its_closure() {
    assert_cancel_frees(|token| {
        let (task, handle) = Task::with_handle(holding(token));
        (handle, task.with_tag("tagged"))
    });
}

#[test]
fn a_drained_task_lets_go_of_its_closure() {
    let (pool, _gate) = busy(sized(1, 1));
    assert_cancel_frees(|token| (pool.submit(holding(token)).unwrap(), pool.shutdown_now()));
}

#[test]
fn a_timer_lets_go_of_its_closure_whether_it_is_queued_or_drained() {
    for drains in [false, true] {
        assert_cancel_frees(|token| {
            let pool = scheduler(1);
            let handle = pool.schedule(HOUR, holding(token)).unwrap();
            (handle.into(), (drains.then(|| pool.shutdown_now()), pool))
        });
    }
}

#[test]
fn a_periodic_task_lets_go_of_its_closure_before_and_between_runs() {
    for (delay, runs) in [(HOUR, 0), (Duration::ZERO, 1)] {
        for drains in [false, true] {
            assert_cancel_frees(|token| {
                let pool = scheduler(1);
                let handle = pool
                    .schedule_at_fixed_rate(delay, HOUR, move || drop(token.clone()))
                    .unwrap();
                eventually(|| pool.completed_task_count() == runs);
                (handle.into(), (drains.then(|| pool.shutdown_now()), pool))
            });
        }
    }
}

#[test]
fn a_batch_call_that_gives_up_has_dropped_the_closures_of_its_tasks() {
    let ((pool, _gate), token) = (busy(sized(1, 1)), Arc::new(()));
    let tasks = || [(); 3].map(|()| holding(token.clone()));
    let _handles = pool.invoke_all_timeout(tasks(), MOMENT).unwrap();
    assert_eq!(Arc::strong_count(&token), 1);
    pool.invoke_any_timeout(tasks(), MOMENT).unwrap_err();
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn a_dropped_map_has_dropped_the_inputs_in_its_window() {
    let ((pool, _gate), token) = (busy(sized(1, 1)), Arc::new(()));
    let mut results = pool.map(iter::repeat_with(|| token.clone()), 3, drop);
    surepool::interrupt::interrupt_self();
    results.next().unwrap().unwrap_err();
    assert_eq!(Arc::strong_count(&token), 4);
    drop(results);
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn a_completion_services_task_lets_go_of_its_closure() {
    let ((pool, _gate), token) = (busy(sized(1, 1)), Arc::new(()));
    let mut service = CompletionService::new(&pool);
    assert!(service.submit(holding(token.clone())).unwrap().cancel(true));
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn the_closures_destructor_can_call_the_pool_and_cancel_another_task() {
    let ((pool, _gate), log) = (busy(sized(1, 1)), Log::new());
    let (own, other) = (pool.handle(), pool.submit(holding(on_drop(log.task(())))).unwrap());
    let destructor = on_drop(move || {
        other.cancel(false);
        own.purge();
    });
    pool.submit(holding(destructor)).unwrap().cancel(false);
    assert_eq!(log.count(), 1);
}

#[test]
fn a_running_task_keeps_its_closure_until_it_ends() {
    let (pool, gate, token) = (fixed(1), Gate::closed(), Arc::new(()));
    let handle = pool.submit(gate.then(holding(token.clone()))).unwrap();
    gate.await_arrivals(1);
    assert!(handle.cancel(true));
    assert_eq!(Arc::strong_count(&token), 2);
    gate.open();
    eventually(|| Arc::strong_count(&token) == 1);
}
