//! The value that keeps a pool open.

use std::fmt;
use std::ops::Deref;

use super::{Builder, PoolHandle};

/// A pool of threads that run tasks.
///
/// A new task starts a thread if there are fewer than the core size. Otherwise it is queued. If the queue is full it
/// starts a thread up to the maximum size, and failing that it goes to the [rejection policy](crate::RejectionPolicy).
///
/// This value owns the pool, and dropping it is [`close`](Self::close). Its other calls are those of [`PoolHandle`].
///
/// ```
/// use surepool::ThreadPoolExecutor;
///
/// let pool = ThreadPoolExecutor::builder().core_pool_size(2).build()?;
/// pool.execute(|| println!("fire and forget"))?;
/// assert_eq!(pool.submit(|| 6 * 7)?.join()?, 42);
/// pool.close();
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ThreadPoolExecutor(PoolHandle);

impl ThreadPoolExecutor {
    /// Starts from the default settings. [`executors`](crate::executors) has other starting points.
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub(super) fn owning(handle: PoolHandle) -> Self {
        Self(handle)
    }

    /// A reference for tasks and other threads, which does not keep the pool open.
    pub fn handle(&self) -> PoolHandle {
        self.0.clone()
    }

    /// Shuts down, waits for every accepted task, and joins the threads.
    ///
    /// If this thread is interrupted meanwhile, the pool is stopped as by [`shutdown_now`](PoolHandle::shutdown_now),
    /// the wait goes on, and the flag is set again afterwards. From one of the pool's own workers or hooks, or while
    /// unwinding, it shuts down without waiting.
    pub fn close(self) {
        drop(self);
    }
}

impl Drop for ThreadPoolExecutor {
    fn drop(&mut self) {
        self.0.0.close();
    }
}

impl Deref for ThreadPoolExecutor {
    type Target = PoolHandle;

    #[inline]
    fn deref(&self) -> &PoolHandle {
        &self.0
    }
}

impl fmt::Debug for ThreadPoolExecutor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ThreadPoolExecutor[{}]", self.statistics())
    }
}

static_assertions::assert_impl_all!(ThreadPoolExecutor: Send, Sync);
