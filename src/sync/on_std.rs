//! The contract on real threads.

#[path = "hint/mod.rs"]
pub mod hint;
#[path = "mutex.rs"]
mod mutex;

use std::cell::{Cell, RefCell};
use std::hash::Hash;
use std::ops::{ControlFlow, Deref};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, LazyLock, OnceLock};
use std::{fmt, io, thread};

use crossbeam_utils::CachePadded;

use super::{Instant, Observable, Parking};
pub use mutex::Mutex;

/// Which back end this build runs on.
pub const BACK_END: &str = "std";

/// What a thread factory returns.
pub type JoinHandle = thread::JoinHandle<()>;

/// Lets the checkers tell one value from another. Here it takes no space.
#[derive(Clone, Copy, Hash)]
pub struct Identity;

impl Identity {
    /// For a value that this thread has just made.
    #[inline]
    pub fn fresh() -> Self {
        Self
    }

    #[inline]
    pub(super) fn of(_name: impl Hash) -> Self {
        Self
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }
}

/// An atomic `u64`.
pub struct Word(AtomicU64);

impl Word {
    /// The name is for the checkers' reports.
    #[inline]
    pub fn new(_name: &'static str, value: u64) -> Self {
        Self(AtomicU64::new(value))
    }

    /// Loads the value and keeps the part that `view` returns.
    #[inline]
    pub fn read<R: Observable>(&self, view: impl FnOnce(u64) -> R) -> R {
        view(self.0.load(SeqCst))
    }

    /// In one step, stores what the pure function `change` makes of the value. False if it declined.
    #[inline]
    pub fn update(&self, change: impl Fn(u64) -> Option<u64>) -> bool {
        self.0.try_update(SeqCst, SeqCst, change).is_ok()
    }

    /// Adds one and returns the value before.
    #[inline]
    pub fn increment(&self) -> u64 {
        self.0.fetch_add(1, SeqCst)
    }
}

/// A word on which one thread, its owner, can sleep.
pub struct Signal {
    /// Padded so that a spinning owner shares its cache line with nothing, not even the count of its `Arc`.
    word: CachePadded<Word>,
    owner: OnceLock<thread::Thread>,
}

impl Signal {
    /// A signal for the worker with this number, or else for the calling thread.
    pub fn new(_worker: Option<u64>, value: u64) -> Self {
        Self {
            word: Word::new("signal", value).into(),
            owner: OnceLock::new(),
        }
    }

    /// Sets `bits` unless one of `unless` is set, and wakes the owner.
    #[inline]
    pub fn raise(&self, bits: u64, unless: u64) {
        self.raise_bits(bits, unless);
    }

    /// Sleeps until some of `bits` are set, then clears and returns those. Zero means that the deadline came first.
    pub fn take(&self, bits: u64, deadline: Instant) -> u64 {
        let wait = hint::linger_before_sleep(deadline, || self.load() & bits != 0);
        let taken = self.take_bits(bits, deadline);
        wait.wait_is_over();
        taken
    }
}

impl Parking for Signal {
    #[inline]
    fn exchange(&self, change: impl Fn(u64) -> Option<u64>) -> Option<u64> {
        self.0.try_update(SeqCst, SeqCst, change).ok()
    }

    fn publish_owner(&self) {
        self.owner.get_or_init(thread::current);
    }

    #[inline]
    fn unpark_owner(&self) {
        self.owner.get().inspect(|owner| owner.unpark());
    }

    fn park(&self, bits: u64, deadline: Instant) -> bool {
        if deadline.has_passed() {
            return false;
        }
        let observer = SLEEP_OBSERVER.get();
        observer.inspect(|tell| tell(Some((bits, deadline))));
        match deadline {
            Instant::NEVER => thread::park(),
            _ => thread::park_timeout(deadline.remaining()),
        }
        observer.inspect(|tell| tell(None));
        true
    }
}

impl Deref for Signal {
    type Target = Word;

    #[inline]
    fn deref(&self) -> &Word {
        &self.word
    }
}

impl Hash for Signal {
    /// Only the checkers hash one.
    fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
}

/// Starts a thread, for the worker with this number if it has one.
pub fn spawn(
    _worker: Option<u64>,
    name: String,
    stack_size: Option<usize>,
    body: impl FnOnce() + Send + 'static,
) -> io::Result<JoinHandle> {
    let builder = thread::Builder::new().name(name);
    match stack_size {
        Some(size) => builder.stack_size(size).spawn(body),
        None => builder.spawn(body),
    }
}

// Only the checkers tell the two apart.
pub(crate) use spawn as spawn_worker;

/// Waits until the thread has exited, thread-local destructors included.
pub fn join(thread: JoinHandle) -> thread::Result<()> {
    thread.join()
}

/// Whether this is the calling thread.
pub fn is_current(thread: &JoinHandle) -> bool {
    thread.thread().id() == thread::current().id()
}

/// How many threads can run at once. Not cached: the answer depends on the asking thread, which may be pinned to a core.
pub fn parallelism() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// Reads the clock.
pub fn now() -> Instant {
    static START: LazyLock<std::time::Instant> = LazyLock::new(std::time::Instant::now);
    Instant::START.plus(START.elapsed())
}

thread_local! {
    static SIGNAL: RefCell<Option<Arc<Signal>>> = const { RefCell::new(None) };
    // Has no destructor, so it can still be read from other thread-locals' destructors.
    static TAGS: [Cell<u64>; 2] = const { [Cell::new(0), Cell::new(0)] };
    static SLEEP_OBSERVER: Cell<Option<SleepObserver>> = const { Cell::new(None) };
}

/// Told which bits and deadline its thread is about to sleep for, and `None` when it wakes, before it takes any bit.
pub type SleepObserver = fn(Option<(u64, Instant)>);

/// Lets the JDK audit see when the calling thread sleeps on its signal.
pub fn observe_sleeps(observer: SleepObserver) {
    SLEEP_OBSERVER.set(Some(observer));
}

/// Gives access to the calling thread's signal. `None` once the thread's locals are being destroyed.
#[inline]
pub fn with_signal_slot<R>(access: impl FnOnce(&mut Option<Arc<Signal>>) -> R) -> Option<R> {
    SIGNAL.try_with(|slot| access(&mut slot.borrow_mut())).ok()
}

/// Gives access to two numbers that belong to the calling thread and start as zero.
pub fn with_thread_tags<R>(access: impl Fn(&[Cell<u64>; 2]) -> R) -> R {
    TAGS.with(access)
}

/// Defines a function that gives access to a value of the calling thread, which starts as its default. It returns `None`
/// once the thread's locals are being destroyed.
macro_rules! per_thread {
    ($(#[$doc:meta])* fn $name:ident() -> $type:ty;) => {
        $(#[$doc])*
        #[inline]
        #[allow(clippy::disallowed_types)]
        fn $name<R>(access: impl FnOnce(&mut $type) -> R) -> Option<R> {
            std::thread_local!(static VALUE: std::cell::RefCell<$type> = Default::default());
            VALUE.try_with(|value| access(&mut value.borrow_mut())).ok()
        }
    };
}
pub(crate) use per_thread;

/// Catches a panic in users' code.
#[inline(always)]
pub fn catch_panic<R>(user_code: impl FnOnce() -> R) -> thread::Result<R> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(user_code))
}

/// Marks a call.
#[inline(always)]
pub fn traced<R: Observable>(_name: &'static str, call: impl FnOnce() -> R) -> R {
    call()
}

/// Marks a loop, whose rounds pass on nothing but `state`.
#[inline(always)]
pub fn repeat<S: Observable, R: Observable>(
    _name: &'static str,
    mut state: S,
    round: impl Fn(S) -> ControlFlow<R, S>,
) -> R {
    loop {
        match round(state) {
            ControlFlow::Continue(next) => state = next,
            ControlFlow::Break(result) => return result,
        }
    }
}
