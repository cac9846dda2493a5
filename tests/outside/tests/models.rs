//! The pool inside this crate's own models, with no set-up call.

#![cfg(any(all(loom, feature = "loom"), all(shuttle, feature = "shuttle")))]

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use outside::{Flush, Log, correct_flush, racy_flush};
use surepool::executors;

fn check(model: impl Fn() + Send + Sync + 'static) {
    #[cfg(loom)]
    {
        let mut loom = loom::model::Builder::new();
        loom.preemption_bound.get_or_insert(2);
        loom.check(model);
    }
    #[cfg(shuttle)]
    shuttle::check_random(model, 2_000);
}

/// Requires that the executions have these results and no others. `--nocapture` shows how many there were.
fn check_results<const N: usize>(expected: [&str; N], model: impl Fn() -> String + Send + Sync + 'static) {
    let results = Arc::new(Mutex::new(Vec::new()));
    let recorded = results.clone();
    check(move || {
        let result = model();
        recorded.lock().unwrap().push(result);
    });
    let results = results.lock().unwrap();
    println!("{} executions", results.len());
    assert_eq!(BTreeSet::from_iter(results.iter().map(String::as_str)), expected.into());
}

fn log_two_lines(flush: Flush) -> Vec<&'static str> {
    let pool = executors::fixed(1).unwrap();
    let log = Log::new(pool.handle(), flush);
    log.add("one");
    log.add("two");
    pool.close();
    log.written()
}

#[test]
#[should_panic(expected = "a line was lost")]
fn the_planted_race_is_found() {
    check(|| assert_eq!(log_two_lines(racy_flush), ["one", "two"], "a line was lost"));
}

#[test]
fn the_corrected_code_passes() {
    check_results(["one two"], || log_two_lines(correct_flush).join(" "));
}

#[test]
fn submit_join_and_drop() {
    check_results(["42"], || {
        let pool = executors::fixed(1).unwrap();
        pool.submit(|| 6 * 7).unwrap().join().unwrap().to_string()
    });
}

/// No bound is needed if the pool's closing is left out.
#[cfg(loom)]
#[test]
fn submit_and_join_in_a_plain_loom_model() {
    loom::model(|| {
        let pool = executors::fixed(1).unwrap();
        assert_eq!(pool.submit(|| 6 * 7).unwrap().join().unwrap(), 42);
        loom::skip_branch();
    });
}

#[test]
fn a_timed_wait_can_end_either_way() {
    check_results(["Ok(false)", "Ok(true)"], || {
        let pool = executors::fixed(1).unwrap();
        format!("{:?}", pool.submit(|| ()).unwrap().wait_timeout(Duration::from_secs(1)))
    });
}

/// A clock that went on from one execution to the next would run out after 584 years.
#[test]
fn long_delays_pass_at_once() {
    const DELAY: Duration = Duration::from_hours(360 * 24);
    check_results(["42"], || {
        let scheduler = executors::scheduled(1).unwrap();
        (0..20).for_each(|_| surepool::interrupt::sleep(DELAY).unwrap());
        let handle = scheduler.schedule(DELAY, || 6 * 7);
        handle.unwrap().join().unwrap().to_string()
    });
}

#[test]
fn a_panic_goes_to_the_handle() {
    check_results(["true"], || {
        let pool = executors::fixed(1).unwrap();
        let handle = pool.submit(|| std::panic::resume_unwind(Box::new(()))).unwrap();
        handle
            .join()
            .map_or_else(|error| error.is_panic(), |()| false)
            .to_string()
    });
}

#[test]
#[should_panic(expected = "with the pool still open")]
fn a_failure_unwinds_through_an_open_pool() {
    check(|| {
        let pool = executors::fixed(1).unwrap();
        assert!(
            !pool.submit(|| ()).unwrap().cancel(false) || pool.is_shutdown(),
            "with the pool still open"
        );
    });
}

#[test]
fn a_task_that_waits_for_a_later_one_runs_it() {
    check_results(["42"], || {
        let pool = executors::fixed(1).unwrap();
        let inside = pool.handle();
        let outer = pool.submit(move || inside.submit(|| 6 * 7).unwrap().join());
        outer.unwrap().join().unwrap().unwrap().to_string()
    });
}

#[test]
#[should_panic(expected = "deadlock")]
fn a_task_that_waits_for_one_that_nobody_submits_is_a_deadlock() {
    check(|| {
        let pool = executors::fixed(1).unwrap();
        let (_forgotten, handle) = surepool::Task::with_handle(|| ());
        pool.submit(|| handle.join()).unwrap().join().unwrap().unwrap();
    });
}

#[test]
#[should_panic(expected = "in the middle of a task")]
fn a_failure_leaves_a_running_task_behind() {
    check(|| {
        let pool = executors::fixed(1).unwrap();
        let (inside, (task, begun)) = (pool.handle(), surepool::Task::with_handle(|| ()));
        let _running = pool.submit(move || {
            task.run();
            inside.await_termination(Duration::MAX)
        });
        begun.join().unwrap();
        panic!("in the middle of a task");
    });
}
