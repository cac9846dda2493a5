//! Tells when a thread has gone to sleep inside the library.

use std::cell::OnceCell;
use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::thread::{self, JoinHandle};

use surepool::WorkerThread;
use surepool::internals::{Instant, observe_sleeps};

use super::eventually;

type Observer = Box<dyn Fn(Option<Instant>)>;

/// From now on, tells `observer` the deadline of each of this thread's sleeps, and `None` as it wakes.
pub fn on_sleep(observer: impl Fn(Option<Instant>) + 'static) {
    thread_local!(static OBSERVER: OnceCell<Observer> = const { OnceCell::new() });
    OBSERVER.with(|slot| assert!(slot.set(Box::new(observer)).is_ok(), "a thread has one observer"));
    observe_sleeps(|sleep| {
        _ = OBSERVER.try_with(|slot| slot.get().unwrap()(sleep.map(|(_, deadline)| deadline)));
    });
}

/// A thread factory whose threads report to `observer`, as in [`on_sleep`].
pub fn observed_threads(
    observer: impl Fn(Option<Instant>) + Clone + Send + Sync + 'static,
) -> impl Fn(WorkerThread) -> io::Result<JoinHandle<()>> + Send + Sync {
    move |worker| {
        let observer = observer.clone();
        thread::Builder::new().spawn(|| {
            on_sleep(observer);
            worker.run();
        })
    }
}

/// Watches the sleeps of one thread.
#[derive(Clone, Default)]
pub struct Sleep(Arc<AtomicBool>);

impl Sleep {
    /// Makes the calling thread the one that is watched.
    pub fn watch_this_thread(&self) {
        let has_begun = self.0.clone();
        on_sleep(move |_| has_begun.store(true, SeqCst));
    }

    #[track_caller]
    pub fn await_begun(&self) {
        eventually(|| self.0.load(SeqCst));
    }
}

/// Makes `call` on a new thread, and returns once it has gone to sleep.
#[track_caller]
pub fn asleep_in<T: Send + 'static>(call: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    let sleep = Sleep::default();
    let for_thread = sleep.clone();
    let thread = thread::spawn(move || {
        for_thread.watch_this_thread();
        call()
    });
    sleep.await_begun();
    thread
}
