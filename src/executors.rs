//! Ready-made pools: the JDK's `Executors`. Each has a builder too, to add a name, a factory or hooks.
//!
//! ```
//! let pool = surepool::executors::fixed_builder(4).thread_name_prefix("resize").build()?;
//! assert_eq!(pool.maximum_pool_size(), 4);
//! # Ok::<(), surepool::ConfigError>(())
//! ```

use crate::{Builder, ConfigError, Queue, ScheduledThreadPoolExecutor, SchedulerBuilder, ThreadPoolExecutor, sync};

const VALID: &str = "a preset's settings are valid";

/// Up to `threads` threads that never expire, and an unbounded queue.
///
/// # Errors
/// If `threads` is 0.
#[doc(alias = "newFixedThreadPool")]
pub fn fixed(threads: usize) -> Result<ThreadPoolExecutor, ConfigError> {
    fixed_builder(threads).build()
}

/// The settings of [`fixed`].
pub fn fixed_builder(threads: usize) -> Builder {
    ThreadPoolExecutor::builder()
        .core_pool_size(threads)
        .maximum_pool_size(threads)
}

/// A thread for every task that finds none idle, without limit. Each exits after 60 idle seconds.
#[doc(alias = "newCachedThreadPool")]
pub fn cached() -> ThreadPoolExecutor {
    cached_builder().build().expect(VALID)
}

/// The settings of [`cached`].
pub fn cached_builder() -> Builder {
    let builder = ThreadPoolExecutor::builder().queue(Queue::synchronous());
    builder.core_pool_size(0).maximum_pool_size(usize::MAX)
}

/// One task at a time, in order. It refuses to be resized.
#[doc(alias = "newSingleThreadExecutor")]
pub fn single() -> ThreadPoolExecutor {
    single_builder().build().expect(VALID)
}

/// The settings of [`single`].
pub fn single_builder() -> Builder {
    ThreadPoolExecutor::builder().single_threaded()
}

/// A fixed pool for computing: one thread more than there are cores.
pub fn cpu_bound() -> ThreadPoolExecutor {
    cpu_bound_builder().build().expect(VALID)
}

/// The settings of [`cpu_bound`].
pub fn cpu_bound_builder() -> Builder {
    fixed_builder(sync::parallelism() + 1)
}

/// A fixed pool for tasks that wait for I/O: twice as many threads as there are cores.
pub fn io_bound() -> ThreadPoolExecutor {
    io_bound_builder().build().expect(VALID)
}

/// The settings of [`io_bound`].
pub fn io_bound_builder() -> Builder {
    fixed_builder(2 * sync::parallelism())
}

/// A scheduler with up to `threads` threads. With 0 it has one while it has tasks.
///
/// # Errors
/// None for any size; it returns a `Result` as [`fixed`] does.
#[doc(alias = "newScheduledThreadPool")]
pub fn scheduled(threads: usize) -> Result<ScheduledThreadPoolExecutor, ConfigError> {
    scheduled_builder(threads).build()
}

/// The settings of [`scheduled`].
pub fn scheduled_builder(threads: usize) -> SchedulerBuilder {
    ScheduledThreadPoolExecutor::builder().core_pool_size(threads)
}

/// A scheduler that runs one task at a time. It refuses to be resized.
#[doc(alias = "newSingleThreadScheduledExecutor")]
pub fn single_scheduled() -> ScheduledThreadPoolExecutor {
    single_scheduled_builder().build().expect(VALID)
}

/// The settings of [`single_scheduled`].
pub fn single_scheduled_builder() -> SchedulerBuilder {
    ScheduledThreadPoolExecutor::builder().single_threaded()
}
