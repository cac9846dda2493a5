//! Scheduled tasks that a scheduler has handed back.

use surepool::{RejectionPolicy, ScheduleError, Task};

use crate::support::*;

/// What can be done with such a task. Each returns once it has had its turn.
const USES: [fn(Task); 3] = [Task::run, give_to_a_pool, give_to_a_scheduler];

fn give_to_a_pool(task: Task) {
    let pool = fixed(1);
    pool.execute_task(task).unwrap();
    settle(&pool);
}

fn give_to_a_scheduler(task: Task) {
    let pool = scheduler(1);
    pool.execute_task(task).unwrap();
    settle(&pool);
}

#[test]
fn a_rejected_task_runs() {
    for use_task in USES {
        let (pool, log) = (scheduler(1), Log::new());
        pool.shutdown();
        use_task(pool.schedule(Duration::ZERO, log.task(())).unwrap_err().into_task());
        assert_eq!(log.count(), 1);
    }
}

#[test]
fn a_drained_task_runs_and_gives_its_value_to_its_handle() {
    for use_task in USES {
        let pool = scheduler(1);
        let _gate = occupy(&pool, 1);
        let handle = pool.schedule(Duration::ZERO, || 7).unwrap();
        pool.shutdown_now().into_iter().for_each(use_task);
        assert_eq!(handle.join().unwrap(), 7);
    }
}

#[test]
fn a_drained_task_that_is_not_yet_due_runs_by_hand_or_on_a_pool() {
    for use_task in [Task::run, give_to_a_pool] {
        let pool = scheduler(1);
        let handle = pool.schedule(HOUR, || 7).unwrap();
        let drained = pool.shutdown_now();
        pool.close();
        drained.into_iter().for_each(use_task);
        assert_eq!(handle.join().unwrap(), 7);
    }
}

#[test]
fn a_policy_can_pass_a_task_on_to_another_executor() {
    let (pool, overflow) = (scheduler(1), fixed(1));
    let spill = overflow.handle();
    pool.set_rejection_policy(RejectionPolicy::custom(move |rejected, _| {
        spill.execute_task(rejected.into_task())
    }));
    pool.shutdown();
    assert_eq!(pool.schedule(Duration::ZERO, || 7).unwrap().join().unwrap(), 7);
}

#[test]
fn a_drained_periodic_task_runs_once_and_is_then_cancelled() {
    for use_task in USES {
        let (pool, log) = (scheduler(1), Log::new());
        let _gate = occupy(&pool, 1);
        let handles = [
            pool.schedule_at_fixed_rate(Duration::ZERO, MOMENT, log.task("rate")),
            pool.schedule_with_fixed_delay(Duration::ZERO, MOMENT, log.task("delay")),
        ];
        pool.shutdown_now().into_iter().for_each(use_task);
        assert_eq!(log.entries(), ["rate", "delay"]);
        assert!(handles.into_iter().all(|handle| handle.unwrap().is_cancelled()));
    }
}

#[test]
fn a_rejected_periodic_task_runs_once() {
    for use_task in USES {
        let (pool, log) = (scheduler(1), Log::new());
        pool.shutdown();
        let Err(ScheduleError::Rejected(rejected)) = pool.schedule_at_fixed_rate(Duration::ZERO, MOMENT, log.task(()))
        else {
            panic!("the task was to be rejected");
        };
        use_task(rejected.into_task());
        assert_eq!((log.count(), pool.queue_len()), (1, 0));
    }
}

#[test]
fn a_task_that_is_cancelled_after_it_was_drained_does_not_run() {
    for use_task in USES {
        let (pool, log) = (scheduler(1), Log::new());
        let _gate = occupy(&pool, 1);
        let handle = pool.schedule(Duration::ZERO, log.task(())).unwrap();
        let drained = pool.shutdown_now();
        assert!(handle.cancel(false));
        drained.into_iter().for_each(use_task);
        assert_eq!(log.count(), 0);
    }
}

#[test]
fn a_cancel_takes_a_task_out_of_the_scheduler_that_it_was_moved_to() {
    let (first, second) = (scheduler(1), scheduler(1));
    let handle = first.schedule(HOUR, nothing).unwrap();
    second.execute_task(first.shutdown_now().remove(0)).unwrap();
    assert_eq!(second.queue_len(), 1);
    assert!(handle.cancel(false));
    assert_eq!(second.queue_len(), 0);
}
