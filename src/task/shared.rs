//! One result for many threads.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use super::{TaskError, TaskHandle};
use crate::sync::{Mutex, Opaque};

/// A handle that can be cloned, and joined any number of times. It has [`TaskHandle`]'s other calls too.
///
/// ```
/// let pool = surepool::executors::fixed(2)?;
/// let settings = pool.submit(|| String::from("loaded"))?.share();
/// let for_task = settings.clone();
/// let length = pool.submit(move || for_task.join().map(|text| text.len()))?;
/// assert_eq!(settings.join()?, "loaded");
/// assert_eq!(length.join()??, 6);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct SharedHandle<T>(Arc<Shared<T>>);

/// In an `Arc` so that cloning the value, which is users' code, can happen outside the lock.
type SharedResult<T> = Opaque<Arc<Result<T, TaskError>>>;

struct Shared<T> {
    handle: TaskHandle<T>,
    result: Mutex<Option<SharedResult<T>>>,
}

impl<T> SharedHandle<T> {
    pub(super) fn new(handle: TaskHandle<T>) -> Self {
        let result = Mutex::new("shared result", None);
        Self(Arc::new(Shared { handle, result }))
    }

    /// Waits for the task and gives a clone of its value.
    ///
    /// # Errors
    /// As [`TaskHandle::join`]. Each caller gets a panic's message, and none its original payload.
    #[doc(alias = "get")]
    pub fn join(&self) -> Result<T, TaskError>
    where
        T: Clone,
    {
        self.wait()?;
        let collect = || Opaque::new(Arc::new(self.collect()));
        let result = self.0.result.lock(|result| result.get_or_insert_with(collect).clone());
        Result::clone(&result)
    }
}

impl<T> Clone for SharedHandle<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Deref for SharedHandle<T> {
    type Target = TaskHandle<T>;

    fn deref(&self) -> &TaskHandle<T> {
        &self.0.handle
    }
}

impl<T: Send> fmt::Debug for SharedHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SharedHandle").field(&self.0.handle).finish()
    }
}
