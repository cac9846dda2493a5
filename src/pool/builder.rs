//! A pool's configuration.

use std::any::Any;
use std::sync::{Arc, Weak};
use std::time::Duration;
use std::{fmt, io};

use super::ctl::{Ctl, MAX_WORKERS};
use super::launch::ThreadFactory;
use super::limits::{Limits, SharedLimits};
use super::registry::Registry;
use super::stalls::Stalls;
use super::threads::UNJOINED_THREADS;
use super::{ConfigError, Pool, PoolHandle, RejectionPolicy, ThreadPoolExecutor, WorkerThread};
use crate::queue::{Kind, Queue, WorkQueue};
use crate::sync::{self, JoinHandle, Mutex, Opaque, Word};
use crate::task::Task;
use crate::wait::WaitList;

/// What a pool at its core size does first with a new task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Growth {
    /// Queue it, and add a thread only when the queue is full. This is the JDK's order.
    #[default]
    QueueFirst,
    /// Use an idle thread if there is one, else add one up to the maximum, and only then queue.
    ThreadsFirst,
}

type BeforeHook = dyn Fn(&Task) + Send + Sync;
type AfterHook = dyn Fn(Option<&(dyn Any + Send)>) + Send + Sync;
type ShutdownHook = dyn Fn(&Pool) + Send + Sync;

/// What cannot change once a pool is built.
#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub(super) unjoined_threads: usize,
    pub(super) growth: Growth,
    pub(super) is_single_threaded: bool,
    pub(super) thread_name_prefix: Option<String>,
    pub(super) stack_size: Option<usize>,
    pub(super) before_execute: Option<Arc<BeforeHook>>,
    pub(super) after_execute: Option<Arc<AfterHook>>,
    pub(super) terminated: Option<Arc<dyn Fn() + Send + Sync>>,
    /// The scheduler's chance to cancel tasks.
    pub(super) on_shutdown: Option<Arc<ShutdownHook>>,
}

impl Settings {
    pub(super) fn check(&self, limits: Limits, keep_alive: Duration) -> Result<Limits, ConfigError> {
        let Limits { core, maximum, .. } = limits;
        if self.is_single_threaded && (core, maximum) != (1, 1) {
            return Err(ConfigError::SingleThreaded { core, maximum });
        }
        limits.checked(keep_alive)
    }
}

/// Configures a [`ThreadPoolExecutor`]. Nothing is checked until [`Builder::build`].
///
/// ```
/// use surepool::{Queue, RejectionPolicy, ThreadPoolExecutor};
///
/// let pool = ThreadPoolExecutor::builder()
///     .core_pool_size(2)
///     .maximum_pool_size(4)
///     .queue(Queue::bounded(100))
///     .rejection_policy(RejectionPolicy::Block)
///     .thread_name_prefix("io")
///     .build()?;
/// assert_eq!(pool.pool_size(), 0);
/// # Ok::<(), surepool::ConfigError>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Builder {
    core: Option<usize>,
    maximum: Option<usize>,
    keep_alive: Duration,
    core_times_out: bool,
    queue: Queue,
    policy: RejectionPolicy,
    factory: Option<Arc<ThreadFactory>>,
    settings: Settings,
}

impl Default for Builder {
    fn default() -> Self {
        Self {
            core: None,
            maximum: None,
            keep_alive: Duration::from_mins(1),
            core_times_out: false,
            queue: Queue::default(),
            policy: RejectionPolicy::default(),
            factory: None,
            settings: Settings {
                unjoined_threads: UNJOINED_THREADS,
                ..Settings::default()
            },
        }
    }
}

impl Builder {
    /// Below this many threads, each new task starts one.
    ///
    /// Default: the maximum, if that is given and the queue has no limit, since only a full queue makes a pool grow
    /// further. Otherwise, and if the maximum is `usize::MAX`, the available parallelism, at most the maximum.
    pub fn core_pool_size(mut self, size: usize) -> Self {
        self.core = Some(size);
        self
    }

    /// The most threads there can be. Default: the core size, at least 1.
    pub fn maximum_pool_size(mut self, size: usize) -> Self {
        self.maximum = Some(size);
        self
    }

    /// How long a thread stays idle before it exits, while there are more than the core size. Default: 60 seconds.
    pub fn keep_alive_time(mut self, time: Duration) -> Self {
        self.keep_alive = time;
        self
    }

    /// Lets idle threads exit at or below the core size too. Default: false.
    pub fn allow_core_thread_time_out(mut self, allow: bool) -> Self {
        self.core_times_out = allow;
        self
    }

    /// Where tasks wait. Default: [`Queue::unbounded`].
    pub fn queue(mut self, queue: Queue) -> Self {
        self.queue = queue;
        self
    }

    /// What happens to a task that the pool cannot take. Default: [`RejectionPolicy::Abort`].
    pub fn rejection_policy(mut self, policy: RejectionPolicy) -> Self {
        self.policy = policy;
        self
    }

    /// Whether to queue or add threads first. Default: [`Growth::QueueFirst`].
    pub fn growth(mut self, growth: Growth) -> Self {
        self.settings.growth = growth;
        self
    }

    /// Names the threads `prefix-1`, `prefix-2` and so on. Default: `surepool-N`, with a number for each pool.
    ///
    /// Linux shows only a name's first 15 bytes to `top` and debuggers, so a long prefix hides the number there.
    pub fn thread_name_prefix(mut self, prefix: impl Into<String>) -> Self {
        self.settings.thread_name_prefix = Some(prefix.into());
        self
    }

    /// The size of each thread's stack, in bytes. Default: that of [`std::thread::spawn`].
    pub fn stack_size(mut self, bytes: usize) -> Self {
        self.settings.stack_size = Some(bytes);
        self
    }

    /// Makes and starts each thread. See [`WorkerThread`]. Default: [`WorkerThread::spawn`].
    #[doc(alias = "ThreadFactory")]
    pub fn thread_factory(
        mut self,
        factory: impl Fn(WorkerThread) -> io::Result<JoinHandle> + Send + Sync + 'static,
    ) -> Self {
        self.factory = Some(Arc::new(factory));
        self
    }

    /// Runs on the worker before each task. If it panics, the task is dropped and the worker replaced.
    #[doc(alias = "beforeExecute")]
    pub fn before_execute(mut self, hook: impl Fn(&Task) + Send + Sync + 'static) -> Self {
        self.settings.before_execute = Some(Arc::new(hook));
        self
    }

    /// Runs on the worker after each task, with the payload if the task panicked and has no handle to take it. If the
    /// hook panics, the worker is replaced.
    #[doc(alias = "afterExecute")]
    pub fn after_execute(mut self, hook: impl Fn(Option<&(dyn Any + Send)>) + Send + Sync + 'static) -> Self {
        self.settings.after_execute = Some(Arc::new(hook));
        self
    }

    /// Runs once, when the last worker has left, on whichever thread finds that out. The pool terminates when the hook
    /// ends. If it panics inside a call of `shutdown`, that call passes the panic on.
    pub fn terminated(mut self, hook: impl Fn() + Send + Sync + 'static) -> Self {
        self.settings.terminated = Some(Arc::new(hook));
        self
    }

    pub(crate) fn on_shutdown(mut self, hook: impl Fn(&Pool) + Send + Sync + 'static) -> Self {
        self.settings.on_shutdown = Some(Arc::new(hook));
        self
    }

    pub(crate) fn single_threaded(mut self) -> Self {
        self.settings.is_single_threaded = true;
        self.core_pool_size(1).maximum_pool_size(1)
    }

    /// Makes the pool. It has no threads until it has tasks.
    ///
    /// # Errors
    /// If a setting breaks one of the rules in [`ConfigError`].
    pub fn build(self) -> Result<ThreadPoolExecutor, ConfigError> {
        let core = self.core.unwrap_or_else(|| self.default_core_size());
        let limits = Limits {
            core,
            maximum: self.maximum.unwrap_or(core.max(1)),
            core_times_out: self.core_times_out,
        };
        let limits = self.settings.check(limits, self.keep_alive)?;
        self.check_queue_and_threads()?;
        sync::hint::count_cores();

        let pool = Arc::new_cyclic(|pool: &Weak<Pool>| Pool {
            id: sync::unique_number(),
            ctl: Ctl::new(),
            limits: SharedLimits::new(limits, self.keep_alive),
            queue: WorkQueue::new(self.queue).kept_by(pool.clone()),
            main: Mutex::new("main lock", Registry::new(self.factory)).into(),
            settings: self.settings,
            policy: Mutex::new("policy", Opaque::new(self.policy)).into(),
            rejected: Word::new("rejected", 0).into(),
            panicked: Word::new("panicked", 0).into(),
            stalls: Stalls::new().into(),
            has_shrunk: Word::new("has_shrunk", 0),
            dying: Word::new("dying", 0),
            room: WaitList::line("room").into(),
            launches: WaitList::new("launches"),
            deaths: WaitList::new("deaths"),
            idleness: WaitList::new("idleness"),
            termination: WaitList::new("termination"),
        });
        Ok(ThreadPoolExecutor::owning(PoolHandle(pool)))
    }

    fn default_core_size(&self) -> usize {
        match self.maximum {
            // With no maximum to speak of, every task would start a thread that never ends.
            Some(maximum) if self.queue.capacity == usize::MAX && maximum < MAX_WORKERS => maximum,
            maximum => sync::parallelism().min(maximum.unwrap_or(usize::MAX)),
        }
    }

    fn check_queue_and_threads(&self) -> Result<(), ConfigError> {
        match (&self.queue.kind, self.queue.capacity) {
            (Kind::Synchronous, 0) => {}
            (Kind::Synchronous, capacity) => return Err(ConfigError::QueueHasNoCapacity { capacity }),
            (_, 0) => return Err(ConfigError::ZeroQueueCapacity),
            _ => {}
        }
        if let Some(prefix) = self
            .settings
            .thread_name_prefix
            .as_ref()
            .filter(|name| name.contains('\0'))
        {
            return Err(ConfigError::NulInThreadName { prefix: prefix.clone() });
        }
        match self.settings.stack_size {
            Some(bytes) if isize::try_from(bytes).is_err() => Err(ConfigError::StackTooLarge { bytes }),
            _ => Ok(()),
        }
    }
}

/// Lets a model, which can have only a few threads, get as far as a reaper.
pub fn with_unjoined_threads(mut builder: Builder, limit: usize) -> Builder {
    builder.settings.unjoined_threads = limit;
    builder
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("core_pool_size", &self.core)
            .field("maximum_pool_size", &self.maximum)
            .field("keep_alive_time", &self.keep_alive)
            .field("allow_core_thread_time_out", &self.core_times_out)
            .field("queue", &self.queue)
            .field("rejection_policy", &self.policy)
            .field("growth", &self.settings.growth)
            .finish_non_exhaustive()
    }
}
