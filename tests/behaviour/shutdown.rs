//! `shutdown`, `shutdown_now` and `await_termination`.

use surepool::{Interrupted, PoolHandle, RejectReason, RunState, Task, interrupt};

use crate::support::*;

fn state(pool: &PoolHandle) -> (RunState, [bool; 3]) {
    let answers = [pool.is_shutdown(), pool.is_terminating(), pool.is_terminated()];
    (pool.statistics().run_state, answers)
}

#[test]
fn the_state_only_moves_forward_and_neither_shutdown_waits() {
    let (pool, gate) = busy(sized(1, 1));
    assert_eq!(state(&pool), (RunState::Running, [false, false, false]));
    (0..2).for_each(|_| pool.shutdown());
    assert_eq!(state(&pool), (RunState::ShutDown, [true, true, false]));
    (0..2).for_each(|_| drop(pool.shutdown_now()));
    pool.shutdown();
    assert_eq!(state(&pool), (RunState::Stop, [true, true, false]));
    gate.open();
    assert_terminates(&pool);
    pool.shutdown();
    pool.shutdown_now();
    assert_eq!(state(&pool), (RunState::Terminated, [true, false, true]));
}

#[test]
fn shutdown_lets_accepted_tasks_run_uninterrupted() {
    let pool = fixed(1);
    let gate = Gate::closed();
    let tasks = [(); 3].map(|()| pool.submit(gate.then(interrupt::is_interrupted)).unwrap());
    gate.await_arrivals(1);
    pool.shutdown();
    assert_eq!(reason(pool.execute(nothing)), RejectReason::ShutDown);
    gate.open();
    assert_eq!(tasks.map(|task| task.join().unwrap()), [false; 3]);
}

#[test]
fn a_task_is_interrupted_by_its_own_shutdown_now_but_not_by_its_own_shutdown() {
    let pool = fixed(1);
    let handle = pool.handle();
    let task = pool.submit(move || {
        handle.shutdown();
        let after_shutdown = interrupt::is_interrupted();
        handle.shutdown_now();
        (after_shutdown, interrupt::is_interrupted())
    });
    assert_eq!(task.unwrap().join().unwrap(), (false, true));
}

#[test]
fn either_shutdown_ends_idle_workers_and_wakes_every_waiter() {
    for stop in [PoolHandle::shutdown, |pool: &PoolHandle| drop(pool.shutdown_now())] {
        let pool = fixed(5);
        pool.prestart_all_core_threads();
        thread::scope(|scope| {
            let waiters = [HOUR, Duration::MAX].map(|limit| {
                let pool = &pool;
                scope.spawn(move || pool.await_termination(limit))
            });
            stays(|| !waiters[0].is_finished());
            stop(&pool);
            assert_eq!(waiters.map(|waiter| waiter.join().unwrap()), [Ok(true); 2]);
        });
    }
}

#[test]
fn shutdown_now_interrupts_every_running_task() {
    let (pool, sleepers) = (fixed(3), Sleepers::new());
    (0..3).for_each(|_| pool.execute(sleepers.task()).unwrap());
    sleepers.await_asleep(3);
    assert!(pool.shutdown_now().is_empty());
    assert_terminates(&pool);
    assert_eq!(sleepers.interrupted(), 3);
}

#[test]
fn shutdown_now_returns_the_queued_tasks_in_order_and_uncancelled() {
    let (pool, _gate) = busy(sized(1, 1));
    let log = Log::new();
    let handles = Vec::from_iter((0..600).map(|n| pool.submit(log.task(n)).unwrap()));
    let drained = pool.shutdown_now();
    assert_eq!(pool.queue_len(), 0);
    assert!(handles.iter().all(|handle| !handle.is_done()));
    drained.into_iter().for_each(Task::run);
    assert_eq!(log.entries(), Vec::from_iter(0..600));
    assert!(handles.into_iter().all(|handle| handle.join().is_ok()));
}

#[test]
fn dropping_a_drained_task_cancels_its_handle() {
    let (pool, _gate) = busy(sized(1, 1));
    let handle = pool.submit(nothing).unwrap();
    drop(pool.shutdown_now());
    assert!(handle.join().unwrap_err().is_cancelled());
}

#[test]
fn a_task_that_ignores_its_interrupt_holds_up_termination() {
    let (pool, gate) = busy(sized(1, 1));
    pool.shutdown_now();
    assert_eq!(pool.await_termination(MOMENT), Ok(false));
    gate.open();
    assert_terminates(&pool);
}

#[test]
fn a_first_task_whose_thread_has_not_begun_is_not_returned_and_runs_interrupted() {
    let gate = Gate::closed();
    let pause = gate.task();
    let builder = sized(1, 1).thread_factory(move |worker| {
        let pause = pause.clone();
        thread::Builder::new().spawn(move || {
            pause();
            worker.run();
        })
    });
    let pool = builder.start();
    let own = pool.handle();
    let submitter = thread::spawn(move || own.submit(interrupt::is_interrupted).unwrap());
    gate.await_arrivals(1);
    assert!(pool.shutdown_now().is_empty());
    gate.open();
    assert!(submitter.join().unwrap().join().unwrap());
}

#[test]
fn await_termination_does_not_shut_down() {
    let pool = fixed(1);
    let start = Instant::now();
    assert_eq!(pool.await_termination(MOMENT), Ok(false));
    assert!(start.elapsed() >= MOMENT && !pool.is_shutdown());
}

#[test]
fn await_termination_heeds_an_interrupt_only_if_it_has_to_wait() {
    let pool = fixed(1);
    interrupt::interrupt_self();
    assert_eq!(pool.await_termination(Duration::ZERO), Ok(false));
    assert_eq!(pool.await_termination(HOUR), Err(Interrupted));
    assert!(!interrupt::is_interrupted());
    pool.shutdown();
    interrupt::interrupt_self();
    assert_eq!(pool.await_termination(HOUR), Ok(true));
    assert!(interrupt::interrupted());
}

#[test]
fn await_termination_from_a_worker_can_only_time_out() {
    let pool = fixed(1);
    let handle = pool.handle();
    let task = pool.submit(move || {
        handle.shutdown();
        handle.await_termination(MOMENT)
    });
    assert_eq!(task.unwrap().join().unwrap(), Ok(false));
}

#[test]
fn tasks_queued_behind_a_starting_worker_run_although_shutdown_comes_first() {
    let (in_factory, log) = (Gate::closed(), Log::new());
    let pause = in_factory.task();
    let builder = sized(1, 1).thread_factory(move |worker| {
        pause();
        worker.spawn()
    });
    let pool = builder.start();
    let accepted = thread::scope(|scope| {
        let first = scope.spawn(|| pool.execute(log.task(1)).is_ok());
        in_factory.await_arrivals(1);
        let second = scope.spawn(|| pool.execute(log.task(2)).is_ok());
        eventually(|| pool.queue_len() == 1);
        pool.shutdown();
        in_factory.open();
        assert!(first.join().unwrap());
        1 + usize::from(second.join().unwrap())
    });
    assert_terminates(&pool);
    assert_eq!(log.count(), accepted);
}
