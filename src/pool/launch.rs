//! From a reserved slot to a running thread: the second half of `addWorker`, and `addWorkerFailed`.
//!
//! Unlike the JDK's, the factory both makes and starts the thread, so the worker is registered before it is called. A
//! launch is then either *confirmed* or rolled back, once, under the main lock. From its confirmation on callers rely
//! on the worker, so that comes only when the worker is sure to run. A thread that the pool has spawned is. A user's
//! may yet fail to set itself up, so that launch stays undecided until its worker runs or is dropped.

use std::sync::Arc;
use std::{fmt, io};

use super::execute::Refusal;
use super::registry::Registry;
use super::threads::Thread;
use super::{Pool, RunState};
use crate::queue::Taker;
use crate::sync::{self, JoinHandle, Opaque};
use crate::task::Task;
use crate::unwind;
use crate::wait::Parker;

pub(super) type ThreadFactory = dyn Fn(WorkerThread) -> io::Result<JoinHandle> + Send + Sync;

/// A worker that needs a thread. A [thread factory](crate::Builder::thread_factory) calls [`spawn`](Self::spawn), or
/// starts a thread of its own that calls [`run`](Self::run).
///
/// The spawn has failed if the factory returns an error or panics, or if this value is dropped unrun, as it is when the
/// new thread panics in its set-up. No task ever runs on a thread that the factory did not prepare.
///
/// So the call that needs the thread waits until the worker runs or is dropped, and the set-up must wait neither for
/// that call nor for the pool's other threads. The factory and the set-up may submit tasks, but these never wait for
/// room, and are rejected if the pool has no other thread to run them.
///
/// ```
/// use surepool::ThreadPoolExecutor;
///
/// let pool = ThreadPoolExecutor::builder()
///     .thread_factory(|worker| {
///         std::thread::Builder::new().name(worker.name()).spawn(|| {
///             // Set the thread up here.
///             worker.run();
///         })
///     })
///     .build()?;
/// assert_eq!(pool.submit(|| 1 + 1)?.join()?, 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct WorkerThread {
    pool: Arc<Pool>,
    worker: Taker,
    has_run: bool,
}

impl WorkerThread {
    /// The name that [`spawn`](Self::spawn) gives the thread.
    pub fn name(&self) -> String {
        self.pool.thread_name(self.worker.number)
    }

    /// The stack size that the pool was built with, if any.
    pub fn stack_size(&self) -> Option<usize> {
        self.pool.settings.stack_size
    }

    /// Starts a thread with the pool's name and stack size, and runs the worker on it.
    ///
    /// # Errors
    /// If the operating system refuses the thread.
    pub fn spawn(self) -> io::Result<JoinHandle> {
        sync::spawn_worker(Some(self.worker.number), self.name(), self.stack_size(), || self.run())
    }

    /// Runs the worker on this thread, until it leaves the pool. Panics in tasks and hooks do not come out of it.
    pub fn run(mut self) {
        self.has_run = true;
        self.pool.mark_this_thread_as_worker();
        self.pool.work(self.worker.clone());
    }
}

impl Drop for WorkerThread {
    fn drop(&mut self) {
        if !self.has_run {
            self.pool.note_dropped(self.worker.number);
        }
    }
}

impl fmt::Debug for WorkerThread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("WorkerThread").field(&self.name()).finish()
    }
}

/// What the factory's answer says of the worker.
#[derive(Clone, Copy, PartialEq)]
enum Spawn {
    Failed,
    WillRun,
    MayRun,
}

/// Where a launch stands once the factory has returned.
#[derive(Debug, Hash)]
enum Launch {
    Started,
    Undecided,
    RolledBack(Option<Task>),
}

/// What a worker finds when it starts.
#[derive(Debug, Hash)]
pub(super) enum Claim {
    FirstTask(Task),
    NoTask,
    /// The factory reported a failure, and started the thread all the same.
    RolledBack,
}

impl Pool {
    /// Gives a reserved slot its thread, or gives the slot and `first_task` back.
    pub(super) fn launch(self: &Arc<Self>, first_task: &mut Option<Task>) -> Result<(), Refusal> {
        let Some((worker, factory)) = self.register(first_task) else {
            self.add_worker_failed();
            return Err(Refusal::ShutDown);
        };
        let number = worker.number;
        let worker = WorkerThread {
            pool: self.clone(),
            worker,
            has_run: false,
        };
        let (spawned, prospect) = match &factory {
            Some(factory) => (self.call_factory(&***factory, worker), Spawn::MayRun),
            None => (worker.spawn(), Spawn::WillRun),
        };
        unwind::discard(factory);
        let (thread, spawn, error) = match spawned {
            Ok(thread) => (Some(thread), prospect, None),
            Err(error) => (None, Spawn::Failed, Some(error)),
        };
        let mut launch = self.main.lock(|registry| {
            registry.threads.deliver(Thread::Worker(number), thread);
            self.settle(registry, number, spawn)
        });
        self.launches.notify_all();
        if matches!(launch, Launch::Undecided) {
            launch = self.await_set_up(number);
        }
        let Launch::RolledBack(task) = launch else {
            return Ok(());
        };
        *first_task = task;
        if spawn != Spawn::Failed {
            self.retire(number);
        }
        self.add_worker_failed();
        let error = error.unwrap_or_else(|| io::Error::other("the factory or its thread dropped the worker unrun"));
        Err(Refusal::SpawnFailed(Opaque::new(error)))
    }

    fn register(&self, first_task: &mut Option<Task>) -> Option<(Taker, Option<Opaque<Arc<ThreadFactory>>>)> {
        let launcher = Parker::current();
        self.main.lock(|registry| {
            // Reservation against `shutdown_now`. The JDK also backs out after `shutdown`, which strands the tasks that
            // others queued in reliance on this slot (D1).
            if self.ctl.is_at_least(RunState::Stop) {
                return None;
            }
            let worker = registry.add(first_task.take(), Some(launcher));
            registry.threads.expect(Thread::Worker(worker.number));
            Some((worker, registry.factory.clone()))
        })
    }

    fn call_factory(&self, factory: &ThreadFactory, worker: WorkerThread) -> io::Result<JoinHandle> {
        self.serve(|| unwind::catch(|| factory(worker)))
            .unwrap_or_else(|payload| {
                let message = unwind::message(&payload).unwrap_or("no message");
                let error = io::Error::other(format!("the thread factory panicked: {message}"));
                unwind::discard(payload);
                Err(error)
            })
    }

    /// Decides a launch if it can, now that the factory has returned.
    fn settle(&self, registry: &mut Registry, number: u64, spawn: Spawn) -> Launch {
        // Factory against worker: it may have run already, and even left.
        let Some(entry) = registry.workers.get(&number).filter(|entry| !entry.is_confirmed) else {
            return Launch::Started;
        };
        if spawn == Spawn::Failed || entry.was_dropped {
            return Launch::RolledBack(registry.remove(number));
        }
        if spawn == Spawn::MayRun {
            return Launch::Undecided;
        }
        self.confirm(registry, number);
        Launch::Started
    }

    /// Waits until the worker runs or is dropped.
    fn await_set_up(&self, number: u64) -> Launch {
        // The set-up may have blocked for room before its thread was known, and so could not tell that it must not.
        self.room.notify_all();
        self.launches.wait_uninterruptibly(|| {
            self.main.lock(|registry| {
                let entry = registry.workers.get(&number);
                entry.is_none_or(|entry| entry.is_confirmed || entry.was_dropped)
            })
        });
        self.main.lock(|registry| self.settle(registry, number, Spawn::MayRun))
    }

    /// The caller notifies `launches` once it has released the main lock.
    fn confirm(&self, registry: &mut Registry, number: u64) -> bool {
        // Under the lock, or the worker could give its slot back while that still counted as starting.
        let is_news = registry.confirm(number);
        if is_news {
            self.ctl.confirm_start();
        }
        is_news
    }

    /// A worker's first step.
    pub(super) fn claim(&self, number: u64) -> Claim {
        sync::traced("claim", || {
            let claimed = self.main.lock(|registry| {
                let entry = registry.workers.get_mut(&number)?;
                Some((entry.first_task.take(), self.confirm(registry, number)))
            });
            let Some((first_task, is_news)) = claimed else {
                return Claim::RolledBack;
            };
            if is_news {
                self.launches.notify_all();
            }
            first_task.map_or(Claim::NoTask, Claim::FirstTask)
        })
    }

    /// Gives back a slot that got no thread.
    fn add_worker_failed(&self) {
        sync::traced("add_worker_failed", || {
            self.ctl.cancel_reservation();
            self.launches.notify_all();
            self.after_departure();
            self.review_stalls();
        });
    }

    /// Waits until a worker has started or no launch is undecided.
    ///
    /// # Errors
    /// If one of those launches is waiting for this very call.
    pub(super) fn await_launches(&self) -> io::Result<()> {
        if self.is_inside_launch() {
            return Err(io::Error::other(
                "the pool's first thread is still being set up, by this very caller",
            ));
        }
        let is_decided = || self.ctl.read(|ctl| ctl.has_started_worker() || ctl.starting() == 0);
        // A new thread can call the pool before the factory has returned its handle, and learns only then who it is.
        let is_own = || sync::traced("is_own_launch", || self.is_inside_launch());
        self.launches.wait_uninterruptibly(|| is_decided() || is_own());
        Ok(())
    }

    /// Whether this thread is in the factory, or is setting itself up, for a launch that is undecided.
    pub(super) fn is_inside_launch(&self) -> bool {
        let me = Parker::current();
        self.main.lock(|registry| {
            let mut undecided = registry.workers.iter().filter(|(_, entry)| !entry.is_confirmed);
            undecided.any(|(number, entry)| {
                entry.launcher.as_ref() == Some(&me) || registry.threads.is_current(Thread::Worker(*number))
            })
        })
    }

    fn note_dropped(&self, number: u64) {
        sync::traced("note_dropped", || {
            self.main.lock(|registry| {
                if let Some(entry) = registry.workers.get_mut(&number) {
                    entry.was_dropped = true;
                }
            });
            self.launches.notify_all();
        });
    }
}
