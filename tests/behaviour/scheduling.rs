//! The scheduler, with tasks that run once.

use std::error::Error;

use surepool::{Executor, RejectReason, ScheduleError, ScheduledThreadPoolExecutor, executors};

use crate::support::*;

#[test]
fn a_task_runs_no_sooner_than_its_delay() {
    let (pool, start) = (scheduler(1), Instant::now());
    let handle = pool.schedule(MOMENT, Instant::now).unwrap();
    assert!(!handle.is_periodic());
    handle.wait().unwrap();
    assert_eq!(handle.delay(), Duration::ZERO);
    assert!(handle.share().join().unwrap() >= start + MOMENT);
}

#[test]
fn the_remaining_delay_counts_down() {
    let pool = scheduler(1);
    let handle = pool.schedule(HOUR, nothing).unwrap();
    let first = handle.delay();
    assert!(HOUR / 2 < first && first <= HOUR);
    eventually(|| handle.delay() < first);
    assert_mentions(format!("{handle:?}"), &["delay: 3", "done: false"]);
}

#[test]
fn an_earlier_deadline_wakes_a_worker_that_waits_for_a_later_one() {
    for threads in [0, 1, 3] {
        let pool = scheduler(threads);
        pool.prestart_all_core_threads();
        let later = pool.schedule(HOUR, nothing).unwrap();
        stays(|| !later.is_done());
        pool.schedule(MOMENT, nothing).unwrap().join().unwrap();
        assert!(!later.is_done());
    }
}

#[test]
fn a_busy_worker_leaves_the_next_deadline_to_an_idle_one() {
    let pool = scheduler(3);
    pool.prestart_all_core_threads();
    let gate = Gate::closed();
    (1..=3).for_each(|n| drop(pool.schedule(n * MOMENT, gate.task()).unwrap()));
    gate.await_arrivals(3);
}

#[test]
fn cancelling_the_first_deadline_does_not_hide_the_second() {
    let pool = scheduler(2);
    let [first, second] = [1, 2].map(|n| pool.schedule(n * MOMENT, nothing).unwrap());
    first.cancel(false);
    second.join().unwrap();
}

#[test]
fn tasks_run_by_deadline_and_equal_ones_in_order_of_scheduling() {
    let (pool, log) = (scheduler(1), Log::new());
    let _gate = occupy(&pool, 1);
    for (n, delay) in [
        Duration::MAX,
        2 * HOUR,
        Duration::MAX,
        HOUR,
        Duration::MAX,
        Duration::ZERO,
    ]
    .into_iter()
    .enumerate()
    {
        let tag = log.task(n);
        pool.schedule(delay, holding(on_drop(tag))).unwrap();
    }
    pool.execute_task(surepool::Task::new(holding(on_drop(log.task(6)))))
        .unwrap();
    pool.shutdown_now().into_iter().for_each(drop);
    assert_eq!(log.entries(), [5, 6, 3, 1, 0, 2, 4]);
}

#[test]
fn it_never_grows_past_core() {
    let pool = scheduler(2);
    let _gate = occupy(&pool, 2);
    (0..10).for_each(|_| pool.execute(nothing).unwrap());
    assert_eq!((pool.largest_pool_size(), pool.queue_len()), (2, 10));
}

#[test]
fn with_core_zero_one_thread_waits_for_the_task_and_then_exits() {
    let factory = Factory::default();
    let pool = executors::scheduled_builder(0)
        .thread_factory(factory.function())
        .start();
    pool.schedule(3 * MOMENT, nothing).unwrap().join().unwrap();
    eventually(|| pool.pool_size() == 0);
    assert_eq!(factory.calls(), 1);
}

#[test]
fn its_core_size_can_change_while_it_runs() {
    let pool = scheduler(1);
    let gate = occupy(&pool, 1);
    (0..2).for_each(|_| pool.execute(gate.task()).unwrap());
    pool.set_core_pool_size(3).unwrap();
    gate.await_arrivals(3);
    gate.open();
    pool.set_core_pool_size(1).unwrap();
    eventually(|| pool.pool_size() == 1);
}

#[test]
fn even_a_panic_in_execute_costs_no_thread_and_reaches_no_hook() {
    let log = Log::new();
    let write = log.writer();
    let pool = executors::scheduled_builder(1)
        .after_execute(move |panic| write(panic.is_some()))
        .start();
    let worker = pool.submit(this_thread).unwrap().join().unwrap();
    pool.execute(fail).unwrap();
    pool.handle().execute(fail).unwrap();
    Executor::execute(&pool, fail).unwrap();
    assert_eq!(pool.submit(this_thread).unwrap().join().unwrap(), worker);
    assert_eq!(log.entries()[..4], [false; 4]);
}

#[test]
fn a_cancelled_task_leaves_the_queue_and_frees_its_closure_at_once() {
    let (pool, token) = (scheduler(1), Arc::new(()));
    let handles = [HOUR, HOUR, Duration::MAX].map(|delay| pool.schedule(delay, holding(token.clone())).unwrap());
    assert!(handles[1].cancel(false) && handles[2].cancel_handle().cancel(true));
    assert_eq!((pool.queue_len(), Arc::strong_count(&token)), (1, 2));
    assert!(!handles[0].is_done());
}

#[test]
fn huge_delays_do_not_hide_other_tasks() {
    let pool = scheduler(1);
    let huge = [
        Duration::MAX,
        Duration::from_nanos(u64::MAX - 1),
        Duration::from_nanos(1 << 63),
    ];
    let handles = huge.map(|delay| pool.schedule(delay, nothing).unwrap());
    pool.schedule(MOMENT, nothing).unwrap().join().unwrap();
    assert!(
        handles
            .iter()
            .all(|handle| !handle.is_done() && handle.delay() > 1_000_000 * HOUR)
    );
    assert_eq!(handles[0].delay(), Duration::MAX);
}

#[test]
fn with_no_thread_to_be_had_the_task_comes_back() {
    let pool = executors::scheduled_builder(1)
        .thread_factory(Factory::failing().function())
        .start();
    assert_eq!(reason(pool.schedule(HOUR, nothing)), RejectReason::SpawnFailed);
    let error = pool.schedule_with_fixed_delay(HOUR, HOUR, nothing).unwrap_err();
    assert_matches!(error, ScheduleError::Rejected(_));
    assert_mentions(&error, &["rejected"]);
    assert_mentions(error.source().unwrap(), &["out of threads"]);
    assert_eq!(pool.queue_len(), 0);
}

#[test]
fn the_builder_passes_on_the_pools_settings() {
    let log = Log::new();
    let before = log.task("before");
    let pool = ScheduledThreadPoolExecutor::builder()
        .core_pool_size(usize::MAX)
        .keep_alive_time(Duration::MAX)
        .allow_core_thread_time_out(true)
        .rejection_policy(surepool::RejectionPolicy::Discard)
        .thread_name_prefix("timer")
        .stack_size(1 << 20)
        .before_execute(move |_| before())
        .terminated(log.task("terminated"))
        .start();
    assert_eq!(pool.submit(thread_name).unwrap().join().unwrap(), "timer-1");
    assert!(pool.allows_core_thread_time_out() && pool.keep_alive_time() == Duration::MAX);
    let handle = pool.handle();
    pool.close();
    assert!(handle.schedule(HOUR, nothing).unwrap().is_cancelled());
    assert_eq!(log.entries(), ["before", "terminated"]);
}

#[test]
fn a_distant_task_keeps_one_worker_and_no_more() {
    let pool = scheduler(3);
    pool.prestart_all_core_threads();
    let factory = Factory::default();
    pool.set_thread_factory(factory.function());
    pool.schedule(HOUR, nothing).unwrap();
    pool.set_core_pool_size(0).unwrap();
    eventually(|| pool.pool_size() == 1);
    stays(|| pool.pool_size() == 1 && factory.calls() == 0);
}

#[test]
fn waking_for_a_task_that_was_cancelled_is_not_an_expiry() {
    let pool = executors::scheduled_builder(0).keep_alive_time(HOUR).start();
    let handle = pool.schedule(2 * MOMENT, nothing).unwrap();
    stays(|| pool.pool_size() == 1);
    handle.cancel(false);
    (0..3).for_each(|_| stays(|| pool.pool_size() == 1));
}

#[test]
fn a_task_that_was_handed_back_keeps_its_deadline_when_it_is_tagged() {
    let factory = Factory::failing();
    let pool = executors::scheduled_builder(1)
        .thread_factory(factory.function())
        .start();
    let task = pool.schedule(HOUR, nothing).unwrap_err().into_task();
    factory.set_failing(false);
    pool.execute_task(task.with_tag("second try")).unwrap();
    pool.submit(nothing).unwrap().join().unwrap();
    assert_eq!(pool.queue_len(), 1);
}

#[test]
fn a_worker_does_not_spin_while_it_waits_for_a_deadline() {
    let pool = scheduler(1);
    let used = |delay| {
        pool.schedule(delay, || cpu_time::ThreadTime::now().as_duration())
            .unwrap()
            .join()
            .unwrap()
    };
    // Processor time is a rough measure on a virtual machine, so one quiet wait is enough.
    assert!((0..10).any(|_| {
        let before = used(Duration::ZERO);
        used(10 * MOMENT) - before < MOMENT / 10
    }));
}
