//! `invoke_any`.

use std::iter;

use surepool::{DirectExecutor, Executor, InvokeError, RejectionPolicy, interrupt};

use crate::support::*;

type Candidate = Box<dyn FnOnce() -> i32 + Send>;

#[test]
fn the_first_value_wins_and_the_losers_are_interrupted_but_not_waited_for() {
    let (pool, sleepers) = (fixed(3), Arc::new(Sleepers::new()));
    let gate = Gate::closed();
    let (sleep, pause, for_winner) = (sleepers.task(), gate.task(), sleepers.clone());
    let loser = move || {
        sleep();
        pause();
        1
    };
    let winner = move || {
        for_winner.await_asleep(1);
        2
    };
    let tasks: [Candidate; 3] = [Box::new(loser), Box::new(|| panic!()), Box::new(winner)];
    assert_eq!(pool.invoke_any(tasks).unwrap(), 2);
    gate.await_arrivals(1);
    assert_eq!(sleepers.interrupted(), 1);
}

#[test]
fn if_all_fail_it_reports_the_last_failure() {
    let error = fixed(1).invoke_any([1, 2, 3].map(|n| move || -> u8 { panic!("failure {n}") }));
    assert_matches!(&error, Err(InvokeError::Failed(failure)) if failure.is_panic());
    assert_mentions(error.unwrap_err(), &["failure 3"]);
}

#[test]
fn no_tasks_are_an_error() {
    let pool = fixed(1);
    assert_mentions(pool.invoke_any(iter::empty::<fn()>()).unwrap_err(), &["at least one"]);
    for limit in [Duration::ZERO, Duration::MAX] {
        assert_matches!(
            pool.invoke_any_timeout(iter::empty::<fn()>(), limit),
            Err(InvokeError::NoTasks)
        );
    }
}

#[test]
fn tasks_after_a_success_are_never_submitted() {
    watch();
    let mut taken = 0;
    let endless = (0..).inspect(|_| taken += 1).map(|n| move || 6 / n);
    assert_eq!(DirectExecutor.invoke_any(endless).unwrap(), 6);
    assert_eq!(taken, 2);
}

#[test]
fn a_limit_that_is_not_reached_changes_nothing() {
    for limit in [HOUR, Duration::MAX] {
        assert_eq!(
            fixed(1)
                .invoke_any_timeout([0, 0, 2].map(|n| move || 6 / n), limit)
                .unwrap(),
            3
        );
    }
}

#[test]
fn a_time_out_cancels_the_tasks() {
    for limit in [Duration::ZERO, MOMENT] {
        let (pool, _gate) = busy(sized(1, 1));
        let start = Instant::now();
        let error = pool.invoke_any_timeout([nothing; 2], limit).unwrap_err();
        assert_matches!(error, InvokeError::TimedOut);
        assert!(start.elapsed() >= limit);
        assert_mentions(error, &["time limit"]);
        pool.purge();
        assert_eq!(pool.queue_len(), 0);
    }
}

#[test]
fn it_ends_when_the_tasks_that_shutdown_now_returned_are_dropped() {
    let (pool, _gate) = busy(sized(1, 1));
    let handle = pool.handle();
    let caller = thread::spawn(move || handle.invoke_any_timeout([nothing; 2], HOUR));
    eventually(|| pool.queue_len() == 2);
    pool.shutdown_now();
    assert_matches!(caller.join().unwrap(), Err(InvokeError::Failed(failure)) if failure.is_cancelled());
}

#[test]
fn the_limit_holds_against_endless_tasks_whatever_becomes_of_them() {
    for policy in [
        RejectionPolicy::Block,
        RejectionPolicy::Discard,
        RejectionPolicy::CallerRuns,
    ] {
        let (pool, _gate, _) = saturated(policy);
        let outcome = pool.invoke_any_timeout(iter::repeat(fail), MOMENT);
        assert_matches!(outcome, Err(InvokeError::TimedOut));
    }
    let (pool, _gate) = busy(sized(1, 1));
    assert_matches!(
        pool.invoke_any_timeout(iter::repeat(nothing), MOMENT),
        Err(InvokeError::TimedOut)
    );
}

#[test]
fn an_interrupt_or_a_rejection_ends_it() {
    let (pool, _gate) = busy(sized(1, 1));
    interrupt::interrupt_self();
    assert_matches!(pool.invoke_any([nothing]), Err(InvokeError::Interrupted));
    assert!(pool.shutdown_now()[0].is_cancelled());
    assert_matches!(
        pool.invoke_any_timeout([nothing], Duration::ZERO),
        Err(InvokeError::Rejected(_))
    );
}

#[test]
fn an_interrupt_wins_over_a_limit_of_zero_and_is_cleared() {
    let (pool, _gate) = busy(sized(1, 1));
    for tasks in [1, 3] {
        interrupt::interrupt_self();
        let outcome = pool.invoke_any_timeout(iter::repeat_n(nothing, tasks), Duration::ZERO);
        assert_matches!(outcome, Err(InvokeError::Interrupted));
        assert!(!interrupt::is_interrupted());
    }
}
