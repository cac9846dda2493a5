//! `Executor`, `ExecutorService`, and what the public types implement.

use std::cell::Cell;
use std::error::Error;
use std::fmt::Debug;

use static_assertions::{assert_impl_all, assert_not_impl_any};
use surepool::*;

use crate::support::*;

assert_impl_all!(ThreadPoolExecutor: Send, Sync, Debug, ExecutorService);
assert_impl_all!(ScheduledThreadPoolExecutor: Send, Sync, Debug, ExecutorService);
assert_not_impl_any!(ThreadPoolExecutor: Clone);
assert_not_impl_any!(ScheduledThreadPoolExecutor: Clone);
assert_impl_all!(PoolHandle: Clone, Send, Sync, Debug, ExecutorService);
assert_impl_all!(SchedulerHandle: Clone, Send, Sync, Debug, ExecutorService);
assert_impl_all!(Builder: Clone, Send, Sync, Debug, Default);
assert_impl_all!(SchedulerBuilder: Clone, Send, Sync, Debug, Default);
assert_impl_all!(Queue: Clone, Send, Sync, Debug, Default);
assert_impl_all!(RejectionPolicy: Clone, Send, Sync, Debug, Default);
assert_impl_all!(Growth: Copy, Eq, Send, Sync, Debug, Default);
assert_impl_all!(MissedTicks: Copy, Eq, Send, Sync, Debug, Default);
assert_impl_all!(RejectReason: Copy, Eq, Send, Sync, Debug);
assert_impl_all!(RunState: Copy, Ord, Send, Sync, Debug);
assert_impl_all!(Statistics: Clone, Eq, Send, Sync, Debug);
assert_impl_all!(WorkerThread: Send, Debug);
assert_impl_all!(Task: Send, Debug);
assert_not_impl_any!(Task: Clone);
assert_impl_all!(TaskHandle<Cell<u8>>: Future, Unpin, Send, Sync, Debug);
assert_impl_all!(ScheduledHandle<Cell<u8>>: Future, Unpin, Send, Sync, Debug);
assert_impl_all!(TaskHandle<std::marker::PhantomPinned>: Unpin);
assert_impl_all!(SharedHandle<u8>: Clone, Send, Sync, Debug);
assert_impl_all!(CancelHandle: Clone, Send, Sync, Debug);
assert_impl_all!(CompletionService<PoolHandle, Cell<u8>>: Iterator, Send, Debug);
assert_impl_all!(ConfigError: Error, Send, Sync);
assert_impl_all!(Rejected: Error, Send, Sync);
assert_impl_all!(TaskError: Error, Send, Sync);
assert_impl_all!(Interrupted: Error, Send, Sync);
assert_impl_all!(InvokeError: Error, Send, Sync);
assert_impl_all!(ScheduleError: Error, Send, Sync);

fn use_every_call(executor: &impl Executor) -> Result<(), Box<dyn Error + Send + Sync>> {
    let log = Log::new();
    executor.execute(log.task(()))?;
    eventually(|| log.count() == 1);
    assert_eq!(executor.submit(|| 1)?.join()?, 1);
    assert_eq!(executor.invoke_all([|| 2; 2])?.remove(1).join()?, 2);
    assert_eq!(executor.invoke_all_timeout([|| 3], HOUR)?.remove(0).join()?, 3);
    assert_eq!(executor.invoke_any([|| 4])?, 4);
    assert_eq!(executor.invoke_any_timeout([|| 5], HOUR)?, 5);
    assert_eq!(executor.map(1..=3, 2, |n| n).sum::<Result<i32, _>>()?, 6);
    Ok(())
}

#[test]
fn generic_code_takes_any_executor() {
    let (pool, scheduler) = (fixed(1), scheduler(1));
    use_every_call(&pool).unwrap();
    use_every_call(&scheduler).unwrap();
    use_every_call(&DirectExecutor).unwrap();
    use_every_call(&(&pool.handle() as &dyn Executor)).unwrap();
    use_every_call(&(Box::new(scheduler.handle()) as Box<dyn Executor>)).unwrap();
    use_every_call(&(Arc::new(pool) as Arc<dyn ExecutorService>)).unwrap();
}

#[test]
fn generic_code_can_shut_either_pool_down() {
    let services: [Box<dyn ExecutorService>; 2] = [Box::new(fixed(1)), Box::new(scheduler(1))];
    for service in services {
        let gate = Gate::closed();
        (0..2).for_each(|_| service.execute(gate.task()).unwrap());
        gate.await_arrivals(1);
        assert!(!service.is_shutdown());
        service.shutdown();
        assert!(service.is_shutdown() && !service.is_terminated());
        assert_eq!(reason(service.submit(nothing)), RejectReason::ShutDown);
        assert_eq!(service.await_termination(Duration::ZERO), Ok(false));
        assert_eq!(service.shutdown_now().len(), 1);
        gate.open();
        assert_eq!(service.await_termination(HOUR), Ok(true));
        assert!(service.is_terminated());
    }
}

#[test]
fn the_direct_executor_runs_tasks_in_place_with_the_callers_flag() {
    interrupt::interrupt_self();
    let handle = DirectExecutor
        .submit(|| (this_thread(), interrupt::interrupted()))
        .unwrap();
    assert_eq!(handle.join().unwrap(), (this_thread(), true));
    assert_panics(|| DirectExecutor.execute(fail));
}

#[test]
fn a_users_own_executor_can_reject() {
    struct Full;
    impl Executor for Full {
        fn execute_task(&self, task: Task) -> Result<(), Rejected> {
            Err(Rejected::new(task, RejectReason::Saturated))
        }
    }
    let rejected = Full.submit(nothing).unwrap_err();
    assert_eq!(
        (rejected.reason(), rejected.statistics()),
        (RejectReason::Saturated, None)
    );
    assert_mentions(rejected, &["saturated"]);
}

/// An executor as a user would write one, with only the required call.
struct Wrapper(PoolHandle);

impl Executor for Wrapper {
    fn execute_task(&self, task: Task) -> Result<(), Rejected> {
        self.0.execute_task(task)
    }
}

/// Submits a task that gives 7, in each way that there is.
fn submit_in_every_way(scheduler: &ScheduledThreadPoolExecutor) -> [TaskHandle<i32>; 5] {
    [
        SchedulerHandle::submit(scheduler, || 7),
        PoolHandle::submit(scheduler, || 7),
        Executor::submit(scheduler, || 7),
        Executor::submit(&(scheduler as &dyn Executor), || 7),
        Wrapper(PoolHandle::clone(scheduler)).submit(|| 7),
    ]
    .map(Result::unwrap)
}

#[test]
fn a_cancelled_task_leaves_a_schedulers_queue_at_once_however_it_was_submitted() {
    let scheduler = scheduler(1);
    let _gate = occupy(&scheduler, 1);
    let left = submit_in_every_way(&scheduler).map(|handle| {
        handle.cancel(false);
        scheduler.queue_len()
    });
    assert_eq!(left, [4, 3, 2, 1, 0]);
    CompletionService::new(&scheduler)
        .submit(nothing)
        .unwrap()
        .cancel(false);
    assert_eq!(scheduler.queue_len(), 0);
}

#[test]
fn a_task_drained_from_a_scheduler_runs_however_it_was_submitted() {
    let scheduler = scheduler(1);
    let _gate = occupy(&scheduler, 1);
    let handles = submit_in_every_way(&scheduler);
    scheduler.shutdown_now().into_iter().for_each(Task::run);
    assert_eq!(handles.map(|handle| handle.join().ok()), [Some(7); 5]);
}

#[test]
fn a_wrapper_keeps_the_limit_of_invoke_all_while_it_waits_for_room() {
    let (pool, _gate, _) = saturated(RejectionPolicy::Block);
    let done = Wrapper(pool.handle()).invoke_all_timeout([nothing; 2], MOMENT).unwrap();
    assert!(done.len() == 2 && done.iter().all(TaskHandle::is_cancelled));
}

#[test]
fn a_wrapper_keeps_the_limit_of_invoke_any_while_it_waits_for_room() {
    let (pool, _gate, _) = saturated(RejectionPolicy::Block);
    let outcome = Wrapper(pool.handle()).invoke_any_timeout([nothing; 2], MOMENT);
    assert_matches!(outcome, Err(InvokeError::TimedOut));
}

#[test]
fn the_limit_of_a_batch_does_not_bind_what_its_tasks_submit() {
    let (pool, gate, _) = saturated(RejectionPolicy::Block);
    let (handle, log) = (pool.handle(), Log::new());
    let write = log.writer();
    let task = move || write(handle.execute(nothing).is_ok());
    let caller = thread::spawn(|| DirectExecutor.invoke_all_timeout([task], MOMENT).unwrap());
    eventually(|| pool.rejected_count() == 1);
    (0..3).for_each(|_| stays(|| !caller.is_finished()));
    gate.open();
    caller.join().unwrap();
    assert_eq!(log.entries(), [true]);
}
