//! The three hooks, and what a panic does to a worker.

use surepool::{Builder, PoolHandle, Queue, Task};

use crate::support::*;

/// Logs each call of the two task hooks, with the panic that the after-hook sees.
fn logging(builder: Builder, log: &Log<&'static str>) -> Builder {
    let (before, write) = (log.task("before"), log.writer());
    let builder = builder.before_execute(move |_| before());
    builder.after_execute(move |panic| write(panic.map_or("after", |panic| panic.downcast_ref::<&str>().unwrap())))
}

fn worker(pool: &PoolHandle) -> thread::ThreadId {
    pool.submit(this_thread).unwrap().join().unwrap()
}

#[test]
fn hooks_run_around_each_task_on_its_worker() {
    let log = Log::new();
    let (before, after, task) = (log.writer(), log.writer(), log.writer());
    let pool = sized(1, 1)
        .before_execute(move |task| before((*task.tag::<&str>().unwrap(), this_thread())))
        .after_execute(move |_| after(("after", this_thread())))
        .start();
    let task = Task::new(move || task(("task", this_thread())));
    pool.execute_task(task.with_tag("tagged")).unwrap();
    pool.close();
    let worker = log.entries()[1].1;
    assert_eq!(log.entries(), [("tagged", worker), ("task", worker), ("after", worker)]);
}

#[test]
fn a_panic_in_execute_reaches_the_after_hook_and_replaces_the_thread() {
    let log = Log::new();
    let pool = logging(sized(1, 1), &log).start();
    let first = worker(&pool);
    pool.execute(fail).unwrap();
    settle(&pool);
    assert_eq!(log.entries()[2..], ["before", "planned failure"]);
    assert_eq!((pool.completed_task_count(), pool.panicked_count()), (2, 1));
    assert_ne!(worker(&pool), first);
}

#[test]
fn a_panic_in_submit_reaches_only_the_handle() {
    let log = Log::new();
    let pool = logging(sized(1, 1), &log).start();
    let first = worker(&pool);
    assert!(pool.submit(fail).unwrap().join().unwrap_err().is_panic());
    assert_eq!(worker(&pool), first);
    assert_eq!(log.entries()[2..4], ["before", "after"]);
    assert_eq!(pool.panicked_count(), 1);
}

#[test]
fn a_dead_worker_is_replaced_even_above_core_with_nothing_queued() {
    let factory = Factory::default();
    let builder = sized(0, 4).queue(Queue::synchronous());
    let pool = builder.thread_factory(factory.function()).start();
    pool.execute(fail).unwrap();
    eventually(|| factory.calls() == 2 && pool.pool_size() == 1);
}

#[test]
fn after_shutdown_a_dead_worker_is_replaced_only_while_work_remains() {
    for (queued, stop, threads) in [(1, false, 2), (0, false, 1), (1, true, 1)] {
        let (factory, log) = (Factory::default(), Log::new());
        let pool = sized(1, 1).thread_factory(factory.function()).start();
        let gate = Gate::closed();
        pool.execute(gate.then(fail)).unwrap();
        (0..queued).for_each(|_| pool.execute(log.task(())).unwrap());
        pool.shutdown();
        if stop {
            pool.shutdown_now();
        }
        gate.open();
        pool.close();
        assert_eq!((factory.calls(), log.count()), (threads, threads - 1));
    }
}

#[test]
fn a_panicking_before_hook_skips_the_task_and_cancels_its_handle() {
    let (factory, log) = (Factory::default(), Log::new());
    let builder = logging(sized(1, 1), &log).before_execute(|_| fail());
    let pool = builder.thread_factory(factory.function()).start();
    assert!(
        pool.submit(log.task("task"))
            .unwrap()
            .join()
            .unwrap_err()
            .is_cancelled()
    );
    eventually(|| factory.calls() == 2);
    assert_eq!((log.count(), pool.completed_task_count()), (0, 1));
}

#[test]
fn a_panicking_after_hook_is_called_once_for_each_task() {
    let (factory, log) = (Factory::default(), Log::new());
    let write = log.writer();
    let builder = sized(1, 1).after_execute(move |panic| {
        write(panic.is_some());
        fail();
    });
    let pool = builder.thread_factory(factory.function()).start();
    assert_eq!(pool.submit(|| 1).unwrap().join().unwrap(), 1);
    eventually(|| factory.calls() == 2);
    pool.execute(fail).unwrap();
    pool.close();
    assert_eq!(log.entries(), [false, true]);
}

#[test]
fn the_termination_hook_runs_once_and_can_call_the_pool() {
    let (slot, log) = (Log::<PoolHandle>::new(), Log::new());
    let (slot, write) = (Arc::new(slot), log.writer());
    let for_hook = slot.clone();
    let builder = sized(2, 2).terminated(move || {
        let pool = &for_hook.entries()[0];
        pool.shutdown();
        let sizes = (pool.pool_size(), pool.statistics().pool_size);
        write((pool.is_terminating(), pool.is_terminated(), sizes));
    });
    let pool = builder.start();
    slot.push(pool.handle());
    pool.prestart_all_core_threads();
    pool.close();
    assert_eq!(log.entries(), [(true, false, (0, 0))]);
}

#[test]
fn the_termination_hook_runs_on_the_thread_that_ends_the_pool() {
    let log = Log::new();
    let write = log.writer();
    let builder = sized(1, 1).terminated(move || write(this_thread()));
    builder.clone().start().shutdown();

    let pool = builder.start();
    let gate = Gate::closed();
    let last = pool.submit(gate.then(this_thread)).unwrap();
    pool.shutdown();
    gate.open();
    assert_terminates(&pool);
    assert_eq!(log.entries(), [this_thread(), last.join().unwrap()]);
}

#[test]
fn a_panicking_termination_hook_reaches_shutdown_and_the_pool_still_terminates() {
    let pool = sized(1, 1).terminated(fail).start();
    assert_panics(|| pool.shutdown());
    assert!(pool.is_terminated());
    assert_panics(|| sized(1, 1).terminated(fail).start().close());
}

#[test]
fn a_panicking_termination_hook_on_a_worker_still_terminates_the_pool() {
    let (pool, gate) = busy(sized(1, 1).terminated(fail));
    pool.shutdown();
    gate.open();
    assert_terminates(&pool);
}

#[test]
fn a_cancelled_task_still_passes_through_the_hooks_and_counts_as_completed() {
    let log = Log::new();
    let (pool, gate) = busy(logging(sized(1, 1), &log));
    pool.submit(log.task("task")).unwrap().cancel(false);
    gate.open();
    settle(&pool);
    assert_eq!(log.entries(), ["before", "after", "before", "after"]);
    assert_eq!((pool.completed_task_count(), pool.panicked_count()), (2, 0));
}
