//! Waiting for a task's result.

use std::panic::panic_any;

use surepool::{Interrupted, Task, TaskError, interrupt};

use crate::support::*;

#[test]
fn a_handle_is_not_done_while_its_task_is_queued_or_running() {
    let (pool, first) = busy(sized(1, 1));
    let second = Gate::closed();
    let handle = pool.submit(second.then(|| "value")).unwrap();
    assert!(!handle.is_done() && !handle.is_cancelled());
    first.open();
    second.await_arrivals(1);
    assert_mentions(format!("{handle:?}"), &["done: false", "cancelled: false"]);
    second.open();
    handle.wait().unwrap();
    assert!(handle.is_done() && !handle.is_cancelled());
    assert_eq!(handle.join().unwrap(), "value");
}

#[test]
fn dropping_a_handle_leaves_the_task_to_run_and_frees_its_result() {
    let (pool, gate) = busy(sized(1, 1));
    let log = Log::new();
    let result = log.task("dropped");
    drop(pool.submit(move || on_drop(result)).unwrap());
    gate.open();
    eventually(|| log.count() == 1);
}

#[test]
fn a_panic_comes_with_its_payload_and_its_message() {
    let pool = fixed(1);
    let error = |task: fn()| pool.submit(task).unwrap().join().unwrap_err();

    let literal = error(fail);
    assert!(literal.is_panic() && !literal.is_cancelled() && !literal.is_interrupted());
    assert_eq!(literal.to_string(), "the task panicked: planned failure");
    assert_mentions(format!("{literal:?}"), &["planned failure"]);
    assert_eq!(literal.into_panic().downcast_ref(), Some(&"planned failure"));

    assert_eq!(error(|| panic_any(7.to_string())).panic_message(), Some("7"));

    let number = error(|| panic_any(7));
    assert_eq!(
        (number.panic_message(), number.to_string().as_str()),
        (None, "the task panicked")
    );
    assert!(number.clone().is_panic());
    assert_eq!(number.try_into_panic().unwrap().downcast_ref(), Some(&7));
}

#[test]
fn only_a_panic_has_a_payload() {
    let cancelled = Task::with_handle(nothing).1;
    let kinds = |error: &TaskError| [error.is_cancelled(), error.is_interrupted(), error.is_panic()];
    for (error, expected, text) in [
        (cancelled.join().unwrap_err(), [true, false, false], "cancelled"),
        (Interrupted.into(), [false, true, false], "interrupted"),
    ] {
        assert_mentions(&error, &[text]);
        let error = error.clone().try_into_panic().unwrap_err();
        assert_eq!((kinds(&error), error.panic_message()), (expected, None));
        assert_panics(|| error.into_panic());
    }
}

#[test]
fn a_timed_wait_runs_out_without_cancelling() {
    watch();
    let (task, handle) = Task::with_handle(|| 1);
    for limit in [Duration::ZERO, MOMENT] {
        let start = Instant::now();
        assert_eq!(handle.wait_timeout(limit), Ok(false));
        assert!(start.elapsed() >= limit);
    }
    task.run();
    assert_eq!(handle.join().unwrap(), 1);
}

#[test]
fn a_done_handle_ignores_a_pending_interrupt() {
    let handle = fixed(1).submit(|| 1).unwrap();
    interrupt::interrupt_self();
    assert_eq!(handle.wait(), Ok(()));
    assert_eq!(handle.wait_timeout(Duration::ZERO), Ok(true));
    assert_eq!(handle.join().unwrap(), 1);
    assert!(interrupt::interrupted());
}

#[test]
fn on_an_unfinished_task_an_interrupt_beats_even_a_zero_limit_and_is_cleared() {
    watch();
    let (task, handle) = Task::with_handle(nothing);
    for limit in [Duration::ZERO, Duration::MAX] {
        interrupt::interrupt_self();
        assert_eq!(handle.wait_timeout(limit), Err(Interrupted));
        assert!(!interrupt::is_interrupted());
    }
    interrupt::interrupt_self();
    assert!(handle.join().unwrap_err().is_interrupted());
    assert!(!task.is_cancelled());
}

#[test]
fn an_interrupt_wakes_a_task_that_joins_another() {
    let (_never_run, inner) = Task::with_handle(nothing);
    let pool = fixed(1);
    let outer = pool.submit(move || inner.join()).unwrap();
    stays(|| !outer.is_done());
    pool.shutdown_now();
    assert!(outer.join().unwrap().unwrap_err().is_interrupted());
}

#[test]
fn many_threads_can_wait_for_one_result_and_take_it_repeatedly() {
    watch();
    let (task, handle) = Task::with_handle(|| String::from("value"));
    let shared = handle.share();
    let joiners = [(); 4].map(|()| {
        let shared = shared.clone();
        thread::spawn(move || (shared.wait_timeout(Duration::MAX), shared.join().unwrap()))
    });
    stays(|| joiners.iter().all(|joiner| !joiner.is_finished()));
    task.run();
    for joiner in joiners {
        assert_eq!(joiner.join().unwrap(), (Ok(true), shared.join().unwrap()));
    }
    assert_mentions(format!("{shared:?}"), &["done: true"]);
    assert_eq!(shared.join().unwrap(), "value");
}

#[test]
fn a_shared_handle_repeats_a_panic_or_a_cancellation() {
    let failed = fixed(1).submit(fail).unwrap().share();
    let cancelled = Task::with_handle(nothing).1.share();
    for _ in 0..2 {
        assert_eq!(failed.join().unwrap_err().panic_message(), Some("planned failure"));
        assert!(cancelled.join().unwrap_err().is_cancelled() && cancelled.is_cancelled());
    }
}

#[test]
fn a_task_run_in_place_passes_its_panic_to_its_handle_or_else_to_the_caller() {
    assert_panics(|| Task::new(fail).run());
    let (task, handle) = Task::with_handle(fail);
    assert_eq!(format!("{task:?}"), "Task");
    task.run();
    assert!(handle.join().unwrap_err().is_panic());
}

#[test]
fn when_the_result_and_an_interrupt_arrive_together_the_result_wins_and_the_flag_stays() {
    let (pool, log, (give, own_handle)) = (fixed(1), Log::new(), std::sync::mpsc::channel());
    let (gate, write) = (Gate::closed(), log.writer());
    let pause = gate.task();
    // Cancelling a task that waits for itself resolves the handle and interrupts the waiter in one call.
    let task = move || {
        let own: surepool::SharedHandle<()> = own_handle.recv().unwrap();
        write((true, "started"));
        write((own.wait().is_ok(), "the wait succeeded"));
        pause();
        write((interrupt::is_interrupted(), "the flag is set"));
    };
    let handle = pool.submit(task).unwrap().share();
    give.send(handle.clone()).unwrap();
    eventually(|| log.count() == 1);
    stays(|| log.count() == 1);
    handle.cancel(true);
    gate.open();
    pool.close();
    assert!(log.entries().iter().all(|entry| entry.0), "{:?}", log.entries());
}

#[test]
fn the_state_tells_how_a_task_ended_without_taking_its_result() {
    use surepool::TaskState::{Cancelled, Failed, Running, Success};
    let (pool, gate) = busy(sized(1, 1));
    let handles = [nothing as fn(), fail, nothing].map(|task| pool.submit(task).unwrap());
    assert_eq!(handles.each_ref().map(|handle| handle.state()), [Running; 3]);
    handles[2].cancel(true);
    gate.open();
    settle(&pool);
    assert_eq!(
        handles.each_ref().map(|handle| handle.state()),
        [Success, Failed, Cancelled]
    );
    assert_eq!(handles[1].cancel_handle().state(), Failed);
    assert_mentions(format!("{:?}", handles[1]), &["Failed"]);
}
