//! The seam through which the project's own models see every shared operation.

use std::cell::Cell;
use std::fmt::{self, Debug};
use std::hash::{Hash, Hasher};
use std::panic::{AssertUnwindSafe, Location, catch_unwind, resume_unwind};
use std::sync::MutexGuard;

use super::{Identity, Instant, JoinHandle, Observable};

/// Where in the source an operation is.
pub type Site = &'static Location<'static>;

/// What a shared object is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Name {
    /// The signal of a worker, or of the thread that made it.
    Signal {
        /// The worker's number.
        worker: Option<u64>,
    },
    /// Any other word or lock.
    Other(&'static str),
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Signal { .. } => f.write_str("signal"),
            Self::Other(name) => f.write_str(name),
        }
    }
}

/// A word or lock, as its monitor knows it.
#[derive(Clone, Copy, Debug)]
pub struct Object {
    /// Its place in this execution.
    pub index: usize,
    /// Follows from what its maker had seen, and so is the same for the same object in every execution.
    pub identity: u64,
}

/// [`Hash`], for use behind `dyn`.
pub trait Digest {
    /// Feeds the value to `hasher`.
    fn digest(&self, hasher: &mut dyn Hasher);
}

impl<T: Hash> Digest for T {
    fn digest(&self, mut hasher: &mut dyn Hasher) {
        self.hash(&mut hasher);
    }
}

/// [`Observable`], for use behind `dyn`.
pub trait Value: Digest + Debug {}

impl<T: Observable> Value for T {}

/// Holds the value of every word, and decides when each operation happens. Calls with a [`Site`] may switch threads.
pub trait Monitor {
    /// For a value that the running thread has just made.
    fn fresh_identity(&self) -> Identity;
    /// Makes a word.
    fn create(&self, name: Name, value: u64) -> Object;
    /// Makes a lock.
    fn create_lock(&self, name: &'static str, data: &dyn Digest) -> Object;
    /// Forgets a word or lock.
    fn destroy(&self, object: Object);

    /// Loads a word.
    fn read(&self, word: Object, at: Site) -> u64;
    /// Like std's `try_update`.
    fn update(&self, word: Object, change: &dyn Fn(u64) -> Option<u64>, at: Site) -> Result<u64, u64>;
    /// See `Signal::take`.
    fn take(&self, word: Object, bits: u64, deadline: Instant, at: Site) -> u64;
    /// Reads the clock.
    fn now(&self, at: Site) -> Instant;
    /// Takes a lock.
    fn lock(&self, lock: Object, at: Site);
    /// Releases a lock. There is no result if the section panicked.
    fn unlock(&self, lock: Object, data: &dyn Digest, result: Option<&dyn Value>);
    /// Starts one of the pool's threads. The identity is that of `body`.
    fn spawn_thread(&self, worker: Option<u64>, identity: Identity, body: Box<dyn FnOnce() + Send>) -> JoinHandle;
    /// Waits for a thread's end.
    fn join(&self, thread: JoinHandle, at: Site);

    /// The running thread has learnt `value`.
    fn observe(&self, value: &dyn Value);
    /// The running thread's thread-local of this name now holds `value`. No mark makes the thread forget that.
    fn remember(&self, name: &'static str, value: &dyn Digest, initial: &dyn Digest);
    /// The running thread enters a marked call.
    fn enter(&self, name: &'static str, at: Site);
    /// The innermost marked call starts a round, knowing only `state`.
    fn begin_round(&self, state: &dyn Value);
    /// The innermost marked call ends. There is no result if it panicked.
    fn leave(&self, result: Option<&dyn Value>);
}

thread_local! {
    // A real thread-local: all the threads of a model run on one thread of the operating system.
    static INSTALLED: Cell<Option<&'static dyn Monitor>> = const { Cell::new(None) };
}

/// Sends every operation of the models run on this thread to `monitor`, from now on.
pub fn install(monitor: &'static dyn Monitor) {
    INSTALLED.set(Some(monitor));
}

pub(super) fn installed() -> Option<&'static dyn Monitor> {
    INSTALLED.get()
}

/// Owns an object of the installed monitor.
pub(super) struct Handle(pub(super) Object);

impl Handle {
    pub(super) fn monitor(&self) -> &'static dyn Monitor {
        installed().expect("a monitored object stays on its model's thread")
    }

    #[track_caller]
    pub(super) fn locked<'a, T: Hash + 'a, R: Observable>(
        &self,
        data: impl FnOnce() -> MutexGuard<'a, T>,
        section: impl FnOnce(&mut T) -> R,
    ) -> R {
        self.monitor().lock(self.0, Location::caller());
        let mut data = data();
        let result = catch_unwind(AssertUnwindSafe(|| section(&mut data)));
        let value = result.as_ref().ok().map(|result| result as &dyn Value);
        self.monitor().unlock(self.0, &*data, value);
        result.unwrap_or_else(|panic| resume_unwind(panic))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.monitor().destroy(self.0);
    }
}

/// A marked call in progress.
pub(super) struct Frame(Option<&'static dyn Monitor>);

impl Frame {
    #[track_caller]
    pub(super) fn enter(name: &'static str) -> Self {
        let at = Location::caller();
        Self(installed().inspect(|monitor| monitor.enter(name, at)))
    }

    pub(super) fn begin_round(&self, state: &impl Observable) {
        if let Some(monitor) = self.0 {
            monitor.begin_round(state);
        }
    }

    pub(super) fn leave<R: Observable>(mut self, result: R) -> R {
        if let Some(monitor) = self.0.take() {
            monitor.leave(Some(&result));
        }
        result
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        if let Some(monitor) = self.0 {
            monitor.leave(None);
        }
    }
}
