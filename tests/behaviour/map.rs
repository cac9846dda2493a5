//! The ordered `map`.

use std::cell::Cell;
use std::iter;

use surepool::{InvokeError, Queue, RejectionPolicy, interrupt};

use crate::support::*;

#[test]
fn results_keep_the_order_of_the_inputs_though_they_finish_in_reverse() {
    let (pool, finished) = (fixed(4), AtomicUsize::new(0));
    let results = pool.map((0..4).rev(), 4, move |n| {
        eventually(|| finished.load(SeqCst) == n);
        finished.fetch_add(1, SeqCst)
    });
    assert_eq!(Vec::from_iter(results.map(Result::unwrap)), [3, 2, 1, 0]);
}

#[test]
fn an_endless_input_is_taken_one_window_ahead() {
    let pool = fixed(2);
    for (window, ahead) in [(0, 1), (1, 1), (5, 5)] {
        let taken = Cell::new(0);
        let mut doubled = pool.map((0..).inspect(|_| taken.update(|n| n + 1)), window, |n: usize| 2 * n);
        assert_eq!(taken.get(), 0);
        for n in 0..20 {
            assert_eq!((doubled.next().unwrap().unwrap(), taken.get()), (2 * n, n + ahead));
        }
        assert_mentions(format!("{doubled:?}"), &[&format!("window: {ahead}")]);
    }
}

#[test]
fn the_largest_window_and_an_empty_input_are_fine() {
    let pool = fixed(2);
    assert_eq!(pool.map(1..=4, usize::MAX, |n| n).map(Result::unwrap).sum::<i32>(), 10);
    assert_eq!(pool.map(iter::empty::<u8>(), usize::MAX, |n| n).count(), 0);
}

#[test]
fn a_panic_or_a_rejection_is_an_error_in_its_turn() {
    let pool = fixed(2);
    assert_eq!(
        Vec::from_iter(pool.map([1, 0, 2], 2, |n| 6 / n).map(Result::ok)),
        [Some(6), None, Some(3)]
    );

    let inputs = (0..4).inspect(|n| {
        if *n == 2 {
            pool.shutdown();
        }
    });
    let results = Vec::from_iter(pool.map(inputs, 4, |n| n));
    assert_matches!(
        results[..],
        [
            Ok(0),
            Ok(1),
            Err(InvokeError::Rejected(_)),
            Err(InvokeError::Rejected(_))
        ]
    );
}

#[test]
fn an_interrupt_loses_nothing() {
    let (pool, gate) = busy(sized(1, 1));
    let mut results = pool.map(0..3, 2, |n| n);
    interrupt::interrupt_self();
    assert_matches!(results.next(), Some(Err(InvokeError::Interrupted)));
    gate.open();
    assert_eq!(Vec::from_iter(results.map(Result::unwrap)), [0, 1, 2]);
}

#[test]
fn dropping_it_cancels_and_interrupts_the_window() {
    let (pool, sleepers) = (sized(1, 1).queue(Queue::bounded(9)).start(), Sleepers::new());
    let tasks = iter::repeat(sleepers.task()).enumerate();
    let mut results = pool.map(tasks, 4, |(n, sleep)| (n > 0).then(sleep));
    results.next().unwrap().unwrap();
    sleepers.await_asleep(1);
    drop(results);
    pool.close();
    assert_eq!(sleepers.interrupted(), 1);
}

/// Asserts that a window wider than the pool and its queue loses no input.
#[track_caller]
fn assert_loses_nothing(policy: RejectionPolicy) {
    for builder in fillable_variants(sized(2, 2).rejection_policy(policy), 4) {
        let pool = builder.start();
        for window in [6, 20] {
            let results = Vec::from_iter(pool.map(0..500, window, |n| n).map_while(Result::ok));
            assert!(
                results.iter().copied().eq(0..500),
                "{} came through {pool:?}",
                results.len()
            );
        }
    }
}

#[test]
fn a_wide_window_loses_no_input_under_abort() {
    assert_loses_nothing(RejectionPolicy::Abort);
}

#[test]
fn a_wide_window_loses_no_input_under_discard() {
    assert_loses_nothing(RejectionPolicy::Discard);
}

#[test]
fn a_wide_window_loses_no_input_under_discard_oldest() {
    assert_loses_nothing(RejectionPolicy::DiscardOldest);
}

#[test]
fn a_wide_window_loses_no_input_under_a_custom_policy_that_refuses() {
    assert_loses_nothing(RejectionPolicy::custom(|rejected, _| Err(rejected)));
}

#[test]
fn an_interrupt_while_its_own_tasks_fill_the_queue_loses_nothing() {
    for policy in [RejectionPolicy::Abort, RejectionPolicy::Block] {
        let (pool, gate) = busy(sized(1, 1).queue(Queue::bounded(1)).rejection_policy(policy));
        let mut results = pool.map(0..4, 3, |n| n);
        interrupt::interrupt_self();
        assert_matches!(results.next(), Some(Err(InvokeError::Interrupted)));
        gate.open();
        assert_eq!(Vec::from_iter(results.map(Result::unwrap)), [0, 1, 2, 3]);
    }
}

#[test]
fn an_interrupt_while_it_is_blocked_behind_other_tasks_loses_nothing() {
    let (pool, gate, _) = saturated(RejectionPolicy::Block);
    let mut results = pool.map(0..3, 2, |n| n);
    interrupt::interrupt_self();
    assert_matches!(results.next(), Some(Err(InvokeError::Interrupted)));
    gate.open();
    assert_eq!(Vec::from_iter(results.map(Result::unwrap)), [0, 1, 2]);
}

#[test]
fn a_pool_that_other_tasks_have_filled_still_rejects_it() {
    let (pool, _gate, _) = saturated(RejectionPolicy::Abort);
    let results = Vec::from_iter(pool.map(0..2, 2, |n| n));
    assert_matches!(
        results[..],
        [Err(InvokeError::Rejected(_)), Err(InvokeError::Rejected(_))]
    );
}
