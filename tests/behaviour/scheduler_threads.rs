//! The threads that a scheduler keeps for its timers, when idle ones may exit.

use surepool::{SchedulerBuilder, executors, internals};

use crate::support::*;

/// Long enough for every idle worker to have timed out first.
const LATER: Duration = MOMENT.saturating_mul(8);

fn timing_out(core: usize) -> SchedulerBuilder {
    let builder = executors::scheduled_builder(core).allow_core_thread_time_out(true);
    builder.keep_alive_time(Duration::from_millis(1))
}

#[test]
fn below_the_core_size_a_timer_does_not_wait_for_a_long_task() {
    let pool = timing_out(4).start();
    let _gate = occupy(&pool, 1);
    assert_eq!(pool.schedule(LATER, || 7).unwrap().join().unwrap(), 7);
}

#[test]
fn below_the_core_size_a_timer_does_not_wait_for_long_timers_that_were_due_first() {
    let (pool, gate) = (timing_out(4).start(), Gate::closed());
    (0..3).for_each(|_| drop(pool.schedule(LATER, gate.task()).unwrap()));
    assert_eq!(pool.schedule(2 * LATER, || 7).unwrap().join().unwrap(), 7);
    gate.await_arrivals(3);
}

#[test]
fn below_the_core_size_a_periodic_task_goes_on_beside_a_long_task() {
    let (pool, log) = (timing_out(2).start(), Log::new());
    let _gate = occupy(&pool, 1);
    pool.schedule_with_fixed_delay(Duration::ZERO, 2 * MOMENT, log.task(()))
        .unwrap();
    eventually(|| log.count() >= 3);
}

#[test]
fn at_the_core_size_a_timer_waits_for_a_long_task() {
    for (core, threads) in [(0, 1), (1, 1), (2, 2)] {
        let pool = timing_out(core).start();
        let gate = occupy(&pool, threads);
        let timer = pool.submit(nothing).unwrap();
        stays(|| !timer.is_done() && pool.pool_size() == threads);
        gate.open();
        timer.join().unwrap();
    }
}

#[test]
fn pending_timers_keep_one_idle_thread_until_the_last_is_cancelled() {
    let pool = timing_out(4).start();
    let [last, others @ ..] = [(); 4].map(|()| pool.schedule(HOUR, nothing).unwrap());
    eventually(|| pool.pool_size() == 1);
    assert!(others.iter().all(|timer| timer.cancel(false)));
    stays(|| pool.pool_size() == 1);
    last.cancel(false);
    eventually(|| pool.pool_size() == 0);
}

#[test]
fn pending_timers_keep_one_idle_thread_beside_a_busy_one() {
    let pool = timing_out(4).start();
    let gate = occupy(&pool, 1);
    (0..4).for_each(|_| drop(pool.schedule(HOUR, nothing).unwrap()));
    eventually(|| pool.pool_size() == 2);
    stays(|| pool.pool_size() == 2);
    gate.open();
    eventually(|| pool.pool_size() == 1);
}

#[test]
fn a_worker_kept_for_a_distant_timer_sleeps_until_that_is_due_or_cancelled() {
    for builder in [executors::scheduled_builder(0), timing_out(2)] {
        let sleeps_long = Arc::new(AtomicBool::new(false));
        let note = sleeps_long.clone();
        let is_distant = |deadline: internals::Instant| deadline.remaining() > HOUR / 2;
        let threads = observed_threads(move |deadline| note.store(deadline.is_some_and(is_distant), SeqCst));
        let pool = builder.thread_factory(threads).start();
        let timer = pool.schedule(HOUR, nothing).unwrap();
        eventually(|| sleeps_long.load(SeqCst));
        timer.cancel(false);
        eventually(|| pool.pool_size() == 0);
    }
}
