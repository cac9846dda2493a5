//! Makes a scenario's calls on this pool. `jdk-audit/java/Audit.java` does the same on the JDK's.
//!
//! A result is a few words. A remark in brackets says more than the JDK could, and is not compared.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::time::Duration;

use surepool::{
    Builder, ConfigError, Interrupted, InvokeError, PoolHandle, RejectReason, RejectionPolicy, ScheduleError,
    ScheduledThreadPoolExecutor, SchedulerBuilder, SchedulerHandle, SharedHandle, TaskError, TaskHandle,
    ThreadPoolExecutor,
};

use crate::format::{Call, Growth, Part, Period, Policy, Pool, Queue, Task};
use crate::transcript::{Key, Observations};

/// A task's body.
pub type Job = Box<dyn FnMut() + Send>;

/// Where a scenario runs: under a checker, which keeps books on some calls, or on real threads.
pub trait Host {
    fn pool(&self) -> &PoolHandle;
    fn scheduler(&self) -> Option<&SchedulerHandle>;
    fn handles(&self) -> &Handles;
    fn job(&self, task: &Task) -> Job;
    fn execute(&self, name: &str, task: surepool::Task, handle: Option<&TaskHandle<()>>) -> Result<(), RejectReason>;
    fn schedule(&self, task: &Task, after: Duration) -> Result<TaskHandle<()>, RejectReason>;
    fn cancel(&self, name: &str, handle: &TaskHandle<()>, interrupting: bool) -> bool;
    /// Drops the tasks that come back, and counts them.
    fn shutdown_now(&self) -> usize;
    fn open(&self, gate: &str);
    fn set_broken(&self, part: Part, is_broken: bool);
}

/// The handles that the calls so far have returned.
#[derive(Default)]
pub struct Handles(Mutex<BTreeMap<String, SharedHandle<()>>>);

impl Handles {
    pub fn get(&self, name: &str) -> Option<SharedHandle<()>> {
        self.0.lock().unwrap().get(name).cloned()
    }

    fn keep(&self, task: &Task, answer: Result<TaskHandle<()>, RejectReason>) -> String {
        admission(answer.map(TaskHandle::share).map(|handle| {
            self.0.lock().unwrap().insert(task.name.clone(), handle);
        }))
    }
}

pub fn pool_builder(pool: &Pool) -> Builder {
    let queue = match pool.queue {
        Queue::Unbounded => surepool::Queue::unbounded(),
        Queue::Bounded(capacity) => surepool::Queue::bounded(capacity),
        Queue::Synchronous => surepool::Queue::synchronous(),
        Queue::Priority => surepool::Queue::priority(),
    };
    let growth = match pool.growth {
        Growth::QueueFirst => surepool::Growth::QueueFirst,
        Growth::ThreadsFirst => surepool::Growth::ThreadsFirst,
    };
    ThreadPoolExecutor::builder()
        .core_pool_size(pool.core)
        .maximum_pool_size(pool.maximum)
        .keep_alive_time(pool.keep_alive)
        .allow_core_thread_time_out(pool.core_time_out)
        .queue(queue)
        .rejection_policy(rejection_policy(pool.policy))
        .growth(growth)
}

pub fn scheduler_builder(pool: &Pool) -> SchedulerBuilder {
    ScheduledThreadPoolExecutor::builder()
        .rejection_policy(rejection_policy(pool.policy))
        .allow_core_thread_time_out(pool.core_time_out)
        .keep_alive_time(pool.keep_alive)
        .core_pool_size(pool.core)
}

fn rejection_policy(policy: Policy) -> RejectionPolicy {
    match policy {
        Policy::Abort => RejectionPolicy::Abort,
        Policy::CallerRuns => RejectionPolicy::CallerRuns,
        Policy::Discard => RejectionPolicy::Discard,
        Policy::DiscardOldest => RejectionPolicy::DiscardOldest,
        Policy::Block => RejectionPolicy::Block,
    }
}

/// Makes a call, and says what came of it.
pub fn perform(host: &impl Host, call: &Call) -> String {
    catch_unwind(AssertUnwindSafe(|| dispatch(host, call))).unwrap_or_else(|_| "panicked".to_owned())
}

fn dispatch(host: &impl Host, call: &Call) -> String {
    let (pool, handles) = (host.pool(), host.handles());
    let scheduler = || {
        host.scheduler()
            .expect("the reader lets only a scheduler have this call")
    };
    let on_handle = |name: &str, call: &dyn Fn(SharedHandle<()>) -> String| {
        handles.get(name).map_or_else(|| "no handle".to_owned(), call)
    };
    let limit = |within: &Option<Duration>| within.unwrap_or(Duration::MAX);
    match call {
        Call::Execute(task) if host.scheduler().is_some() => admission(host.schedule(task, Duration::ZERO)),
        Call::Submit(task) if host.scheduler().is_some() => handles.keep(task, host.schedule(task, Duration::ZERO)),
        Call::Execute(task) => {
            let runnable = surepool::Task::new(host.job(task));
            admission(host.execute(&task.name, prioritised(runnable, task), None))
        }
        Call::Submit(task) => {
            let (runnable, handle) = surepool::Task::with_handle(host.job(task));
            let answer = host.execute(&task.name, prioritised(runnable, task), Some(&handle));
            handles.keep(task, answer.map(|()| handle))
        }
        Call::Schedule {
            task,
            after,
            period: None,
        } => handles.keep(task, host.schedule(task, *after)),
        Call::Schedule {
            task,
            after,
            period: Some(period),
        } => {
            let answer = match *period {
                Period::FixedRate(period) => scheduler().schedule_at_fixed_rate(*after, period, host.job(task)),
                Period::FixedDelay(delay) => scheduler().schedule_with_fixed_delay(*after, delay, host.job(task)),
            };
            match answer {
                Ok(handle) => handles.keep(task, Ok(handle.into())),
                Err(ScheduleError::Rejected(rejected)) => rejection(rejected.reason()),
                Err(_) => "invalid".to_owned(),
            }
        }
        Call::InvokeAll { tasks, within } => match pool.invoke_all_timeout(named_jobs(host, tasks), limit(within)) {
            Ok(done) => format!(
                "[{}]",
                done.into_iter()
                    .map(|done| ending(done.join()))
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
            Err(error) => invoke_failure(error),
        },
        Call::InvokeAny { tasks, within } => pool
            .invoke_any_timeout(named_jobs(host, tasks), limit(within))
            .map_or_else(invoke_failure, |winner| format!("{winner} won")),
        Call::Open(gate) => ok(|| host.open(gate)),
        Call::Cancel { task, interrupting } => {
            on_handle(task, &|handle| host.cancel(task, &handle, *interrupting).to_string())
        }
        Call::Join { task, within } => on_handle(task, &|handle| {
            waited(handle.wait_timeout(limit(within)), || ending(handle.join()))
        }),
        Call::Remove(task) => on_handle(task, &|handle| pool.remove(&handle).to_string()),
        Call::Purge => ok(|| pool.purge()),
        Call::Shutdown => ok(|| pool.shutdown()),
        Call::ShutdownNow => format!("{} handed back", host.shutdown_now()),
        Call::AwaitTermination { within } => waited(pool.await_termination(limit(within)), || "terminated"),
        Call::PrestartCoreThread => pool.prestart_core_thread().to_string(),
        Call::PrestartAllCoreThreads => pool.prestart_all_core_threads().to_string(),
        Call::SetCorePoolSize(size) => setting(pool.set_core_pool_size(*size)),
        Call::SetMaximumPoolSize(size) => setting(pool.set_maximum_pool_size(*size)),
        Call::Resize { core, maximum } => setting(pool.resize(*core, *maximum)),
        Call::SetQueueCapacity(capacity) => setting(pool.set_queue_capacity(*capacity)),
        Call::SetKeepAliveTime(time) => setting(pool.set_keep_alive_time(*time)),
        Call::AllowCoreThreadTimeOut(allow) => setting(pool.allow_core_thread_time_out(*allow)),
        Call::SetRejectionPolicy(policy) => ok(|| pool.set_rejection_policy(rejection_policy(*policy))),
        Call::KeepDelayed(keep) => ok(|| scheduler().set_execute_existing_delayed_tasks_after_shutdown(*keep)),
        Call::KeepPeriodic(keep) => ok(|| scheduler().set_continue_existing_periodic_tasks_after_shutdown(*keep)),
        Call::Break(part) => ok(|| host.set_broken(*part, true)),
        Call::Mend(part) => ok(|| host.set_broken(*part, false)),
    }
}

/// Adds the state of each handle, and what every kind of scenario shows of the pool.
pub fn observe(host: &impl Host, seen: &mut Observations) {
    let handles = host.handles().0.lock().unwrap().clone();
    for (name, handle) in handles {
        seen.set(
            Key::Handle(name),
            if handle.is_done() {
                ending(handle.join())
            } else {
                "pending"
            },
        );
    }
    let pool = host.pool();
    let state = match (pool.is_shutdown(), pool.is_terminating(), pool.is_terminated()) {
        (false, false, false) => "running",
        (true, true, false) => "terminating",
        (true, false, true) => "terminated",
        _ => "inconsistent",
    };
    seen.set("state", state);
    seen.set("pool_size", pool.pool_size());
    seen.set("queue_len", pool.queue_len());
}

/// A label costs an allocation and takes the task down another path, so only tasks that need one get it.
fn prioritised(runnable: surepool::Task, task: &Task) -> surepool::Task {
    match task.priority {
        0 => runnable,
        priority => runnable.with_priority(priority),
    }
}

fn named_jobs(host: &impl Host, tasks: &[Task]) -> Vec<impl FnOnce() -> String + Send + 'static> {
    let named = |name: String, mut job: Job| {
        move || {
            job();
            name
        }
    };
    tasks
        .iter()
        .map(|task| named(task.name.clone(), host.job(task)))
        .collect()
}

fn ok(call: impl FnOnce()) -> String {
    call();
    "ok".to_owned()
}

fn setting(answer: Result<(), ConfigError>) -> String {
    answer.map_or("invalid", |()| "ok").to_owned()
}

fn admission<T>(answer: Result<T, RejectReason>) -> String {
    answer.map_or_else(rejection, |_| "ok".to_owned())
}

fn rejection(reason: RejectReason) -> String {
    let remark = match reason {
        RejectReason::Saturated => "saturated",
        RejectReason::ShutDown => "shut down",
        RejectReason::SpawnFailed => "spawn failed",
        _ => "interrupted",
    };
    format!("rejected ({remark})")
}

fn waited(answer: Result<bool, Interrupted>, in_time: impl FnOnce() -> &'static str) -> String {
    answer
        .map_or("interrupted", |is_over| if is_over { in_time() } else { "timed out" })
        .to_owned()
}

fn ending<T>(result: Result<T, TaskError>) -> &'static str {
    match result {
        Ok(_) => "returned",
        Err(error) if error.is_panic() => "panicked",
        Err(error) if error.is_cancelled() => "cancelled",
        Err(_) => "interrupted",
    }
}

fn invoke_failure(error: InvokeError) -> String {
    match error {
        InvokeError::Rejected(rejected) => return rejection(rejected.reason()),
        InvokeError::Failed(_) => "all failed",
        InvokeError::TimedOut => "timed out",
        InvokeError::NoTasks => "invalid",
        _ => "interrupted",
    }
    .to_owned()
}
