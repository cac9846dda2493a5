//! Every place where the pool runs users' code, with that code panicking, calling the pool and stopping it.

use std::cmp::Ordering;
use std::panic::resume_unwind;
use std::pin::Pin;
use std::task::{Context, Waker};

use surepool::{Builder, PoolHandle, Queue, RejectionPolicy, Task, TaskHandle};

use crate::support::*;
use crate::traps::Panic::{IsContained, ReachesTheCaller};
use crate::traps::{Trap, check, check_panic};

fn one_place() -> Builder {
    sized(1, 1).queue(Queue::bounded(1))
}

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

fn poll(handle: &mut TaskHandle<()>, waker: Waker) {
    assert!(Pin::new(handle).poll(&mut Context::from_waker(&waker)).is_pending());
}

#[test]
fn the_task_hooks() {
    check(IsContained, |trap| {
        let spring = trap.on_call();
        trap.pool(one_place().before_execute(move |_| spring()))
            .execute(nothing)
            .unwrap();
    });
    check(IsContained, |trap| {
        let spring = trap.on_call();
        trap.pool(one_place().after_execute(move |_| spring()))
            .execute(fail)
            .unwrap();
    });
}

#[test]
fn the_termination_hook() {
    check(ReachesTheCaller, |trap| {
        trap.pool(one_place().terminated(trap.on_call())).shutdown()
    });
    check(IsContained, |trap| {
        drop(trap.pool(one_place().terminated(trap.on_call())).shutdown_now())
    });
    check(IsContained, |trap| {
        let pool = trap.pool(one_place().terminated(trap.on_call()));
        let _gate = occupy(&pool, 1);
        pool.shutdown();
    });
}

#[test]
fn a_policy_and_its_destructor() {
    check(ReachesTheCaller, |trap| {
        let spring = trap.on_call();
        let pool = trap.pool(
            one_place().rejection_policy(RejectionPolicy::custom(move |rejected, _| {
                spring();
                Err(rejected)
            })),
        );
        let _gate = occupy(&pool, 1);
        pool.execute(nothing).unwrap();
        pool.execute(nothing).unwrap_err();
    });
    check(ReachesTheCaller, |trap| {
        let held = Arc::new(trap.on_drop());
        let policy = RejectionPolicy::custom(move |_, _| Ok(()).inspect(|()| drop(held.clone())));
        trap.pool(one_place().rejection_policy(policy))
            .set_rejection_policy(RejectionPolicy::Abort);
    });
}

#[test]
fn a_factory_on_a_submitter_and_on_a_dying_worker() {
    for (core, calls_before) in [(0, 0), (1, 0), (1, 1)] {
        check(IsContained, |trap| {
            let (spring, calls) = (trap.on_call(), AtomicUsize::new(0));
            let builder = one_place().core_pool_size(core).thread_factory(move |worker| {
                (calls.fetch_add(1, SeqCst) == calls_before).then(&spring);
                worker.spawn()
            });
            trap.pool(builder).execute(fail).ok();
        });
    }
}

#[test]
fn a_factorys_destructor() {
    check(ReachesTheCaller, |trap| {
        let held = Arc::new(trap.on_drop());
        let builder = one_place().thread_factory(move |worker| worker.spawn().inspect(|_| drop(held.clone())));
        trap.pool(builder).set_thread_factory(|worker| worker.spawn());
    });
}

/// A key whose comparisons spring a trap, or that holds a value.
struct Key(Option<Trap>, #[expect(dead_code)] Option<OnDrop>);

impl Ord for Key {
    fn cmp(&self, _: &Self) -> Ordering {
        self.0.iter().for_each(Trap::spring);
        Ordering::Equal
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Key {}

#[test]
fn an_orderings_key_function_and_a_keys_destructor() {
    check(ReachesTheCaller, |trap| {
        let spring = trap.on_call();
        trap.pool(sized(0, 1).queue(Queue::custom(move |_| spring())))
            .execute(nothing)
            .ok();
    });
    check(IsContained, |trap| {
        let for_keys = trap.clone();
        let pool = trap.pool(sized(1, 1).queue(Queue::custom(move |_| Key(None, Some(for_keys.on_drop())))));
        let _gate = occupy(&pool, 1);
        pool.execute(nothing).unwrap();
    });
}

#[test]
fn an_orderings_comparison_loses_only_the_task_that_was_being_placed() {
    let handles = Log::new();
    check_panic(ReachesTheCaller, |trap| {
        let for_keys = trap.clone();
        let pool = trap.pool(sized(1, 1).queue(Queue::custom(move |_| Key(Some(for_keys.clone()), None))));
        let _gate = occupy(&pool, 1);
        for _ in 0..2 {
            // Its destructor would deadlock under the queue's lock.
            let own = pool.clone();
            let (task, handle) = Task::with_handle(holding(on_drop(move || own.purge())));
            handles.push(handle.share());
            pool.execute_task(task).unwrap();
        }
    });
    assert_eq!(
        Vec::from_iter(handles.entries().iter().map(|handle| handle.join().is_ok())),
        [true, false]
    );
}

#[test]
fn a_waker_that_is_woken_or_dropped() {
    for cancels in [false, true] {
        check(IsContained, |trap| {
            let pool = trap.pool(one_place());
            let _gate = occupy(&pool, 1);
            let mut handle = pool.submit(nothing).unwrap();
            poll(&mut handle, waker(trap.on_call()));
            assert!(!cancels || handle.cancel(false));
        });
    }
    for (expected, is_replaced) in [(IsContained, false), (ReachesTheCaller, true)] {
        check(expected, |trap| {
            let pool = trap.pool(one_place());
            let _gate = occupy(&pool, 1);
            let (mut handle, held) = (pool.submit(nothing).unwrap(), Arc::new(trap.on_drop()));
            poll(&mut handle, waker(move || drop(held.clone())));
            if is_replaced {
                poll(&mut handle, Waker::noop().clone());
            }
        });
    }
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
fn the_clone_of_a_shared_result() {
    struct Value(Trap);
    impl Clone for Value {
        fn clone(&self) -> Self {
            self.0.spring();
            Self(self.0.clone())
        }
    }
    check(ReachesTheCaller, |trap| {
        let value = Value(trap.clone());
        trap.pool(one_place()).submit(|| value).unwrap().share().join().unwrap();
    });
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
