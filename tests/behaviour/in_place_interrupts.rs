//! Interrupts of tasks that run on their caller's thread. A cancel's interrupt reaches its own task only.

use std::sync::mpsc;

use surepool::{
    CancelHandle, DirectExecutor, Executor, PoolHandle, RejectionPolicy, Task, TaskHandle, executors, interrupt,
};

use crate::support::*;

/// The ways for any thread to run a task in place.
const WAYS: [fn(Task); 3] = [
    Task::run,
    |task| DirectExecutor.execute_task(task).unwrap(),
    caller_runs,
];

fn caller_runs(task: Task) {
    let (pool, gate, _) = saturated(RejectionPolicy::CallerRuns);
    pool.execute_task(task).unwrap();
    gate.open();
    // Closing waits, and so would meet the flag that the test is about to look at.
    thread::spawn(|| pool.close()).join().unwrap();
}

/// Cancels and interrupts a task, from another thread.
struct Canceller(CancelHandle);

impl Canceller {
    fn cancel(self) {
        assert!(thread::spawn(move || self.0.cancel(true)).join().unwrap());
    }
}

/// A task that can have itself cancelled at a point of its choice.
fn cancellable(body: impl FnOnce(Canceller) + Send + 'static) -> (Task, TaskHandle<()>) {
    let (send, receive) = mpsc::channel();
    let (task, handle) = Task::with_handle(move || body(receive.recv().unwrap()));
    send.send(Canceller(handle.cancel_handle())).unwrap();
    (task, handle)
}

/// What a cancelled task may do with its interrupt: ignore it, pass it on, or panic.
const REACTIONS: [fn(); 3] = [nothing, pass_on, fail];

fn pass_on() {
    sleep_for_ever().unwrap_err();
    interrupt::interrupt_self();
}

/// A task that is cancelled as it runs, notes its flag, and reacts.
fn cancelled_midway(flags: &Log<bool>, react: fn()) -> (Task, TaskHandle<()>) {
    let note = flags.writer();
    cancellable(move |me| {
        me.cancel();
        note(interrupt::is_interrupted());
        react();
    })
}

/// A closure that notes its thread's flag and clears it.
fn taking_flag(flags: &Log<bool>) -> impl Fn() + Clone + Send + Sync + use<> {
    let note = flags.writer();
    move || note(interrupt::interrupted())
}

/// Has the only worker of `pool`, which is this thread, run `task` in place (G9).
fn await_on_own_pool(pool: &PoolHandle, task: impl FnOnce() + Send + 'static) {
    pool.submit(task).unwrap().wait().unwrap();
}

#[test]
fn a_cancels_interrupt_does_not_stay_on_the_caller() {
    for run in WAYS {
        for react in REACTIONS {
            let flags = Log::new();
            run(cancelled_midway(&flags, react).0);
            assert_eq!((flags.entries(), interrupt::interrupted()), (vec![true], false));
        }
    }
}

#[test]
fn a_cancels_interrupt_does_not_stay_on_a_worker_that_ran_the_task_while_it_waited() {
    for react in REACTIONS {
        let (pool, flags) = (fixed(1), Log::new());
        let (task, inner) = cancelled_midway(&flags, react);
        let outer = inside(&pool, move |pool| {
            pool.execute_task(task).unwrap();
            (inner.wait(), interrupt::is_interrupted())
        });
        assert_eq!(outer.join().unwrap(), (Ok(()), false));
        assert_eq!(flags.entries(), [true]);
    }
}

#[test]
fn a_caller_that_ran_a_cancelled_task_still_drains_a_pool_that_it_closes() {
    let ((pool, gate), log) = (busy(sized(1, 1)), Log::new());
    (0..100).for_each(|_| pool.execute(log.task(())).unwrap());
    let closer = asleep_in(|| {
        cancellable(Canceller::cancel).0.run();
        pool.close();
    });
    gate.open();
    closer.join().unwrap();
    assert_eq!(log.count(), 100);
}

#[test]
fn a_cancels_interrupt_does_not_reach_the_after_hook() {
    for react in REACTIONS {
        let flags = Log::new();
        let note = taking_flag(&flags);
        let pool = sized(1, 1).after_execute(move |_| note()).start();
        pool.execute_task(cancelled_midway(&flags, react).0).unwrap();
        settle(&pool);
        assert_eq!(flags.entries(), [true, false]);
    }
}

#[test]
fn the_cancel_of_a_periodic_task_does_not_reach_the_after_hook() {
    let (flags, gate) = (Log::new(), Gate::closed());
    let note = taking_flag(&flags);
    let pool = executors::scheduled_builder(1).after_execute(move |_| note()).start();
    let handle = pool.schedule_at_fixed_rate(Duration::ZERO, HOUR, gate.task()).unwrap();
    gate.await_arrivals(1);
    handle.cancel(true);
    gate.open();
    settle(&pool);
    assert_eq!(flags.entries(), [false]);
}

#[test]
fn a_task_nested_in_a_cancelled_one_neither_sees_nor_swallows_its_interrupt() {
    for run in WAYS {
        for has_handle in [false, true] {
            let flags = Log::new();
            let (inner, note) = (taking_flag(&flags), taking_flag(&flags));
            let inner = if has_handle {
                Task::with_handle(inner).0
            } else {
                Task::new(inner)
            };
            let (outer, _) = cancellable(move |me| {
                me.cancel();
                run(inner);
                note();
            });
            outer.run();
            assert_eq!(flags.entries(), [false, true]);
        }
    }
}

#[test]
fn a_cancel_that_comes_during_a_nested_task_waits_for_the_outer_one() {
    for run in WAYS {
        let flags = Log::new();
        let (in_inner, in_outer) = (taking_flag(&flags), taking_flag(&flags));
        let (outer, _) = cancellable(move |outer| {
            run(Task::new(move || {
                outer.cancel();
                in_inner();
            }));
            in_outer();
        });
        outer.run();
        assert_eq!(flags.entries(), [false, true]);
    }
}

#[test]
fn a_cancel_of_a_waiting_worker_spares_the_task_that_it_runs_in_place() {
    let (pool, flags) = (fixed(1), Log::new());
    let (own, in_inner, in_outer) = (pool.handle(), taking_flag(&flags), taking_flag(&flags));
    let (outer, _) = cancellable(move |outer| {
        await_on_own_pool(&own, move || {
            outer.cancel();
            in_inner();
        });
        in_outer();
    });
    pool.execute_task(outer).unwrap();
    settle(&pool);
    assert_eq!(flags.entries(), [false, true]);
}

#[test]
fn a_threads_own_interrupt_is_seen_in_place_and_is_still_there_afterwards() {
    for run in WAYS {
        let flags = Log::new();
        let (with_handle, _) = Task::with_handle(taking_flag(&flags));
        for task in [Task::new(taking_flag(&flags)), with_handle] {
            interrupt::interrupt_self();
            run(task);
            flags.push(interrupt::interrupted());
        }
        assert_eq!(flags.entries(), [true; 4]);
    }
}

#[test]
fn a_threads_own_interrupt_outlasts_a_task_that_is_cancelled_in_place() {
    for run in WAYS {
        interrupt::interrupt_self();
        run(cancellable(Canceller::cancel).0);
        assert!(interrupt::interrupted());
    }
}

/// Stops the pool that it runs on, and uses up the interrupt.
fn stopping(pool: &PoolHandle, flags: &Log<bool>) -> impl FnOnce() + Send + use<> {
    let (pool, note) = (pool.clone(), taking_flag(flags));
    move || {
        pool.shutdown_now();
        note();
    }
}

#[test]
fn shutdown_now_reaches_both_a_nested_task_and_the_outer_one() {
    for run in WAYS {
        let (pool, flags) = (fixed(1), Log::new());
        let (inner, note) = (stopping(&pool, &flags), taking_flag(&flags));
        let outer = pool.submit(move || {
            run(Task::new(inner));
            note();
        });
        outer.unwrap().join().unwrap();
        assert_eq!(flags.entries(), [true, true]);
    }
}

#[test]
fn shutdown_now_reaches_both_a_waiting_worker_and_the_task_that_it_runs_in_place() {
    let (pool, flags) = (fixed(1), Log::new());
    let (inner, note) = (stopping(&pool, &flags), taking_flag(&flags));
    let outer = inside(&pool, move |pool| {
        await_on_own_pool(pool, inner);
        note();
    });
    outer.join().unwrap();
    assert_eq!(flags.entries(), [true, true]);
}
