//! Each contender behind one trait, with its default settings apart from the shape asked for.

use std::thread;
use std::time::Duration;

use surepool::{Queue, RejectionPolicy, TaskHandle, ThreadPoolExecutor, executors};

/// The kind of pool that a workload needs.
#[derive(Clone, Copy)]
pub enum Shape {
    Fixed(usize),
    /// A full queue blocks the producer.
    Blocking {
        workers: usize,
        capacity: usize,
    },
    /// A full queue makes the producer run the task.
    CallerRuns {
        workers: usize,
        capacity: usize,
    },
    /// Starts threads as they are needed.
    Cached,
}

const CACHED_LIMIT: usize = 512;
const KEEP_ALIVE: Duration = Duration::from_secs(60);

pub trait Pool: Sized + Sync + 'static {
    const NAME: &str;
    type Handle;

    /// `None` if this pool cannot take that shape.
    fn new(shape: Shape) -> Option<Self>;
    fn execute(&self, task: impl FnOnce() + Send + 'static);
    fn submit(&self, task: impl FnOnce() -> u64 + Send + 'static) -> Self::Handle;
    fn join(&self, handle: Self::Handle) -> u64;

    /// The pool's own way to end. Not all of them wait for their threads to exit.
    fn close(self) {}
}

/// For pools with no handles of their own.
macro_rules! handles_by_channel {
    () => {
        type Handle = crossbeam_channel::Receiver<u64>;

        fn submit(&self, task: impl FnOnce() -> u64 + Send + 'static) -> Self::Handle {
            let (sender, receiver) = crossbeam_channel::bounded(1);
            Pool::execute(self, move || sender.send(task()).unwrap());
            receiver
        }

        fn join(&self, handle: Self::Handle) -> u64 {
            handle.recv().unwrap()
        }
    };
}

pub struct Surepool(ThreadPoolExecutor);

impl Pool for Surepool {
    const NAME: &str = "surepool";
    type Handle = TaskHandle<u64>;

    fn new(shape: Shape) -> Option<Self> {
        let bounded = |workers, capacity| executors::fixed_builder(workers).queue(Queue::bounded(capacity));
        let builder = match shape {
            Shape::Fixed(workers) => executors::fixed_builder(workers),
            Shape::Blocking { workers, capacity } => {
                bounded(workers, capacity).rejection_policy(RejectionPolicy::Block)
            }
            Shape::CallerRuns { workers, capacity } => {
                bounded(workers, capacity).rejection_policy(RejectionPolicy::CallerRuns)
            }
            Shape::Cached => executors::cached_builder(),
        };
        Some(Self(builder.build().unwrap()))
    }

    fn execute(&self, task: impl FnOnce() + Send + 'static) {
        self.0.execute(task).unwrap();
    }

    fn submit(&self, task: impl FnOnce() -> u64 + Send + 'static) -> Self::Handle {
        self.0.submit(task).unwrap()
    }

    fn join(&self, handle: Self::Handle) -> u64 {
        handle.join().unwrap()
    }
}

impl Pool for threadpool::ThreadPool {
    const NAME: &str = "threadpool";
    handles_by_channel!();

    fn new(shape: Shape) -> Option<Self> {
        let Shape::Fixed(workers) = shape else { return None };
        Some(Self::new(workers))
    }

    fn execute(&self, task: impl FnOnce() + Send + 'static) {
        self.execute(task);
    }

    fn close(self) {
        self.join();
    }
}

impl Pool for rayon::ThreadPool {
    const NAME: &str = "rayon";
    handles_by_channel!();

    fn new(shape: Shape) -> Option<Self> {
        let Shape::Fixed(workers) = shape else { return None };
        Some(rayon::ThreadPoolBuilder::new().num_threads(workers).build().unwrap())
    }

    fn execute(&self, task: impl FnOnce() + Send + 'static) {
        self.spawn(task);
    }
}

impl Pool for rusty_pool::ThreadPool {
    const NAME: &str = "rusty_pool";
    type Handle = rusty_pool::JoinHandle<u64>;

    fn new(shape: Shape) -> Option<Self> {
        match shape {
            Shape::Fixed(workers) => Some(Self::new(workers, workers, KEEP_ALIVE)),
            Shape::Cached => Some(Self::new(0, CACHED_LIMIT, KEEP_ALIVE)),
            _ => None,
        }
    }

    fn execute(&self, task: impl FnOnce() + Send + 'static) {
        self.execute(task);
    }

    fn submit(&self, task: impl FnOnce() -> u64 + Send + 'static) -> Self::Handle {
        self.evaluate(task)
    }

    fn join(&self, handle: Self::Handle) -> u64 {
        handle.await_complete()
    }

    fn close(self) {
        self.shutdown_join();
    }
}

pub struct Threadfin {
    pool: threadfin::ThreadPool,
    caller_runs: bool,
}

impl Pool for Threadfin {
    const NAME: &str = "threadfin";
    type Handle = threadfin::Task<u64>;

    fn new(shape: Shape) -> Option<Self> {
        let builder = match shape {
            Shape::Fixed(workers) => threadfin::builder().size(workers),
            Shape::Blocking { workers, capacity } | Shape::CallerRuns { workers, capacity } => {
                threadfin::builder().size(workers).queue_limit(capacity)
            }
            Shape::Cached => threadfin::builder().size(0..CACHED_LIMIT),
        };
        Some(Self {
            pool: builder.build(),
            caller_runs: matches!(shape, Shape::CallerRuns { .. }),
        })
    }

    fn execute(&self, task: impl FnOnce() + Send + 'static) {
        if !self.caller_runs {
            self.pool.execute(task);
        } else if let Err(full) = self.pool.try_execute(task) {
            full.into_inner()();
        }
    }

    fn submit(&self, task: impl FnOnce() -> u64 + Send + 'static) -> Self::Handle {
        self.pool.execute(task)
    }

    fn join(&self, handle: Self::Handle) -> u64 {
        handle.join()
    }

    fn close(self) {
        self.pool.join();
    }
}

impl Pool for tokio::runtime::Runtime {
    const NAME: &str = "tokio";
    type Handle = tokio::task::JoinHandle<u64>;

    fn new(shape: Shape) -> Option<Self> {
        let workers = match shape {
            Shape::Fixed(workers) => workers,
            Shape::Cached => CACHED_LIMIT,
            _ => return None,
        };
        Some(
            tokio::runtime::Builder::new_current_thread()
                .max_blocking_threads(workers)
                .build()
                .unwrap(),
        )
    }

    fn execute(&self, task: impl FnOnce() + Send + 'static) {
        self.spawn_blocking(task);
    }

    fn submit(&self, task: impl FnOnce() -> u64 + Send + 'static) -> Self::Handle {
        self.spawn_blocking(task)
    }

    fn join(&self, handle: Self::Handle) -> u64 {
        self.block_on(handle).unwrap()
    }
}

/// Threads that take boxed closures from a crossbeam channel, and nothing more.
pub struct Crossbeam {
    tasks: crossbeam_channel::Sender<Box<dyn FnOnce() + Send>>,
    threads: Vec<thread::JoinHandle<()>>,
    caller_runs: bool,
}

impl Pool for Crossbeam {
    const NAME: &str = "crossbeam";
    handles_by_channel!();

    fn new(shape: Shape) -> Option<Self> {
        let (workers, (tasks, queue)) = match shape {
            Shape::Fixed(workers) => (workers, crossbeam_channel::unbounded::<Box<dyn FnOnce() + Send>>()),
            Shape::Blocking { workers, capacity } | Shape::CallerRuns { workers, capacity } => {
                (workers, crossbeam_channel::bounded(capacity))
            }
            Shape::Cached => return None,
        };
        let work = |queue: crossbeam_channel::Receiver<Box<dyn FnOnce() + Send>>| queue.iter().for_each(|task| task());
        let threads = vec![queue; workers]
            .into_iter()
            .map(|queue| thread::spawn(move || work(queue)))
            .collect();
        Some(Self {
            tasks,
            threads,
            caller_runs: matches!(shape, Shape::CallerRuns { .. }),
        })
    }

    fn execute(&self, task: impl FnOnce() + Send + 'static) {
        if !self.caller_runs {
            self.tasks.send(Box::new(task)).unwrap();
        } else if let Err(full) = self.tasks.try_send(Box::new(task)) {
            full.into_inner()();
        }
    }

    fn close(self) {
        drop(self.tasks);
        self.threads.into_iter().for_each(|thread| thread.join().unwrap());
    }
}
