//! Taking tasks out of a long queue. A search for each would take these tests far past the watchdog's patience.

use surepool::{Executor, Queue};

use crate::support::*;

const TASKS: usize = 200_000;

#[test]
fn remove_does_not_search_for_a_task_that_was_submitted_through_the_trait() {
    let (pool, _gate) = busy(sized(1, 1));
    let handles = Vec::from_iter((0..TASKS).map(|_| Executor::submit(&pool, nothing).unwrap()));
    assert!(handles.iter().rev().all(|handle| pool.remove(handle)));
}

#[test]
fn a_submitter_does_not_search_for_the_place_of_a_cancelled_task() {
    let (pool, _gate) = busy(sized(1, 1).queue(Queue::bounded(TASKS)));
    let handles = Vec::from_iter((0..TASKS).map(|_| pool.submit(nothing).unwrap()));
    for handle in handles.iter().rev() {
        handle.cancel(false);
        pool.execute(nothing).unwrap();
    }
    assert_eq!(pool.queue_len(), TASKS);
}
