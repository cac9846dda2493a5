//! Destructors of tasks, tags, results and payloads that panic, call the pool or stop it.

use std::panic::resume_unwind;

use surepool::{Builder, PoolHandle, RejectionPolicy, Task, TaskHandle};

use crate::support::*;
use crate::traps::Panic::{IsContained, ReachesTheCaller};
use crate::traps::{Trap, check, one_place};

/// A pool whose worker is held at the gate, and a queued task with the trap in its destructor.
fn queued(trap: &Trap, builder: Builder) -> (PoolHandle, Gate, TaskHandle<()>) {
    let pool = trap.pool(builder);
    let gate = occupy(&pool, 1);
    let handle = pool.submit(holding(trap.on_drop())).unwrap();
    (pool, gate, handle)
}

fn throw(payload: OnDrop) -> ! {
    resume_unwind(Box::new(payload))
}

#[test]
fn the_destructor_of_a_task_that_leaves_the_queue_unrun() {
    let ways: [fn(&PoolHandle, &TaskHandle<()>); 4] = [
        |pool, handle| assert!(pool.remove(handle)),
        |_, handle| assert!(handle.cancel(false)),
        |pool, handle| handle.cancel(false).then(|| pool.purge()).unwrap(),
        |pool, _| drop(pool.execute(nothing)),
    ];
    for leave in ways {
        check(IsContained, |trap| {
            let (pool, _gate, handle) = queued(trap, one_place().rejection_policy(RejectionPolicy::DiscardOldest));
            leave(&pool, &handle);
            assert!(handle.is_cancelled());
        });
    }
    check(ReachesTheCaller, |trap| {
        let (pool, _gate, _) = queued(trap, one_place());
        pool.shutdown_now();
    });
}

#[test]
fn the_destructor_of_a_task_that_is_discarded_or_skipped() {
    check(ReachesTheCaller, |trap| {
        let pool = trap.pool(one_place().rejection_policy(RejectionPolicy::Discard));
        let _gate = occupy(&pool, 1);
        pool.execute(nothing).unwrap();
        pool.execute(holding(trap.on_drop())).unwrap();
    });
    check(IsContained, |trap| {
        let pool = trap.pool(one_place().before_execute(|task| assert_eq!(task.priority(), 0)));
        let handle = pool.submit_with_priority(1, holding(trap.on_drop())).unwrap();
        handle.join().unwrap_err();
    });
}

#[test]
fn the_destructor_of_a_tag() {
    check(IsContained, |trap| {
        trap.pool(one_place())
            .execute_task(Task::new(fail).with_tag(trap.on_drop()))
            .unwrap();
    });
}

#[test]
fn the_destructor_of_a_scheduled_task() {
    for (first_run, cancels) in [
        (HOUR, true),
        (HOUR, false),
        (Duration::ZERO, true),
        (Duration::ZERO, false),
    ] {
        check(IsContained, |trap| {
            let (pool, held, gate) = (trap.scheduler(), trap.on_drop(), Gate::closed());
            let pause = gate.task();
            let handle = pool
                .schedule_at_fixed_rate(first_run, HOUR, move || (&held, pause()).1)
                .unwrap();
            gate.await_arrivals(first_run.is_zero().into());
            match cancels {
                true => assert!(handle.cancel(true)),
                false => pool.shutdown(),
            }
            gate.open();
            assert!(handle.join().unwrap_err().is_cancelled());
        });
    }
}

#[test]
fn the_destructor_of_a_result_or_payload_that_nobody_takes() {
    for (cancels, panics) in [(false, false), (true, false), (false, true), (true, true)] {
        check(IsContained, |trap| {
            let (pool, held, gate) = (trap.pool(one_place()), trap.on_drop(), Gate::closed());
            let handle = pool
                .submit(gate.then(move || if panics { throw(held) } else { held }))
                .unwrap();
            gate.await_arrivals(1);
            assert!(!cancels || handle.cancel(false));
        });
    }
}

#[test]
fn the_destructor_of_a_payload_from_a_task_a_hook_or_a_factory() {
    check(IsContained, |trap| {
        let payload = trap.on_drop();
        trap.pool(one_place()).execute(|| throw(payload)).unwrap();
    });
    check(IsContained, |trap| {
        let for_payloads = trap.clone();
        trap.pool(one_place().terminated(move || throw(for_payloads.on_drop())))
            .shutdown_now();
    });
    type Thrower = Box<dyn Fn() + Send + Sync>;
    let places: [fn(Thrower) -> Builder; 4] = [
        |throw| one_place().before_execute(move |_| throw()),
        |throw| one_place().after_execute(move |_| throw()),
        |throw| one_place().terminated(throw),
        |throw| one_place().thread_factory(move |worker| (throw(), worker.spawn()).1),
    ];
    for place in places {
        check(IsContained, |trap| {
            let for_payloads = trap.clone();
            let pool = trap.pool(place(Box::new(move || throw(for_payloads.on_drop()))));
            pool.execute(nothing).ok();
            pool.shutdown_now();
        });
    }
}

#[test]
fn payloads_whose_destructors_throw_for_ever_cost_only_a_thread() {
    fn endless() {
        throw(on_drop(endless));
    }
    let pool = sized(1, 1).after_execute(|_| endless()).start();
    pool.execute(endless).unwrap();
    assert_eq!(pool.submit(|| 7).unwrap().join().unwrap(), 7);
}

#[test]
fn a_task_and_its_tag_that_both_panic_when_dropped_do_not_abort() {
    let (pool, _gate) = busy(sized(1, 1));
    let (task, handle) = Task::with_handle(holding(on_drop(fail)));
    pool.execute_task(task.with_tag(on_drop(fail))).unwrap();
    assert!(pool.remove(&handle) && handle.is_cancelled());
}

#[test]
fn a_closure_and_its_result_that_both_panic_when_dropped_do_not_abort() {
    let pool = scheduler(1);
    let (gate, held) = (Gate::closed(), on_drop(fail));
    let pause = gate.task();
    let task = move || {
        let _ = (&held, pause());
        throw(on_drop(fail))
    };
    drop(pool.schedule_at_fixed_rate(Duration::ZERO, HOUR, task).unwrap());
    gate.open();
    settle(&pool);
    assert_eq!(pool.completed_task_count(), 1);
}
