//! Periodic tasks. Times are only asserted in ways that a slow machine cannot fail.

use surepool::{MissedTicks, ScheduleError, executors};

use crate::support::*;

const TICK: Duration = Duration::from_millis(2);

/// Asserts that `is_in_time` holds for a period that is long enough for this machine.
#[track_caller]
fn for_some_period(is_in_time: impl Fn(Duration) -> bool) {
    let mut period = MOMENT / 2;
    eventually(|| {
        period *= 2;
        is_in_time(period)
    });
}

/// When each of four runs began, when the first of them ended, and the earliest that the first was due.
fn runs_after_a_slow_first_one(missed_ticks: MissedTicks, period: Duration) -> (Vec<Instant>, Instant, Instant) {
    let (pool, log) = (
        executors::scheduled_builder(2).missed_ticks(missed_ticks).start(),
        Log::new(),
    );
    let (gate, start) = (Gate::closed(), Instant::now() + period);
    let (write, pause) = (log.writer(), gate.task());
    let task = move || {
        write(Instant::now());
        pause();
    };
    pool.schedule_at_fixed_rate(period, period, task).unwrap();
    gate.await_arrivals(1);
    thread::sleep(period.mul_f32(3.25));
    let ended = Instant::now();
    assert_eq!(log.count(), 1, "runs must not overlap");
    gate.open();
    eventually(|| log.count() >= 4);
    (log.entries(), ended, start)
}

#[test]
fn fixed_rate_runs_no_sooner_than_each_multiple_of_the_period() {
    for missed_ticks in [MissedTicks::Burst, MissedTicks::Skip, MissedTicks::Delay] {
        let (pool, log) = (
            executors::scheduled_builder(1).missed_ticks(missed_ticks).start(),
            Log::new(),
        );
        let (write, start) = (log.writer(), Instant::now());
        let handle = pool
            .schedule_at_fixed_rate(MOMENT, TICK, move || write(start.elapsed()))
            .unwrap();
        eventually(|| log.count() >= 5);
        assert!(handle.is_periodic() && !handle.is_done());
        assert!((0..).zip(log.entries()).all(|(n, at)| at >= MOMENT + n * TICK));
    }
}

#[test]
fn by_default_fixed_rate_makes_up_missed_runs_in_a_burst_and_never_overlaps() {
    // No other choice can fit three runs into less than one period.
    for_some_period(|period| {
        let (runs, ended, _) = runs_after_a_slow_first_one(MissedTicks::default(), period);
        runs[3] - ended < period
    });
}

#[test]
fn skip_leaves_out_missed_runs_and_keeps_to_the_multiples() {
    for_some_period(|period| {
        let (runs, _, start) = runs_after_a_slow_first_one(MissedTicks::Skip, period);
        assert!((4..).zip(&runs[1..4]).all(|(n, at)| *at >= start + n * period));
        runs[1] < start + 5 * period
    });
}

#[test]
fn delay_runs_once_at_once_and_counts_the_period_from_there() {
    for_some_period(|period| {
        let (runs, ended, _) = runs_after_a_slow_first_one(MissedTicks::Delay, period);
        assert!((0..).zip(&runs[1..4]).all(|(n, at)| *at >= ended + n * period));
        runs[1] < ended + period / 2
    });
}

#[test]
fn fixed_delay_counts_from_the_end_of_each_run() {
    let (pool, log) = (scheduler(2), Log::new());
    let write = log.writer();
    let task = move || {
        let began = Instant::now();
        thread::sleep(2 * TICK);
        write((began, Instant::now()));
    };
    pool.schedule_with_fixed_delay(Duration::ZERO, TICK, task).unwrap();
    eventually(|| log.count() >= 4);
    assert!(log.entries().windows(2).all(|runs| runs[1].0 >= runs[0].1 + TICK));
}

#[test]
fn a_panic_ends_a_periodic_task_and_only_its_handle_says_so() {
    let (pool, mut runs) = (scheduler(1), 0);
    let task = move || {
        runs += 1;
        assert!(runs < 3, "third run");
    };
    let handle = pool.schedule_at_fixed_rate(Duration::ZERO, TICK, task).unwrap();
    assert_eq!(handle.join().unwrap_err().panic_message(), Some("third run"));
    settle(&pool);
    assert_eq!(
        (
            pool.completed_task_count(),
            pool.panicked_count(),
            pool.largest_pool_size()
        ),
        (3, 1, 1)
    );
}

#[test]
fn each_run_can_start_another_thread_up_to_core() {
    let pool = scheduler(4);
    pool.schedule_with_fixed_delay(Duration::ZERO, TICK, nothing).unwrap();
    eventually(|| pool.completed_task_count() >= 6);
    eventually(|| pool.pool_size() == 4);
    assert_eq!(pool.largest_pool_size(), 4);
}

#[test]
fn a_zero_period_is_an_error() {
    let pool = scheduler(1);
    let rate = pool.schedule_at_fixed_rate(HOUR, Duration::ZERO, nothing);
    let delay = pool.schedule_with_fixed_delay(HOUR, Duration::ZERO, nothing);
    for error in [rate.unwrap_err(), delay.unwrap_err()] {
        assert_matches!(error, ScheduleError::ZeroPeriod);
        assert_mentions(error, &["period", "above zero"]);
    }
}

#[test]
fn a_huge_period_neither_repeats_nor_hides_a_task_that_is_due() {
    let (pool, log) = (scheduler(1), Log::new());
    let gate = occupy(&pool, 1);
    let rate = pool
        .schedule_at_fixed_rate(Duration::ZERO, Duration::MAX, log.task(1))
        .unwrap();
    let delay = pool
        .schedule_with_fixed_delay(Duration::ZERO, Duration::MAX, log.task(2))
        .unwrap();
    pool.schedule_at_fixed_rate(Duration::MAX, TICK, log.task(3)).unwrap();
    let due = pool.submit(nothing).unwrap();
    gate.open();
    due.join().unwrap();
    stays(|| log.entries() == [1, 2]);
    assert_eq!([rate.delay(), delay.delay()], [Duration::MAX; 2]);
}

#[test]
fn a_cancel_between_runs_or_during_one_ends_the_task_and_empties_the_queue() {
    for is_running in [false, true] {
        let pool = scheduler(1);
        let gate = Gate::closed();
        let handle = pool.schedule_at_fixed_rate(Duration::ZERO, HOUR, gate.task()).unwrap();
        gate.await_arrivals(1);
        if !is_running {
            gate.open();
            eventually(|| pool.completed_task_count() == 1);
        }
        assert!(handle.cancel(false) && pool.queue_len() == 0);
        gate.open();
        settle(&pool);
        assert!(handle.join().unwrap_err().is_cancelled());
    }
}

#[test]
fn a_periodic_task_can_be_removed() {
    let pool = scheduler(1);
    let handle = pool.schedule_at_fixed_rate(HOUR, HOUR, nothing).unwrap();
    assert!(pool.remove(&handle) && handle.is_cancelled());
}

#[test]
fn delay_counts_the_period_from_the_start_of_a_run_that_waited_in_the_queue() {
    let pool = executors::scheduled_builder(1).missed_ticks(MissedTicks::Delay).start();
    let (gate, log) = (occupy(&pool, 1), Log::new());
    let write = log.writer();
    pool.schedule_at_fixed_rate(Duration::ZERO, MOMENT, move || write(Instant::now()))
        .unwrap();
    thread::sleep(3 * MOMENT);
    let released = Instant::now();
    gate.open();
    eventually(|| log.count() >= 3);
    assert!((0..).zip(log.entries()).all(|(n, at)| at >= released + n * MOMENT));
}
