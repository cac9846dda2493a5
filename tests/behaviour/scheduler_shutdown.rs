//! Which scheduled tasks outlive a shutdown.

use surepool::{RejectReason, ScheduleError, executors};

use crate::support::*;

const TICK: Duration = Duration::from_millis(1);

#[test]
fn by_default_one_shot_tasks_still_run_and_periodic_ones_are_cancelled() {
    let (pool, start) = (scheduler(2), Instant::now());
    assert!(pool.executes_existing_delayed_tasks_after_shutdown());
    assert!(!pool.continues_existing_periodic_tasks_after_shutdown());
    let once = pool.schedule(MOMENT, Instant::now).unwrap();
    let periodic = pool.schedule_at_fixed_rate(HOUR, HOUR, nothing).unwrap();
    pool.shutdown();
    assert!(periodic.is_cancelled());
    assert!(once.join().unwrap() >= start + MOMENT);
    assert_terminates(&pool);
}

#[test]
fn nothing_is_accepted_after_shutdown() {
    let pool = scheduler(1);
    let _kept = pool.schedule(HOUR, nothing).unwrap();
    pool.shutdown();
    assert_eq!(reason(pool.schedule(HOUR, nothing)), RejectReason::ShutDown);
    assert_eq!(reason(pool.execute(nothing)), RejectReason::ShutDown);
    assert_matches!(
        pool.schedule_at_fixed_rate(HOUR, HOUR, nothing),
        Err(ScheduleError::Rejected(_))
    );
}

#[test]
fn with_the_delayed_policy_off_only_tasks_already_due_run() {
    let builder = executors::scheduled_builder(1).execute_existing_delayed_tasks_after_shutdown(false);
    let pool = builder.start();
    assert!(!pool.executes_existing_delayed_tasks_after_shutdown());
    let gate = occupy(&pool, 1);
    let [due, distant] = [Duration::ZERO, HOUR].map(|delay| pool.schedule(delay, nothing).unwrap());
    pool.shutdown();
    assert!(distant.is_cancelled());
    gate.open();
    due.join().unwrap();
    assert_terminates(&pool);
}

#[test]
fn a_periodic_task_caught_running_ends_cancelled() {
    let pool = scheduler(1);
    let gate = Gate::closed();
    let handle = pool.schedule_at_fixed_rate(Duration::ZERO, TICK, gate.task()).unwrap();
    gate.await_arrivals(1);
    pool.shutdown();
    assert!(!handle.is_done());
    gate.open();
    assert_terminates(&pool);
    assert!(handle.is_cancelled() && gate.arrivals() == 1);
}

#[test]
fn with_the_periodic_policy_on_tasks_go_on_until_it_is_turned_off() {
    let builder = executors::scheduled_builder(2).continue_existing_periodic_tasks_after_shutdown(true);
    let (pool, log) = (builder.start(), Log::new());
    assert!(pool.continues_existing_periodic_tasks_after_shutdown());
    let handles = [TICK, HOUR].map(|period| pool.schedule_with_fixed_delay(period, period, log.task(())).unwrap());
    pool.shutdown();
    let before = log.count();
    eventually(|| log.count() > before + 3);
    assert!(pool.is_terminating());
    pool.set_continue_existing_periodic_tasks_after_shutdown(false);
    assert_terminates(&pool);
    assert!(handles.iter().all(|handle| handle.is_cancelled()));
}

#[test]
fn a_policy_turned_off_cancels_nothing_until_shutdown_and_then_at_once() {
    let pool = scheduler(1);
    let once = pool.schedule(HOUR, nothing).unwrap();
    let periodic = pool.schedule_at_fixed_rate(HOUR, HOUR, nothing).unwrap();
    for keep in [false, false, true, true] {
        pool.set_execute_existing_delayed_tasks_after_shutdown(keep);
        pool.set_continue_existing_periodic_tasks_after_shutdown(keep);
    }
    pool.shutdown();
    assert!(!once.is_done() && !periodic.is_done());
    pool.set_execute_existing_delayed_tasks_after_shutdown(false);
    assert!(once.is_cancelled() && !periodic.is_done());
}

#[test]
fn a_cancel_after_shutdown_lets_the_pool_terminate() {
    let pool = scheduler(3);
    pool.prestart_all_core_threads();
    let distant = pool.schedule(Duration::MAX, nothing).unwrap();
    pool.shutdown();
    stays(|| pool.is_terminating());
    distant.cancel(false);
    assert_terminates(&pool);
}

#[test]
fn shutdown_now_returns_tasks_not_yet_due_and_leaves_their_handles_pending() {
    let (pool, log) = (scheduler(1), Log::new());
    let once = pool.schedule(HOUR, log.task(())).unwrap();
    let periodic = pool.schedule_at_fixed_rate(HOUR, HOUR, log.task(())).unwrap();
    let drained = pool.shutdown_now();
    assert!(drained.len() == 2 && !once.is_done() && !periodic.is_done());
    drop(drained);
    assert!(once.is_cancelled() && periodic.is_cancelled() && log.count() == 0);
}

#[test]
fn a_drop_cancels_what_is_periodic_or_not_yet_due_and_waits_for_the_rest() {
    let pool = executors::scheduled_builder(1)
        .continue_existing_periodic_tasks_after_shutdown(true)
        .start();
    let gate = occupy(&pool, 1);
    let [due, distant] = [Duration::ZERO, HOUR].map(|delay| pool.schedule(delay, nothing).unwrap());
    let periodic = pool.schedule_at_fixed_rate(Duration::ZERO, TICK, nothing).unwrap();
    let dropper = thread::spawn(move || drop(pool));
    assert!(distant.join().unwrap_err().is_cancelled() && periodic.join().unwrap_err().is_cancelled());
    stays(|| !dropper.is_finished());
    gate.open();
    dropper.join().unwrap();
    assert!(due.is_done() && !due.is_cancelled());
}

#[test]
fn close_waits_for_what_the_policies_keep() {
    let pool = scheduler(1);
    let once = pool.schedule(2 * MOMENT, nothing).unwrap();
    pool.close();
    assert!(once.is_done() && !once.is_cancelled());
}

#[test]
fn a_periodic_task_rejected_after_shutdown_and_run_by_hand_runs_once() {
    let (pool, log) = (scheduler(1), Log::new());
    pool.set_continue_existing_periodic_tasks_after_shutdown(true);
    let _gate = occupy(&pool, 1);
    pool.shutdown();
    let Err(ScheduleError::Rejected(rejected)) = pool.schedule_at_fixed_rate(HOUR, HOUR, log.task(())) else {
        panic!("the task was to be rejected");
    };
    rejected.into_task().run();
    assert_eq!((log.count(), pool.queue_len()), (1, 0));
}
