//! Hooks, policies, factories, orderings and wakers that panic, call the pool or stop it.

use std::cmp::Ordering;
use std::pin::Pin;
use std::task::{Context, Waker};

use surepool::{Queue, RejectionPolicy, Task, TaskHandle};

use crate::support::*;
use crate::traps::Panic::{IsContained, ReachesTheCaller};
use crate::traps::{Trap, check, check_panic, one_place};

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
            let gate = occupy(&pool, 1);
            let mut handle = pool.submit(nothing).unwrap();
            poll(&mut handle, waker(trap.on_call()));
            assert!(!cancels || handle.cancel(false));
            gate.open();
            handle.wait().unwrap();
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
