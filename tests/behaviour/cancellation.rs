//! `cancel`, `remove` and `purge`.

use surepool::{Executor, Queue, RejectionPolicy, Task, interrupt};

use crate::support::*;

#[test]
fn a_task_cancelled_before_it_starts_never_runs() {
    for may_interrupt in [false, true] {
        let (pool, gate) = busy(sized(1, 1));
        let log = Log::new();
        let handle = pool.submit(log.task(())).unwrap();
        assert!(handle.cancel(may_interrupt) && handle.is_done() && handle.is_cancelled());
        gate.open();
        pool.close();
        assert!(handle.join().unwrap_err().is_cancelled() && log.count() == 0);
    }
}

#[test]
fn a_running_task_is_cancelled_at_once_and_runs_on() {
    let (pool, log) = (fixed(1), Log::new());
    let (gate, result) = (Gate::closed(), log.task("dropped"));
    let handle = pool.submit(gate.then(|| on_drop(result))).unwrap();
    gate.await_arrivals(1);
    assert!(handle.cancel(false) && handle.is_done());
    gate.open();
    eventually(|| log.count() == 1);
    assert!(handle.is_cancelled() && handle.join().is_err_and(|error| error.is_cancelled()));
}

#[test]
fn cancel_can_interrupt_a_running_task() {
    let (pool, sleepers) = (fixed(1), Sleepers::new());
    let handle = pool.submit(sleepers.task()).unwrap();
    sleepers.await_asleep(1);
    assert!(handle.cancel(true));
    eventually(|| sleepers.interrupted() == 1);
}

#[test]
fn only_the_first_cancel_counts() {
    let (pool, log) = (fixed(1), Log::new());
    let (gate, write) = (Gate::closed(), log.writer());
    let handle = pool
        .submit(gate.then(move || write(interrupt::is_interrupted())))
        .unwrap();
    gate.await_arrivals(1);
    assert!(handle.cancel(false) && !handle.cancel(true));
    gate.open();
    pool.close();
    assert_eq!(log.entries(), [false]);
}

#[test]
fn a_finished_task_cannot_be_cancelled() {
    let handle = fixed(1).submit(|| 1).unwrap();
    assert!(!handle.cancel(true) && !handle.is_cancelled());
    assert_eq!(handle.join().unwrap(), 1);
}

#[test]
fn an_interrupt_left_by_one_task_does_not_reach_the_next() {
    let pool = fixed(1);
    let gate = Gate::closed();
    let deaf = pool.submit(gate.task()).unwrap();
    let next = pool.submit(interrupt::is_interrupted).unwrap();
    pool.execute(interrupt::interrupt_self).unwrap();
    let last = pool.submit(interrupt::is_interrupted).unwrap();
    gate.await_arrivals(1);
    deaf.cancel(true);
    gate.open();
    assert!(!next.join().unwrap() && !last.join().unwrap());
}

#[test]
fn a_task_can_be_cancelled_from_elsewhere_while_it_is_joined() {
    watch();
    let (task, handle) = Task::with_handle(nothing);
    let remote = handle.cancel_handle();
    let joiner = thread::spawn(|| handle.join());
    stays(|| !joiner.is_finished() && !remote.is_done() && !remote.is_cancelled());
    assert!(remote.cancel(true) && !remote.cancel(true));
    assert!(remote.is_done() && remote.is_cancelled() && task.is_cancelled());
    assert_mentions(format!("{remote:?}"), &["cancelled: true"]);
    assert!(joiner.join().unwrap().unwrap_err().is_cancelled());
}

#[test]
fn purge_removes_only_cancelled_tasks_and_lowers_the_task_count() {
    for queue in [Queue::unbounded(), Queue::priority(), Queue::custom(|_| ())] {
        let (pool, gate) = busy(sized(1, 1).queue(queue));
        let log = Log::new();
        let handles = [0, 1, 2, 3].map(|n| pool.submit_with_priority(0, log.task(n)).unwrap());
        pool.execute(log.task(4)).unwrap();
        assert!(handles[0].cancel(false) && handles[2].cancel(true));
        assert_eq!(pool.task_count(), 6);
        pool.purge();
        assert_eq!((pool.task_count(), pool.queue_len()), (4, 3));
        gate.open();
        pool.close();
        assert_eq!(log.entries(), [1, 3, 4]);
    }
}

#[test]
fn remove_takes_out_one_queued_task_and_cancels_its_handle() {
    for queue in [Queue::unbounded(), Queue::priority(), Queue::custom(|_| ())] {
        let (pool, gate) = busy(sized(1, 1).queue(queue));
        let log = Log::new();
        let by_trait = Executor::submit(&pool, log.task(0)).unwrap();
        let handles = [1, 2, 3].map(|n| pool.submit(log.task(n)).unwrap());
        for handle in [&handles[1], &by_trait] {
            assert!(pool.remove(handle) && handle.is_cancelled() && !pool.remove(handle));
        }
        gate.open();
        pool.close();
        assert_eq!(log.entries(), [1, 3]);
    }
}

#[test]
fn remove_ignores_a_task_that_runs_has_run_or_is_in_another_pool() {
    let (pool, _gate, queued) = saturated(RejectionPolicy::Abort);
    let (other, first, elsewhere) = saturated(RejectionPolicy::Abort);
    assert!(!pool.remove(&elsewhere));
    first.open();
    elsewhere.wait().unwrap();
    let second = Gate::closed();
    let running = other.submit(second.task()).unwrap();
    second.await_arrivals(1);
    assert!(!other.remove(&elsewhere) && !other.remove(&running));
    assert!(!queued.is_done() && !running.is_done());
}

#[test]
fn a_removal_or_a_purge_can_complete_a_shutdown() {
    for purges in [false, true] {
        let pool = scheduler(2);
        pool.prestart_all_core_threads();
        let distant = pool.schedule(HOUR, nothing).unwrap();
        pool.shutdown();
        stays(|| pool.is_terminating());
        if purges {
            distant.cancel(false);
            pool.purge();
        } else {
            assert!(pool.remove(&distant));
        }
        assert_terminates(&pool);
    }
}
