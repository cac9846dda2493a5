//! Where a new task goes: to a new thread, to the queue, or back to its submitter.

use std::collections::HashSet;
use std::sync::Barrier;

use surepool::{Queue, RejectReason, Task};

use crate::support::*;

#[test]
fn admission_goes_core_then_queue_then_maximum_then_rejection() {
    let pool = sized(2, 4).queue(Queue::bounded(2)).start();
    let gate = Gate::closed();
    assert_eq!(pool.pool_size(), 0);
    for expected in [(1, 0), (2, 0), (2, 1), (2, 2), (3, 2), (4, 2)] {
        pool.execute(gate.task()).unwrap();
        assert_eq!((pool.pool_size(), pool.queue_len()), expected);
    }
    assert_eq!(reason(pool.execute(nothing)), RejectReason::Saturated);
}

#[test]
fn the_task_that_overflows_the_queue_overtakes_it() {
    let (pool, _gate) = busy(sized(1, 2).queue(Queue::bounded(2)));
    let log = Log::new();
    (1..=3).for_each(|n| pool.execute(log.task(n)).unwrap());
    eventually(|| log.count() == 3);
    assert_eq!(log.entries(), [3, 1, 2]);
}

#[test]
fn below_core_every_task_starts_a_thread_though_others_are_idle() {
    let pool = fixed(3);
    let run = |_| {
        settle(&pool);
        pool.submit(this_thread).unwrap().join().unwrap()
    };
    assert_eq!((0..3).map(run).collect::<HashSet<_>>().len(), 3);
}

#[test]
fn an_unbounded_queue_never_uses_the_maximum() {
    for core in [0, 1] {
        let (pool, _gate) = busy(sized(core, 8));
        (0..1000).for_each(|_| pool.execute(nothing).unwrap());
        assert_eq!((pool.largest_pool_size(), pool.queue_len()), (1, 1000));
    }
}

/// A custom ordering's key is made after the state is checked and before the task is queued.
#[test]
fn a_task_queued_just_after_shutdown_is_withdrawn_and_rejected() {
    let (in_offer, log) = (Gate::closed(), Log::new());
    let pause = in_offer.task();
    let pool = sized(0, 1).queue(Queue::custom(move |_| pause())).start();
    thread::scope(|scope| {
        let submitter = scope.spawn(|| pool.execute(log.task(())));
        in_offer.await_arrivals(1);
        pool.shutdown();
        assert!(pool.is_terminated());
        in_offer.open();
        assert_eq!(reason(submitter.join().unwrap()), RejectReason::ShutDown);
    });
    assert_eq!((pool.queue_len(), log.count()), (0, 0));
}

#[test]
fn the_first_thread_can_expire_while_a_later_one_stays() {
    let (pool, first) = busy(sized(1, 2).queue(Queue::synchronous()).keep_alive_time(MOMENT));
    let second = Gate::closed();
    let survivor = pool.submit(second.then(this_thread)).unwrap();
    first.open();
    eventually(|| pool.pool_size() == 1);
    second.open();
    let survivor = survivor.join().unwrap();
    stays(|| pool.pool_size() == 1);
    pool.set_rejection_policy(surepool::RejectionPolicy::Block);
    pool.set_maximum_pool_size(1).unwrap();
    assert_eq!(pool.submit(this_thread).unwrap().join().unwrap(), survivor);
}

#[test]
fn a_handle_resolves_before_its_worker_is_free() {
    let in_hook = Gate::closed();
    let pause = in_hook.task();
    let builder = sized(1, 1).queue(Queue::synchronous());
    let pool = builder.after_execute(move |_| pause()).start();
    pool.submit(nothing).unwrap().join().unwrap();
    assert_eq!(reason(pool.execute(nothing)), RejectReason::Saturated);
    in_hook.open();
}

#[test]
fn a_synchronous_queue_holds_nothing_and_needs_a_waiting_worker() {
    let (pool, gate) = busy(sized(1, 1).queue(Queue::synchronous()));
    assert_eq!(reason(pool.execute(nothing)), RejectReason::Saturated);
    gate.open();
    let second = Gate::closed();
    eventually(|| pool.execute(second.task()).is_ok());
    assert_eq!((pool.queue_len(), pool.queue_capacity(), pool.task_count()), (0, 0, 2));
    pool.purge();
    assert!(pool.shutdown_now().is_empty());
    second.await_arrivals(1);
}

#[test]
fn a_burst_of_tasks_that_wait_for_each_other_wakes_every_worker() {
    let pool = fixed(8);
    pool.prestart_all_core_threads();
    for _ in 0..20 {
        let barrier = Arc::new(Barrier::new(8));
        let meet = |barrier: Arc<Barrier>| move || barrier.wait().is_leader();
        let met = pool.invoke_all((0..8).map(|_| meet(barrier.clone()))).unwrap();
        assert_eq!(met.into_iter().filter_map(|met| met.join().ok()).count(), 8);
    }
}

#[test]
fn a_task_can_submit_to_its_own_pool_through_a_handle() {
    let pool = fixed(1);
    let handle = pool.handle();
    let inner = pool.submit(move || handle.submit(|| 42).unwrap()).unwrap();
    assert_eq!(inner.join().unwrap().join().unwrap(), 42);
}

#[test]
fn closures_of_every_size_run_once_and_free_what_they_hold() {
    fn check<const WORDS: usize>() {
        static RUNS: AtomicUsize = AtomicUsize::new(0);
        let (data, before, token) = ([1; WORDS], RUNS.load(SeqCst), Arc::new(()));
        let plain = move || {
            RUNS.fetch_add(1 + data.iter().sum::<usize>(), SeqCst);
        };
        let pool = fixed(1);
        pool.execute(plain).unwrap();
        pool.execute_task(Task::new(plain).with_tag(token.clone())).unwrap();
        pool.execute(holding((data, token.clone()))).unwrap();
        pool.submit(plain).unwrap().join().unwrap();
        assert_eq!(
            (RUNS.load(SeqCst) - before, Arc::strong_count(&token)),
            (3 * (1 + WORDS), 1)
        );
    }
    [check::<0>, check::<2>, check::<3>, check::<4>, check::<500>]
        .iter()
        .for_each(|check| check());
}

#[test]
fn a_closure_keeps_its_alignment() {
    #[repr(align(128))]
    struct Aligned(#[expect(dead_code)] u8);
    let aligned = Aligned(0);
    let address = fixed(1).submit(move || std::ptr::from_ref(&aligned).addr()).unwrap();
    assert_eq!(address.join().unwrap() % 128, 0);
}

#[test]
fn each_take_makes_room_for_exactly_one_task() {
    let (pool, mut gate) = busy(sized(1, 1).queue(Queue::bounded(3)));
    let later = [(); 3].map(|()| Gate::closed());
    later.iter().for_each(|next| pool.execute(next.task()).unwrap());
    for next in later {
        gate.open();
        next.await_arrivals(1);
        gate = next;
        pool.execute(nothing).unwrap();
        assert_eq!(reason(pool.execute(nothing)), RejectReason::Saturated);
    }
}
