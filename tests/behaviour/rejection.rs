//! The policies that do not wait.

use std::error::Error;

use surepool::{Queue, RejectReason, RejectionPolicy, interrupt};

use crate::support::*;

#[test]
fn abort_says_why_shows_the_pool_and_hands_the_task_back() {
    let (pool, _gate, _) = saturated(RejectionPolicy::Abort);
    let log = Log::new();
    let rejected = pool.execute(log.task(())).unwrap_err();
    assert_mentions(
        &rejected,
        &["saturated", "Running", "pool size = 1", "queued tasks = 1"],
    );
    assert_mentions(format!("{rejected:?}"), &["Saturated"]);
    assert_eq!(rejected.statistics(), Some(&pool.statistics()));
    assert!(rejected.source().is_none());
    assert_eq!((pool.rejected_count(), log.count()), (1, 0));
    rejected.into_task().run();
    assert_eq!(log.count(), 1);
}

#[test]
fn a_rejected_task_can_be_submitted_again() {
    let (pool, gate, _) = saturated(RejectionPolicy::Abort);
    let log = Log::new();
    let task = pool.submit(log.task(())).unwrap_err().into_task();
    gate.open();
    settle(&pool);
    pool.execute_task(task).unwrap();
    pool.close();
    assert_eq!(log.count(), 1);
}

#[test]
fn one_custom_policy_serves_saturation_and_shutdown_on_the_submitter_with_no_lock_held() {
    let log = Log::new();
    let write = log.writer();
    let (pool, _gate, _) = saturated(RejectionPolicy::custom(move |rejected, pool| {
        write((rejected.reason(), this_thread(), pool.statistics().rejected_count));
        pool.set_rejection_policy(pool.rejection_policy());
        pool.shutdown();
        Ok(())
    }));
    (0..2).for_each(|_| pool.execute(nothing).unwrap());
    let me = this_thread();
    assert_eq!(
        log.entries(),
        [(RejectReason::Saturated, me, 1), (RejectReason::ShutDown, me, 2)]
    );
}

#[test]
fn a_custom_policy_decides_what_execute_returns() {
    let (pool, _gate, _) = saturated(RejectionPolicy::custom(|rejected, _| Err(rejected)));
    assert_eq!(reason(pool.execute(nothing)), RejectReason::Saturated);
}

#[test]
fn discard_cancels_the_handle_of_the_new_task() {
    let (pool, _gate, queued) = saturated(RejectionPolicy::Discard);
    assert!(pool.submit(nothing).unwrap().join().unwrap_err().is_cancelled());
    assert!(!queued.is_done());
    assert_eq!((pool.rejected_count(), pool.queue_len()), (1, 1));
}

#[test]
fn discard_oldest_cancels_the_handle_of_the_evicted_task() {
    let (pool, gate, oldest) = saturated(RejectionPolicy::DiscardOldest);
    let newest = pool.submit(|| 2).unwrap();
    assert!(oldest.is_cancelled());
    assert_eq!((pool.rejected_count(), pool.queue_len()), (1, 1));
    gate.open();
    assert_eq!(newest.join().unwrap(), 2);
}

#[test]
fn discard_oldest_evicts_the_most_urgent_task_of_a_priority_queue() {
    let builder = sized(1, 1).queue(Queue::priority().with_capacity(2));
    let (pool, _gate) = busy(builder.rejection_policy(RejectionPolicy::DiscardOldest));
    let handles = [1, 9, 5].map(|priority| pool.submit_with_priority(priority, nothing).unwrap());
    assert_eq!(handles.map(|handle| handle.is_cancelled()), [false, true, false]);
}

#[test]
fn discard_oldest_evicts_one_task_even_above_a_lowered_capacity() {
    let (pool, _gate) = busy(sized(1, 1).rejection_policy(RejectionPolicy::DiscardOldest));
    let handles = [(); 3].map(|()| pool.submit(nothing).unwrap());
    pool.set_queue_capacity(1).unwrap();
    pool.execute(nothing).unwrap();
    assert_eq!(handles.map(|handle| handle.is_cancelled()), [true, false, false]);
}

#[test]
fn discard_oldest_with_nothing_to_evict_is_saturated() {
    let builder = sized(1, 1).queue(Queue::synchronous());
    let (pool, _gate) = busy(builder.rejection_policy(RejectionPolicy::DiscardOldest));
    assert_eq!(reason(pool.execute(nothing)), RejectReason::Saturated);
}

#[test]
fn caller_runs_skips_the_hooks_and_the_counters() {
    let hooks = Log::new();
    let (before, after) = (hooks.task("before"), hooks.task("after"));
    let builder = sized(1, 1).queue(Queue::synchronous());
    let builder = builder
        .before_execute(move |_| before())
        .after_execute(move |_| after());
    let (pool, _gate) = busy(builder.rejection_policy(RejectionPolicy::CallerRuns));
    let handle = pool.submit(this_thread).unwrap();
    assert!(handle.is_done());
    assert_eq!(handle.join().unwrap(), this_thread());
    assert_eq!(hooks.entries(), ["before"]);
    assert_eq!(
        (pool.task_count(), pool.completed_task_count(), pool.rejected_count()),
        (1, 0, 1)
    );
}

#[test]
fn under_caller_runs_a_panic_reaches_the_caller_or_the_handle() {
    let (pool, _gate, _) = saturated(RejectionPolicy::CallerRuns);
    assert_panics(|| pool.execute(fail));
    assert!(pool.submit(fail).unwrap().join().unwrap_err().is_panic());
    assert_eq!(pool.panicked_count(), 0);
}

#[test]
fn after_shutdown_every_policy_but_discard_hands_the_task_back() {
    use RejectionPolicy::{Abort, Block, BlockFor, CallerRuns, DiscardOldest};
    for policy in [Abort, CallerRuns, DiscardOldest, Block, BlockFor(HOUR)] {
        let (pool, _gate, queued) = saturated(policy);
        let log = Log::new();
        pool.shutdown();
        let rejected = pool.execute(log.task(())).unwrap_err();
        assert_eq!(rejected.reason(), RejectReason::ShutDown);
        assert_mentions(&rejected, &["shut down", "Shutting down"]);
        assert!(!queued.is_done() && log.count() == 0);
        rejected.into_task().run();
        assert_eq!(log.count(), 1);
    }
}

#[test]
fn after_shutdown_discard_stays_silent() {
    let pool = sized(1, 1).rejection_policy(RejectionPolicy::Discard).start();
    pool.shutdown();
    assert!(pool.submit(nothing).unwrap().is_cancelled());
}

#[test]
fn a_task_on_its_caller_is_not_interrupted_and_does_not_delay_termination() {
    let (pool, gate, _) = saturated(RejectionPolicy::CallerRuns);
    let handle = pool.handle();
    let outlive = move || {
        handle.shutdown_now();
        gate.open();
        assert_terminates(&handle);
        interrupt::is_interrupted()
    };
    assert!(!pool.submit(outlive).unwrap().join().unwrap());
}

#[test]
fn a_new_policy_applies_to_the_next_task() {
    let (pool, _gate, _) = saturated(RejectionPolicy::Abort);
    pool.set_rejection_policy(RejectionPolicy::Discard);
    assert_matches!(pool.rejection_policy(), RejectionPolicy::Discard);
    pool.execute(nothing).unwrap();
}
