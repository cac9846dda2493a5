//! Priority and custom queues.

use std::cmp::Reverse;

use surepool::{Queue, RejectReason, Task};

use crate::support::*;

/// The positions in `labels`, in the order in which their tasks ran.
fn order_of<L>(queue: Queue, labels: impl IntoIterator<Item = L>, label: impl Fn(Task, L) -> Task) -> Vec<usize> {
    let (pool, gate) = busy(sized(1, 1).queue(queue));
    let log = Log::new();
    for (position, value) in labels.into_iter().enumerate() {
        pool.execute_task(label(Task::new(log.task(position)), value)).unwrap();
    }
    gate.open();
    pool.close();
    log.entries()
}

#[test]
fn the_highest_priority_runs_first_across_the_whole_range() {
    let priorities = [0, i32::MIN, i32::MAX, -1, 1];
    assert_eq!(
        order_of(Queue::priority(), priorities, Task::with_priority),
        [2, 4, 0, 3, 1]
    );
}

#[test]
fn equals_run_in_order_of_arrival_and_a_priority_queue_has_no_limit() {
    for queue in [Queue::priority(), Queue::custom(|_| ())] {
        assert_eq!(order_of(queue, [3; 600], Task::with_priority), Vec::from_iter(0..600));
    }
}

#[test]
fn a_fifo_queue_ignores_priorities() {
    assert_eq!(order_of(Queue::unbounded(), [1, 3, 2], Task::with_priority), [0, 1, 2]);
}

#[test]
fn submit_carries_a_priority_as_execute_does() {
    let (pool, gate) = busy(sized(1, 1).queue(Queue::priority()));
    let log = Log::new();
    pool.submit_with_priority(-1, log.task("low")).unwrap();
    pool.submit(log.task("plain")).unwrap();
    pool.execute_with_priority(1, log.task("high")).unwrap();
    let highest = pool.submit_with_priority(2, log.task("highest")).unwrap();
    gate.open();
    pool.close();
    assert_eq!(log.entries(), ["highest", "high", "plain", "low"]);
    highest.join().unwrap();
}

#[test]
fn an_urgent_task_overtakes_a_backlog_that_is_being_worked_through() {
    let (pool, first) = busy(sized(1, 1).queue(Queue::priority()));
    let (second, log) = (Gate::closed(), Log::new());
    pool.execute(second.task()).unwrap();
    pool.execute(log.task("backlog")).unwrap();
    first.open();
    second.await_arrivals(1);
    pool.execute_with_priority(1, log.task("urgent")).unwrap();
    second.open();
    pool.close();
    assert_eq!(log.entries(), ["urgent", "backlog"]);
}

#[test]
fn a_custom_ordering_runs_the_smallest_key_first() {
    let longest_first = Queue::custom(|task| Reverse(task.tag::<&str>().unwrap().len()));
    assert_eq!(
        order_of(longest_first, ["bb", "a", "cccc", "dd"], Task::with_tag),
        [2, 0, 3, 1]
    );
}

#[test]
fn a_task_keeps_its_labels_when_it_is_handed_back() {
    let (pool, _gate) = busy(sized(1, 1).queue(Queue::priority().with_capacity(2)));
    let labelled = |n: i32| Task::new(nothing).with_tag("replaced").with_priority(n).with_tag(n);
    [1, 2].into_iter().for_each(|n| pool.execute_task(labelled(n)).unwrap());
    let rejected = pool.execute_task(labelled(3)).unwrap_err();
    assert_eq!(rejected.reason(), RejectReason::Saturated);
    let tasks = pool
        .shutdown_now()
        .into_iter()
        .chain([rejected.into_task(), Task::new(nothing)]);
    let labels = tasks.map(|task| {
        (
            task.priority(),
            task.tag::<i32>().copied(),
            task.tag::<&str>().is_some(),
        )
    });
    assert_eq!(
        Vec::from_iter(labels),
        [
            (2, Some(2), false),
            (1, Some(1), false),
            (3, Some(3), false),
            (0, None, false)
        ]
    );
}
