//! The ordered `map`.

use std::cell::Cell;
use std::iter;

use surepool::{InvokeError, Queue, interrupt};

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
