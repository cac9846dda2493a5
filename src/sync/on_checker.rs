//! The contract on loom or shuttle.
//!
//! By default each operation touches a real object of the checker, so the pool can sit inside anyone's model. While a
//! [`monitor`] is installed, operations go to it instead; that is how the project's own models cache states.
//!
//! A checker runs one thread at a time, so the std types in this file are plain storage and are never contended.

cfg_select! {
    all(loom, feature = "loom") => {
        #[path = "loom.rs"]
        pub(crate) mod checker;
    }
    _ => {
        #[path = "shuttle.rs"]
        pub(crate) mod checker;
    }
}
#[path = "monitor.rs"]
pub mod monitor;
#[path = "unmonitored.rs"]
mod unmonitored;

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::mem::ManuallyDrop;
use std::ops::{ControlFlow, Deref};
use std::panic::{Location, resume_unwind};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, PoisonError};
use std::time::Duration;
use std::{fmt, io};

// Only the std back end locks with it, and which that is depends on a feature, which a manifest cannot test.
use parking_lot as _;

use super::{Instant, Observable, Parking};
pub use checker::BACK_END;
use checker::thread;
use monitor::{Frame, Handle, Name, installed};
pub use unmonitored::catch_panic;
pub(crate) use unmonitored::unless_torn_down;
use unmonitored::{Held, clock};

/// What a thread factory returns.
pub type JoinHandle = thread::JoinHandle<()>;

/// Lets a monitor tell one value from another.
#[derive(Clone, Copy, Default)]
pub struct Identity {
    /// Names it in the reports of one execution.
    pub number: u64,
    /// Two values with one origin are alike, in whichever executions they were made.
    pub origin: u64,
}

impl Identity {
    /// For a value that this thread has just made.
    pub fn fresh() -> Self {
        installed().map_or_else(Self::default, |monitor| monitor.fresh_identity())
    }

    pub(super) fn of(name: impl Hash) -> Self {
        let origin = BuildHasherDefault::<DefaultHasher>::new().hash_one(name);
        Self { number: 0, origin }
    }
}

impl Hash for Identity {
    /// The number depends on the schedule, and is only ever printed.
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.origin.hash(hasher);
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, " #{}", self.number)
    }
}

/// An atomic `u64`.
pub struct Word(WordKind);

enum WordKind {
    Plain(AtomicU64, Box<checker::Access>),
    Monitored(Handle),
}

impl Word {
    /// The name is for reports.
    pub fn new(name: &'static str, value: u64) -> Self {
        Self::named(Name::Other(name), value)
    }

    fn named(name: Name, value: u64) -> Self {
        Self(match installed() {
            Some(monitor) => WordKind::Monitored(Handle(monitor.create(name, value))),
            None => {
                // Whoever builds a pool keeps the time from going back when the threads that have read it end.
                clock();
                WordKind::Plain(AtomicU64::new(value), Box::new(checker::Access::new()))
            }
        })
    }

    /// Loads the value and keeps the part that `view` returns.
    #[track_caller]
    pub fn read<R: Observable>(&self, view: impl FnOnce(u64) -> R) -> R {
        observed(view(match &self.0 {
            WordKind::Plain(value, access) => {
                unless_torn_down(|| access.read());
                value.load(SeqCst)
            }
            WordKind::Monitored(word) => word.monitor().read(word.0, Location::caller()),
        }))
    }

    /// In one step, stores what the pure function `change` makes of the value. False if it declined.
    #[track_caller]
    pub fn update(&self, change: impl Fn(u64) -> Option<u64>) -> bool {
        observed(self.try_update(&change).is_ok())
    }

    /// Adds one and returns the value before.
    #[track_caller]
    pub fn increment(&self) -> u64 {
        let (Ok(before) | Err(before)) = self.try_update(&|value| Some(value + 1));
        observed(before)
    }

    #[track_caller]
    fn try_update(&self, change: &dyn Fn(u64) -> Option<u64>) -> Result<u64, u64> {
        match &self.0 {
            WordKind::Plain(value, access) => {
                unless_torn_down(|| access.write());
                value.try_update(SeqCst, SeqCst, change)
            }
            WordKind::Monitored(word) => word.monitor().update(word.0, change, Location::caller()),
        }
    }
}

fn observed<R: Observable>(result: R) -> R {
    if let Some(monitor) = installed() {
        monitor.observe(&result);
    }
    result
}

/// A lock around `T`.
pub struct Mutex<T> {
    lock: Lock,
    data: std::sync::Mutex<T>,
}

enum Lock {
    Plain(checker::Mutex<()>),
    Monitored(Handle),
}

impl<T: Hash> Mutex<T> {
    /// The name is for reports.
    pub fn new(name: &'static str, data: T) -> Self {
        let lock = match installed() {
            Some(monitor) => Lock::Monitored(Handle(monitor.create_lock(name, &data))),
            None => Lock::Plain(checker::Mutex::new(())),
        };
        let data = std::sync::Mutex::new(data);
        Self { lock, data }
    }

    /// Runs `section` with the data locked.
    #[track_caller]
    pub fn lock<R: Observable>(&self, section: impl FnOnce(&mut T) -> R) -> R {
        let data = || self.data.lock().unwrap_or_else(PoisonError::into_inner);
        match &self.lock {
            Lock::Plain(lock) => {
                let _held = Held(unless_torn_down(|| lock.lock()));
                section(&mut data())
            }
            Lock::Monitored(lock) => lock.locked(data, section),
        }
    }

    /// The same as [`lock`](Self::lock), with no hints to watch it.
    #[track_caller]
    pub fn lock_often<R: Observable>(&self, section: impl FnOnce(&mut T) -> R) -> R {
        self.lock(section)
    }
}

/// A word on which one thread, its owner, can sleep.
pub struct Signal {
    word: Word,
    sleeper: std::sync::Mutex<Option<thread::Thread>>,
}

/// In a model without a monitor, a wait at least this long never expires. Any shorter one can, at any point.
const ENDLESS: Duration = Duration::from_hours(365 * 24);

impl Signal {
    /// A signal for the worker with this number, or else for the calling thread.
    pub fn new(worker: Option<u64>, value: u64) -> Self {
        Self {
            word: Word::named(Name::Signal { worker }, value),
            sleeper: std::sync::Mutex::new(None),
        }
    }

    /// Sets `bits` unless one of `unless` is set, and wakes the owner.
    #[track_caller]
    pub fn raise(&self, bits: u64, unless: u64) {
        self.raise_bits(bits, unless);
    }

    /// Sleeps until some of `bits` are set, then clears and returns those. Zero means that the deadline came first.
    #[track_caller]
    pub fn take(&self, bits: u64, deadline: Instant) -> u64 {
        if let WordKind::Monitored(word) = &self.word.0 {
            return observed(word.monitor().take(word.0, bits, deadline, Location::caller()));
        }
        self.take_bits(bits, deadline)
    }

    fn replace_sleeper(&self, sleeper: Option<thread::Thread>) -> Option<thread::Thread> {
        let mut slot = self.sleeper.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut slot, sleeper)
    }
}

impl Parking for Signal {
    #[track_caller]
    fn exchange(&self, change: impl Fn(u64) -> Option<u64>) -> Option<u64> {
        self.try_update(&change).ok()
    }

    /// Left to `park`: only a thread known to be parked may be unparked, since loom crashes if it is blocked elsewhere.
    fn publish_owner(&self) {}

    fn unpark_owner(&self) {
        if let Some(sleeper) = self.replace_sleeper(None) {
            unless_torn_down(|| sleeper.unpark());
        }
    }

    fn park(&self, _: u64, deadline: Instant) -> bool {
        if deadline.remaining() < ENDLESS {
            clock().set(deadline.max(now()));
            return false;
        }
        let sleep = || {
            self.replace_sleeper(Some(thread::current()));
            thread::park();
        };
        unless_torn_down(sleep).unwrap_or_else(|| resume_unwind(Box::new("the model has failed")));
        self.replace_sleeper(None);
        true
    }
}

impl Deref for Signal {
    type Target = Word;

    fn deref(&self) -> &Word {
        &self.word
    }
}

impl Hash for Signal {
    /// Says which signal it is. The monitor holds its value, and no thread is a `sleeper` under a monitor.
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        if let WordKind::Monitored(word) = &self.word.0 {
            word.0.identity.hash(hasher);
        }
    }
}

/// Starts a thread, for the worker with this number if it has one. The stack size is the checker's own.
pub fn spawn(
    worker: Option<u64>,
    name: String,
    _stack_size: Option<usize>,
    body: impl FnOnce() + Send + 'static,
) -> io::Result<JoinHandle> {
    start(worker, name, Identity::fresh(), body)
}

/// [`spawn`], for a `body` that does nothing but run that worker. It then makes no difference who started it.
pub(crate) fn spawn_worker(
    worker: Option<u64>,
    name: String,
    _stack_size: Option<usize>,
    body: impl FnOnce() + Send + 'static,
) -> io::Result<JoinHandle> {
    start(worker, name, Identity::of(worker), body)
}

fn start(
    worker: Option<u64>,
    name: String,
    identity: Identity,
    body: impl FnOnce() + Send + 'static,
) -> io::Result<JoinHandle> {
    match installed() {
        Some(monitor) => Ok(monitor.spawn_thread(worker, identity, Box::new(body))),
        None => {
            // After a failure the checker drops a thread that has not begun, and that must not call the pool.
            let body = ManuallyDrop::new(body);
            checker::thread_builder()
                .name(name)
                .spawn(|| ManuallyDrop::into_inner(body)())
        }
    }
}

/// Waits until the thread has exited.
#[track_caller]
pub fn join(thread: JoinHandle) -> std::thread::Result<()> {
    match installed() {
        Some(monitor) => {
            monitor.join(thread, Location::caller());
            Ok(())
        }
        None => unless_torn_down(|| thread.join()).unwrap_or(Ok(())),
    }
}

/// Whether this is the calling thread.
pub fn is_current(thread: &JoinHandle) -> bool {
    unless_torn_down(|| thread::current().id()) == Some(thread.thread().id())
}

/// Fixed, so that a model is the same on every machine.
pub fn parallelism() -> usize {
    2
}

/// Reads a clock that moves only when a timed wait expires.
#[track_caller]
pub fn now() -> Instant {
    match installed() {
        Some(monitor) => observed(monitor.now(Location::caller())),
        None => clock().get(),
    }
}

// No monitor is told of these. A tag is a pool's number, which differs from run to run, and both it and the signal follow
// from the calls that the thread is in.
checker::thread_local! {
    static SIGNAL: RefCell<Option<Arc<Signal>>> = RefCell::new(None);
    static TAGS: [Cell<u64>; 2] = Default::default();
}

/// Gives access to the calling thread's signal. `None` once the thread's locals are being destroyed.
pub fn with_signal_slot<R>(access: impl FnOnce(&mut Option<Arc<Signal>>) -> R) -> Option<R> {
    unless_torn_down(|| SIGNAL.try_with(|slot| access(&mut slot.borrow_mut())))?.ok()
}

/// Gives access to two numbers that belong to the calling thread and start as zero.
pub fn with_thread_tags<R>(access: impl Fn(&[Cell<u64>; 2]) -> R) -> R {
    let result = unless_torn_down(|| TAGS.try_with(&access).ok());
    result.flatten().unwrap_or_else(|| access(&Default::default()))
}

/// Defines a function that gives access to a value of the calling thread, which starts as its default. It returns `None`
/// once the thread's locals are being destroyed. The value counts as part of the thread's state.
macro_rules! per_thread {
    ($(#[$doc:meta])* fn $name:ident() -> $type:ty;) => {
        $(#[$doc])*
        #[allow(clippy::disallowed_types)]
        fn $name<R>(access: impl FnOnce(&mut $type) -> R) -> Option<R> {
            $crate::sync::checker::thread_local!(static VALUE: std::cell::RefCell<$type> = Default::default());
            let access = |value: &_| $crate::sync::access_local(stringify!($name), value, access);
            $crate::sync::unless_torn_down(|| VALUE.try_with(access))?.ok()
        }
    };
}
pub(crate) use per_thread;

pub(crate) fn access_local<T: Default + Hash, R>(
    name: &'static str,
    value: &RefCell<T>,
    access: impl FnOnce(&mut T) -> R,
) -> R {
    let result = access(&mut value.borrow_mut());
    if let Some(monitor) = installed() {
        monitor.remember(name, &*value.borrow(), &T::default());
    }
    result
}

/// Marks a call.
#[track_caller]
pub fn traced<R: Observable>(name: &'static str, call: impl FnOnce() -> R) -> R {
    let frame = Frame::enter(name);
    frame.leave(call())
}

/// Marks a loop, whose rounds pass on nothing but `state`.
#[track_caller]
pub fn repeat<S: Observable, R: Observable>(
    name: &'static str,
    mut state: S,
    round: impl Fn(S) -> ControlFlow<R, S>,
) -> R {
    let frame = Frame::enter(name);
    loop {
        frame.begin_round(&state);
        match round(state) {
            ControlFlow::Continue(next) => state = next,
            ControlFlow::Break(result) => return frame.leave(result),
        }
    }
}

/// Spinning only changes timing, and a checker tries every timing anyway.
pub mod hint {
    use super::{Instant, Mutex, Word};

    /// Does nothing.
    pub fn count_cores() {}

    /// Does nothing.
    pub fn expect_soon(_: &Word, _: Instant) {}

    /// Does nothing.
    pub fn let_work_gather<T>(_: &Mutex<T>) {}

    /// Only runs `wait`.
    pub fn await_traffic<T, R>(_: &Mutex<T>, wait: impl FnOnce() -> R) -> R {
        wait()
    }
}
