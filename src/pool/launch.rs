//! From a reserved slot to a running thread: the second half of `addWorker`, and `addWorkerFailed`.
//!
//! Unlike the JDK's, the factory both makes and starts the thread, so the worker is registered before it is called. A
//! launch is then either *confirmed* or rolled back, once, under the main lock. It is confirmed when the factory
//! returns a thread, when the worker runs, or when the factory itself queues a task. From then on callers rely on the
//! worker, so it has to run even if the factory lets it go.

use std::sync::Arc;
use std::{fmt, io};

use super::execute::Refusal;
use super::registry::Registry;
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
/// The spawn has failed if the factory returns an error, panics or drops this value. If the value is dropped unrun only
/// after the factory has returned `Ok`, callers already rely on the worker, and the pool starts it the default way.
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
    when_dropped: WhenDropped,
}

#[derive(Clone, Copy, PartialEq)]
enum WhenDropped {
    FailOrRescue,
    Nothing,
}

impl WorkerThread {
    /// The name that [`spawn`](Self::spawn) gives the thread.
    pub fn name(&self) -> String {
        match &self.pool.settings.thread_name_prefix {
            Some(prefix) => format!("{prefix}-{}", self.worker.number),
            None => format!("surepool-{}-{}", self.pool.id, self.worker.number),
        }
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
        sync::spawn(self.worker.number, self.name(), self.stack_size(), || self.run())
    }

    /// Runs the worker on this thread, until it leaves the pool. Panics in tasks and hooks do not come out of it.
    pub fn run(mut self) {
        self.when_dropped = WhenDropped::Nothing;
        self.pool.mark_this_thread_as_worker();
        let has_died = self.pool.work(self.worker.clone());
        self.pool.retire(self.worker.number, has_died);
    }
}

impl Drop for WorkerThread {
    fn drop(&mut self) {
        if self.when_dropped == WhenDropped::FailOrRescue && self.pool.note_dropped(self.worker.number) {
            self.pool.rescue(&self.worker);
        }
    }
}

impl fmt::Debug for WorkerThread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("WorkerThread").field(&self.name()).finish()
    }
}

/// What a launcher owes once the factory has returned.
#[derive(Debug, Hash)]
enum Launch {
    Started,
    Rescue,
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
        let Some((worker, Opaque(factory))) = self.register(first_task) else {
            self.add_worker_failed();
            return Err(Refusal::ShutDown);
        };
        let spawned = self.call_factory(&*factory, self.worker_thread(&worker, WhenDropped::FailOrRescue));
        unwind::discard(factory);
        let (thread, error) = match spawned {
            Ok(thread) => (Some(thread), None),
            Err(error) => (None, Some(error)),
        };
        match self.settle(worker.number, thread) {
            Launch::Started => self.launches.notify_all(),
            Launch::Rescue => self.rescue(&worker),
            Launch::RolledBack(task) => {
                *first_task = task;
                self.add_worker_failed();
                let error = error.unwrap_or_else(|| io::Error::other("the thread factory dropped its worker unrun"));
                return Err(Refusal::SpawnFailed(Opaque(error)));
            }
        }
        Ok(())
    }

    fn register(&self, first_task: &mut Option<Task>) -> Option<(Taker, Opaque<Arc<ThreadFactory>>)> {
        let launcher = Parker::current();
        self.main.lock(|registry| {
            // Reservation against `shutdown_now`. The JDK also backs out after `shutdown`, which strands the tasks that
            // others queued in reliance on this slot (D1).
            if self.ctl.is_at_least(RunState::Stop) {
                return None;
            }
            let worker = registry.add(first_task.take(), Some(launcher));
            registry.threads.expect(worker.number);
            Some((worker, registry.factory.clone()))
        })
    }

    fn worker_thread(self: &Arc<Self>, worker: &Taker, when_dropped: WhenDropped) -> WorkerThread {
        let (pool, worker) = (self.clone(), worker.clone());
        WorkerThread {
            pool,
            worker,
            when_dropped,
        }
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

    /// Decides a launch, now that the factory has returned.
    fn settle(&self, number: u64, thread: Option<JoinHandle>) -> Launch {
        self.main.lock(|registry| {
            // Factory against worker: it may have run already, and even left.
            let (is_confirmed, was_dropped) = registry.workers.get_mut(&number).map_or((true, false), |entry| {
                entry.launcher = None;
                (entry.is_confirmed, entry.was_dropped)
            });
            if is_confirmed && was_dropped {
                return Launch::Rescue;
            }
            let thread = thread.filter(|_| !was_dropped);
            let is_started = is_confirmed || thread.is_some();
            registry.threads.deliver(number, thread);
            if !is_started {
                return Launch::RolledBack(registry.remove(number));
            }
            self.confirm(registry, number);
            Launch::Started
        })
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
                entry.launcher = None;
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

    /// A thread's last step.
    fn retire(&self, number: u64, has_died: bool) {
        sync::traced("retire", || {
            // Those dismissed after shutdown are left to `close`, which is quicker than each waiting for the one before.
            if has_died || !self.ctl.is_at_least(RunState::ShutDown) {
                self.main.lock(|registry| registry.threads.retire(number)).join();
            }
        });
    }

    /// Gives back a slot that got no thread.
    fn add_worker_failed(&self) {
        sync::traced("add_worker_failed", || {
            self.ctl.cancel_reservation();
            self.launches.notify_all();
            self.after_departure();
        });
    }

    /// Waits until a worker has started or no launch is undecided.
    pub(super) fn await_launches(&self) {
        let me = Parker::current();
        // A call from inside the factory would be waiting for itself. It confirms that launch instead.
        let confirmed_own = self.main.lock(|registry| {
            let mut launches = registry.workers.iter().filter(|(_, entry)| !entry.is_confirmed);
            let own = launches.find(|(_, entry)| entry.launcher.as_ref() == Some(&me));
            own.map(|(number, _)| *number)
                .is_some_and(|number| self.confirm(registry, number))
        });
        if confirmed_own {
            return self.launches.notify_all();
        }
        self.launches
            .wait_uninterruptibly(|| self.ctl.read(|ctl| ctl.has_started_worker() || ctl.starting() == 0));
    }

    /// A `WorkerThread` was dropped unrun. True if that comes too late to fail the launch.
    fn note_dropped(&self, number: u64) -> bool {
        self.main.lock(|registry| {
            let Some(entry) = registry.workers.get_mut(&number) else {
                return false;
            };
            entry.was_dropped = true;
            let is_too_late = entry.launcher.is_none();
            if is_too_late {
                registry.threads.expect(number);
            }
            is_too_late
        })
    }

    /// Runs a confirmed worker that the factory let go: on a default thread or, if there is none to be had, on this one.
    fn rescue(self: &Arc<Self>, worker: &Taker) {
        let thread = self.worker_thread(worker, WhenDropped::Nothing).spawn().ok();
        let has_thread = thread.is_some();
        self.main
            .lock(|registry| registry.threads.deliver(worker.number, thread));
        self.launches.notify_all();
        if !has_thread {
            self.serve(|| self.work(worker.clone()));
        }
    }
}
