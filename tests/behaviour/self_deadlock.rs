//! A pool whose workers all wait for the pool itself (G9).

use std::collections::HashSet;
use std::ops::Range;
use std::sync::{Barrier, mpsc};
use std::thread::ThreadId;

use surepool::{
    Builder, CompletionService, PoolHandle, Queue, RejectReason, RejectionPolicy, Task, TaskHandle, interrupt,
};

use crate::support::*;

/// Sums by halves, and notes each thread that takes part.
fn sum(pool: &PoolHandle, range: Range<usize>, threads: &Log<ThreadId>) -> usize {
    threads.push(this_thread());
    if range.len() == 1 {
        return range.start;
    }
    let middle = range.start.midpoint(range.end);
    let halves = [range.start..middle, middle..range.end].map(|half| {
        let (own, threads) = (pool.clone(), threads.clone());
        let (task, handle) = Task::with_handle(move || sum(&own, half, &threads));
        pool.execute_task(task)
            .unwrap_or_else(|rejected| rejected.into_task().run());
        handle
    });
    halves.into_iter().map(|half| half.join().unwrap()).sum()
}

#[track_caller]
fn assert_sums_on_two_threads(pool: &PoolHandle) {
    let threads = Log::new();
    let for_task = threads.clone();
    assert_eq!(
        inside(pool, move |pool| sum(pool, 0..200, &for_task)).join().unwrap(),
        19_900
    );
    let threads = HashSet::<_>::from_iter(threads.entries());
    assert!(
        threads.len() <= 2 && pool.largest_pool_size() <= 2,
        "{threads:?} of {pool:?}"
    );
}

/// Asserts that the only worker of any pool runs in place the task that `wait` submits and waits for.
#[track_caller]
fn assert_runs_in_place(wait: fn(&PoolHandle) -> ThreadId) {
    let check = |pool: &PoolHandle| {
        let (outer, inner) = inside(pool, move |pool| (this_thread(), wait(pool))).join().unwrap();
        assert_eq!((inner, pool.largest_pool_size()), (outer, 1));
    };
    for core in [0, 1] {
        variants(sized(core, 1), orderings(usize::MAX)).for_each(|builder| check(&builder.start()));
        check(&scheduler(core));
    }
}

fn submit_and_join(pool: &PoolHandle) -> ThreadId {
    pool.submit(this_thread).unwrap().join().unwrap()
}

/// Starts `task` on a worker, and returns once it has gone to sleep.
#[track_caller]
fn waiting_inside<T: Send + 'static>(
    pool: &PoolHandle,
    task: impl FnOnce(&PoolHandle) -> T + Send + 'static,
) -> TaskHandle<T> {
    let sleep = Sleep::default();
    let for_task = sleep.clone();
    let handle = inside(pool, move |pool| {
        for_task.watch_this_thread();
        task(pool)
    });
    sleep.await_begun();
    handle
}

/// A worker that waits for a task of its own. Gives whether it ran that in place.
#[track_caller]
fn joiner(pool: &PoolHandle) -> TaskHandle<bool> {
    waiting_inside(pool, |pool| submit_and_join(pool) == this_thread())
}

fn blocking(threads: usize) -> Builder {
    sized(threads, threads)
        .queue(Queue::bounded(1))
        .rejection_policy(RejectionPolicy::Block)
}

#[test]
fn a_recursive_sum_ends_in_every_ordering_and_growth() {
    for core in [0, 1, 2] {
        variants(sized(core, 2), orderings(usize::MAX))
            .for_each(|builder| assert_sums_on_two_threads(&builder.start()));
    }
}

#[test]
fn a_recursive_sum_ends_on_a_queue_that_fills() {
    for policy in [
        RejectionPolicy::Abort,
        RejectionPolicy::CallerRuns,
        RejectionPolicy::Block,
    ] {
        for builder in fillable_variants(sized(2, 2).rejection_policy(policy), 3) {
            assert_sums_on_two_threads(&builder.start());
        }
    }
}

#[test]
fn a_recursive_sum_ends_on_a_scheduler() {
    assert_sums_on_two_threads(&scheduler(2));
}

#[test]
fn join_runs_the_task_in_place() {
    assert_runs_in_place(submit_and_join);
}

#[test]
fn wait_runs_a_task_that_was_built_by_hand_in_place() {
    assert_runs_in_place(|pool| {
        let (task, handle) = Task::with_handle(this_thread);
        pool.execute_task(task.with_priority(1).with_tag("inner")).unwrap();
        handle.wait().unwrap();
        handle.join().unwrap()
    });
}

#[test]
fn a_shared_join_runs_the_task_in_place() {
    assert_runs_in_place(|pool| pool.submit(this_thread).unwrap().share().join().unwrap());
}

#[test]
fn invoke_all_runs_its_tasks_in_place() {
    assert_runs_in_place(|pool| pool.invoke_all([this_thread; 3]).unwrap().remove(2).join().unwrap());
}

#[test]
fn invoke_any_runs_its_tasks_in_place_until_one_gives_a_value() {
    assert_runs_in_place(|pool| pool.invoke_any([|| panic!(), this_thread, || panic!()]).unwrap());
}

#[test]
fn map_runs_its_tasks_in_place() {
    assert_runs_in_place(|pool| pool.map(0..5, 2, |_| this_thread()).map(Result::unwrap).last().unwrap());
}

#[test]
fn a_completion_service_runs_its_tasks_in_place() {
    assert_runs_in_place(|pool| {
        let mut service = CompletionService::new(pool);
        (0..3).for_each(|_| drop(service.submit(this_thread).unwrap()));
        service.map(Result::unwrap).last().unwrap()
    });
}

#[test]
fn a_timer_runs_in_place_once_it_is_due() {
    let (pool, start) = (scheduler(1), Instant::now());
    let own = pool.handle();
    let outer = pool.submit(move || own.schedule(2 * MOMENT, Instant::now).unwrap().join().unwrap());
    assert!(outer.unwrap().join().unwrap() >= start + 2 * MOMENT);
}

#[test]
fn a_periodic_task_runs_in_place_until_it_ends() {
    let (pool, mut runs) = (scheduler(1), 0);
    let task = move || {
        runs += 1;
        assert!(runs < 3, "third run");
    };
    let own = pool.handle();
    let outer = pool.submit(move || own.schedule_at_fixed_rate(MOMENT, MOMENT, task).unwrap().join());
    assert_eq!(
        outer.unwrap().join().unwrap().unwrap_err().panic_message(),
        Some("third run")
    );
}

#[test]
fn a_task_run_in_place_passes_the_hooks_and_is_counted() {
    let log = Log::new();
    let (before, after, inner) = (log.task("before"), log.task("after"), log.task("inner"));
    let pool = sized(1, 1)
        .before_execute(move |_| before())
        .after_execute(move |_| after())
        .start();
    inside(&pool, |pool| pool.submit(inner).unwrap().join().unwrap());
    settle(&pool);
    assert_eq!(log.entries(), ["before", "before", "inner", "after", "after"]);
    assert_eq!(
        (pool.task_count(), pool.completed_task_count(), pool.active_count()),
        (2, 2, 0)
    );
}

#[test]
fn the_outer_task_still_counts_as_running_afterwards() {
    let (pool, gate) = (fixed(1), Gate::closed());
    let pause = gate.task();
    let outer = inside(&pool, move |pool| {
        submit_and_join(pool);
        pause();
        interrupt::is_interrupted()
    });
    gate.await_arrivals(1);
    assert_eq!((pool.active_count(), pool.completed_task_count()), (1, 1));
    assert_eq!(pool.await_idle(Duration::ZERO), Ok(false));
    // It interrupts idle workers only.
    pool.shutdown();
    gate.open();
    assert!(!outer.join().unwrap());
}

#[test]
fn a_panic_in_a_task_run_in_place_goes_to_its_handle() {
    let pool = fixed(1);
    let outer = inside(&pool, |pool| pool.submit(fail).unwrap().join().unwrap_err());
    assert!(outer.join().unwrap().is_panic());
    assert_eq!(pool.panicked_count(), 1);
}

#[test]
fn only_the_awaited_task_runs_in_place() {
    let (pool, log) = (fixed(1), Log::new());
    let [earlier, awaited, outer] = ["earlier", "awaited", "outer"].map(|name| log.task(name));
    inside(&pool, move |pool| {
        pool.execute(earlier).unwrap();
        pool.submit(awaited).unwrap().join().unwrap();
        outer();
    });
    settle(&pool);
    assert_eq!(log.entries(), ["awaited", "outer", "earlier"]);
}

#[test]
fn a_task_runs_in_place_after_shutdown() {
    assert_runs_in_place(|pool| {
        let inner = pool.submit(this_thread).unwrap();
        pool.shutdown();
        inner.join().unwrap()
    });
}

#[test]
fn a_task_that_is_queued_only_after_the_wait_began_runs_in_place() {
    let (pool, scheduler) = (fixed(1), scheduler(1));
    for pool in [&*pool, &**scheduler] {
        let (task, inner) = Task::with_handle(this_thread);
        let outer = waiting_inside(pool, |_| inner.join().unwrap() == this_thread());
        pool.execute_task(task).unwrap();
        assert!(outer.join().unwrap());
    }
}

#[test]
fn an_earlier_waiter_runs_its_task_when_the_last_worker_waits_for_a_running_one() {
    let pool = fixed(2);
    let (send, receive) = mpsc::channel::<TaskHandle<bool>>();
    let last = pool.submit(move || receive.recv().unwrap().join().unwrap()).unwrap();
    send.send(joiner(&pool)).unwrap();
    assert!(last.join().unwrap());
}

#[test]
fn a_task_runs_in_place_when_the_last_free_worker_leaves_for_a_lowered_maximum() {
    let (pool, gate) = busy(sized(2, 2));
    let outer = joiner(&pool);
    pool.resize(1, 1).unwrap();
    gate.open();
    assert!(outer.join().unwrap());
}

#[test]
fn the_only_worker_is_refused_room_that_only_it_could_make() {
    for builder in fillable_variants(blocking(1), 1) {
        let pool = builder.start();
        let outer = inside(&pool, |pool| {
            fill(pool);
            reason(pool.execute(nothing))
        });
        assert_eq!(outer.join().unwrap(), RejectReason::Saturated);
    }
}

#[test]
fn of_workers_that_are_all_blocked_for_room_just_one_is_refused() {
    for builder in fillable_variants(blocking(3), 1) {
        let (pool, start) = (builder.start(), Gate::closed());
        let outers = [1, 2, 3].map(|count| {
            let pause = start.task();
            let outer = inside(&pool, move |pool| {
                pause();
                pool.execute(nothing).err().map(|rejected| rejected.reason())
            });
            start.await_arrivals(count);
            outer
        });
        fill(&pool);
        start.open();
        let refusals = Vec::from_iter(outers.into_iter().filter_map(|outer| outer.join().unwrap()));
        assert_eq!(refusals, [RejectReason::Saturated]);
    }
}

#[test]
fn a_blocked_worker_is_refused_when_the_last_free_one_leaves_for_a_lowered_maximum() {
    let (pool, gate) = busy(blocking(2));
    let outer = waiting_inside(&pool, |pool| {
        fill(pool);
        reason(pool.execute(nothing))
    });
    pool.resize(1, 1).unwrap();
    gate.open();
    assert_eq!(outer.join().unwrap(), RejectReason::Saturated);
}

#[test]
fn in_a_mixed_stall_a_queued_task_runs_in_place_and_nobody_is_refused() {
    let (pool, queued) = (blocking(2).start(), Arc::new(Barrier::new(2)));
    let for_joiner = queued.clone();
    let blocked = inside(&pool, move |pool| {
        queued.wait();
        pool.execute(nothing)
    });
    let joiner = inside(&pool, move |pool| {
        let inner = pool.submit(this_thread).unwrap();
        for_joiner.wait();
        inner.join().unwrap() == this_thread()
    });
    assert!(joiner.join().unwrap());
    blocked.join().unwrap().unwrap();
}

#[test]
fn in_a_mixed_stall_with_no_awaited_task_queued_the_blocked_worker_is_refused() {
    let pool = blocking(2).start();
    let (send, receive) = mpsc::channel::<TaskHandle<RejectReason>>();
    let joiner = pool.submit(move || receive.recv().unwrap().join().unwrap()).unwrap();
    let blocked = waiting_inside(&pool, |pool| {
        fill(pool);
        reason(pool.execute(nothing))
    });
    send.send(blocked).unwrap();
    assert_eq!(joiner.join().unwrap(), RejectReason::Saturated);
}

#[test]
fn a_blocked_thread_from_outside_is_never_the_one_refused() {
    let (pool, gate) = (blocking(1).start(), Gate::closed());
    let own = pool.handle();
    let worker = pool.submit(gate.then(move || reason(own.execute(nothing)))).unwrap();
    fill(&pool);
    let handle = pool.handle();
    let outsider = asleep_in(move || handle.execute(nothing));
    gate.open();
    assert_eq!(worker.join().unwrap(), RejectReason::Saturated);
    outsider.join().unwrap().unwrap();
}

/// Asserts that one worker's task is left in the queue for the other, which `release` lets come back to it.
#[track_caller]
fn assert_left_to_the_other_worker(pool: &PoolHandle, release: impl FnOnce()) {
    let outer = joiner(pool);
    stays(|| !outer.is_done() && pool.queue_len() == 1);
    release();
    assert!(!outer.join().unwrap());
}

#[test]
fn nothing_runs_in_place_while_another_worker_is_busy() {
    let (pool, gate) = busy(sized(2, 2));
    assert_left_to_the_other_worker(&pool, || gate.open());
}

#[test]
fn nothing_runs_in_place_while_another_worker_is_in_a_timed_wait() {
    let pool = fixed(2);
    let (send, receive) = mpsc::channel::<TaskHandle<()>>();
    let timed = pool.submit(move || receive.recv().unwrap().wait_timeout(HOUR)).unwrap();
    let outer = joiner(&pool);
    send.send(pool.submit(nothing).unwrap()).unwrap();
    stays(|| !outer.is_done() && pool.queue_len() == 2);
    timed.cancel(true);
    assert!(!outer.join().unwrap());
}

#[test]
fn nothing_runs_in_place_while_another_worker_waits_for_another_pools_task() {
    let (pool, (other, gate)) = (fixed(2), busy(sized(1, 1)));
    let foreign = other.submit(nothing).unwrap();
    waiting_inside(&pool, |_| foreign.join());
    assert_left_to_the_other_worker(&pool, || gate.open());
}

#[test]
fn nothing_runs_in_place_while_another_worker_waits_for_room_in_another_pool() {
    let (pool, (other, gate, _)) = (fixed(2), saturated(RejectionPolicy::Block));
    let handle = other.handle();
    waiting_inside(&pool, move |_| handle.execute(nothing));
    assert_left_to_the_other_worker(&pool, || gate.open());
}

#[test]
fn another_pools_task_never_runs_in_place() {
    let (pool, (other, gate)) = (fixed(1), busy(sized(1, 1)));
    let foreign = other.submit(this_thread).unwrap();
    let outer = waiting_inside(&pool, |_| foreign.join().unwrap() == this_thread());
    gate.open();
    assert!(!outer.join().unwrap());
}

#[test]
fn a_timed_wait_runs_nothing_in_place() {
    let pool = fixed(1);
    let outer = inside(&pool, |pool| pool.submit(nothing).unwrap().wait_timeout(MOMENT));
    assert_eq!(outer.join().unwrap(), Ok(false));
}

#[test]
fn a_blocked_worker_is_not_refused_while_another_is_busy() {
    let (pool, gate) = busy(blocking(2));
    let outer = waiting_inside(&pool, |pool| {
        fill(pool);
        pool.execute(nothing)
    });
    stays(|| !outer.is_done());
    gate.open();
    outer.join().unwrap().unwrap();
}

#[test]
fn a_worker_in_a_timed_block_is_not_refused_early() {
    let pool = blocking(1).rejection_policy(RejectionPolicy::BlockFor(HOUR)).start();
    let outer = waiting_inside(&pool, |pool| {
        fill(pool);
        pool.execute(nothing)
    });
    stays(|| !outer.is_done());
    pool.set_queue_capacity(2).unwrap();
    outer.join().unwrap().unwrap();
}
