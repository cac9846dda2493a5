//! `close` and drop.

use std::cell::RefCell;
use std::sync::Mutex;

use surepool::{Builder, Queue, RejectReason, ThreadPoolExecutor, interrupt};

use crate::support::*;

thread_local! {
    static AT_EXIT: RefCell<Vec<OnDrop>> = const { RefCell::new(Vec::new()) };
}

/// A task that has `action` run when its thread exits.
fn at_exit(action: impl FnOnce() + Send + Sync + 'static) -> impl FnOnce() + Send {
    || AT_EXIT.with_borrow_mut(|actions| actions.push(on_drop(action)))
}

/// A place for a pool, and a closure that drops what is in it.
fn owner_slot() -> (Arc<Mutex<Option<ThreadPoolExecutor>>>, impl Fn() + Clone + Send + Sync) {
    let slot = Arc::new(Mutex::new(None));
    let for_drop = slot.clone();
    (slot, move || {
        let pool = for_drop.lock().unwrap().take();
        drop(pool);
    })
}

#[test]
fn close_and_drop_wait_for_every_accepted_task() {
    for end in [ThreadPoolExecutor::close, drop] {
        let (pool, gate) = busy(sized(1, 1));
        let (handle, queued) = (pool.handle(), pool.submit(nothing).unwrap());
        let closer = thread::spawn(move || end(pool));
        eventually(|| handle.is_shutdown());
        stays(|| !closer.is_finished());
        gate.open();
        closer.join().unwrap();
        assert!(handle.is_terminated() && queued.is_done() && !queued.is_cancelled());
    }
}

#[test]
fn a_handle_does_not_keep_the_pool_open() {
    let handle = fixed(1).handle();
    assert_eq!(reason(handle.execute(nothing)), RejectReason::ShutDown);
}

#[test]
fn an_interrupt_turns_close_into_shutdown_now_and_is_restored() {
    let (pool, sleepers) = (fixed(1), Sleepers::new());
    pool.execute(sleepers.task()).unwrap();
    let queued = pool.submit(nothing).unwrap();
    interrupt::interrupt_self();
    pool.close();
    assert!(interrupt::interrupted() && queued.is_cancelled());
    assert_eq!(sleepers.interrupted(), 1);
}

#[test]
fn close_from_a_worker_shuts_down_without_waiting() {
    let pool = fixed(1);
    let handle = pool.handle();
    let closer = handle.submit(move || pool.close()).unwrap();
    closer.join().unwrap();
    assert_terminates(&handle);
}

#[test]
fn close_from_a_hook_or_the_factory_shuts_down_without_waiting() {
    type Close = Arc<dyn Fn() + Send + Sync>;
    let places: [fn(Builder, Close) -> Builder; 4] = [
        |builder, close| builder.before_execute(move |_| close()),
        |builder, close| builder.after_execute(move |_| close()),
        |builder, close| builder.terminated(move || close()),
        |builder, close| {
            builder.thread_factory(move |worker| {
                close();
                worker.spawn()
            })
        },
    ];
    for place in places {
        let (slot, close) = owner_slot();
        let pool = place(sized(1, 1), Arc::new(close)).start();
        let handle = pool.handle();
        *slot.lock().unwrap() = Some(pool);
        handle.submit(nothing).unwrap().join().unwrap();
        handle.shutdown();
        assert_terminates(&handle);
        assert!(slot.lock().unwrap().is_none());
    }
}

#[test]
fn close_from_a_workers_thread_local_does_not_wait_for_that_thread() {
    let (pool, log) = (fixed(1), Log::new());
    let (handle, closed) = (pool.handle(), log.task(()));
    let close = at_exit(move || {
        pool.close();
        closed();
    });
    handle.execute(close).unwrap();
    handle.shutdown();
    eventually(|| log.count() == 1);
}

#[test]
fn close_from_a_worker_of_another_pool_waits() {
    let (pool, gate) = busy(sized(1, 1));
    let (outer, handle) = (fixed(1), pool.handle());
    let closer = outer.submit(move || pool.close()).unwrap();
    eventually(|| handle.is_shutdown());
    stays(|| !closer.is_done());
    gate.open();
    closer.join().unwrap();
    assert!(handle.is_terminated());
}

#[test]
fn a_drop_while_unwinding_shuts_down_without_waiting() {
    let (pool, gate) = busy(sized(1, 1));
    let (handle, queued) = (pool.handle(), pool.submit(nothing).unwrap());
    assert_panics(move || {
        let _pool = pool;
        fail();
    });
    assert!(handle.is_terminating());
    gate.open();
    queued.join().unwrap();
    assert_terminates(&handle);
}

#[test]
fn close_outlasts_thread_local_destructors_though_termination_does_not() {
    let (pool, exiting) = (fixed(1), Gate::closed());
    pool.execute(at_exit(exiting.task())).unwrap();
    pool.shutdown();
    assert_terminates(&pool);
    let closer = thread::spawn(move || pool.close());
    exiting.await_arrivals(1);
    stays(|| !closer.is_finished());
    exiting.open();
    closer.join().unwrap();
}

#[test]
fn close_outlasts_threads_that_expired_or_died_earlier() {
    let pool = sized(0, 9)
        .queue(Queue::synchronous())
        .keep_alive_time(Duration::ZERO)
        .start();
    let exiting = Gate::closed();
    pool.execute(at_exit(exiting.task())).unwrap();
    exiting.await_arrivals(1);
    for task in [nothing, fail, nothing] {
        pool.execute(task).unwrap();
        settle(&pool);
    }
    let closer = thread::spawn(move || pool.close());
    stays(|| !closer.is_finished());
    exiting.open();
    closer.join().unwrap();
}

#[test]
fn close_waits_for_a_factory_that_has_yet_to_return_its_thread() {
    let in_factory = Gate::closed();
    let pause = in_factory.task();
    let pool = sized(1, 1)
        .thread_factory(move |worker| worker.spawn().inspect(|_| pause()))
        .start();
    let handle = pool.handle();
    thread::scope(|scope| {
        scope.spawn(|| handle.execute(nothing).unwrap());
        in_factory.await_arrivals(1);
        let closer = scope.spawn(|| pool.close());
        assert_terminates(&handle);
        stays(|| !closer.is_finished());
        in_factory.open();
    });
}

#[test]
fn a_closed_pool_frees_its_hooks_policy_and_factory() {
    let token = Arc::new(());
    let held = token.clone();
    let pool = sized(2, 2).terminated(move || drop(held.clone())).start();
    let held = token.clone();
    pool.set_thread_factory(move |worker| worker.spawn().inspect(|_| drop(held.clone())));
    let held = token.clone();
    pool.set_rejection_policy(surepool::RejectionPolicy::custom(move |_, _| {
        Ok(()).inspect(|()| drop(held.clone()))
    }));
    pool.prestart_all_core_threads();
    pool.close();
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn a_worker_inside_another_pools_hook_does_not_wait_for_its_own_pool() {
    let own = fixed(1);
    let handle = own.handle();
    let owner = Mutex::new(Some(own));
    let other = sized(1, 1)
        .terminated(move || drop(owner.lock().unwrap().take()))
        .start();
    handle.execute(move || other.shutdown()).unwrap();
    assert_terminates(&handle);
}
