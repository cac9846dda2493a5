//! Tasks and values that tell what became of them.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::task::{Wake, Waker};
use std::thread::{self, ThreadId};
use std::time::Duration;

use surepool::{Interrupted, interrupt};

/// What happened, in order. Clones share the entries.
#[derive(Clone)]
pub struct Log<T>(Arc<Mutex<Vec<T>>>);

impl<T: Clone + Send + 'static> Log<T> {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    pub fn push(&self, entry: T) {
        self.0.lock().unwrap().push(entry);
    }

    /// A closure that adds its argument.
    pub fn writer(&self) -> impl Fn(T) + Clone + Send + Sync + use<T> {
        let log = self.clone();
        move |entry| log.push(entry)
    }

    /// A closure that adds `entry`.
    pub fn task(&self, entry: T) -> impl Fn() + Clone + Send + Sync + use<T>
    where
        T: Sync,
    {
        let write = self.writer();
        move || write(entry.clone())
    }

    pub fn entries(&self) -> Vec<T> {
        self.0.lock().unwrap().clone()
    }

    pub fn count(&self) -> usize {
        self.0.lock().unwrap().len()
    }
}

/// Calls its closure when it is dropped.
pub struct OnDrop(Option<Box<dyn FnOnce() + Send + Sync>>);

pub fn on_drop(action: impl FnOnce() + Send + Sync + 'static) -> OnDrop {
    OnDrop(Some(Box::new(action)))
}

impl Drop for OnDrop {
    fn drop(&mut self) {
        self.0.take().unwrap()();
    }
}

/// A task that does nothing but own `value`.
pub fn holding(value: impl Send + 'static) -> impl FnOnce() + Send + 'static {
    move || drop(value)
}

pub fn waker(action: impl Fn() + Send + Sync + 'static) -> Waker {
    struct Action<F>(F);
    impl<F: Fn()> Wake for Action<F> {
        fn wake(self: Arc<Self>) {
            self.0();
        }
    }
    Arc::new(Action(action)).into()
}

pub fn nothing() {}

pub fn fail() {
    panic!("planned failure");
}

pub fn this_thread() -> ThreadId {
    thread::current().id()
}

pub fn thread_name() -> String {
    thread::current().name().unwrap().to_owned()
}

pub fn sleep_for_ever() -> Result<(), Interrupted> {
    interrupt::sleep(Duration::MAX)
}

#[track_caller]
pub fn assert_panics<T: Debug>(call: impl FnOnce() -> T) {
    catch_unwind(AssertUnwindSafe(call)).expect_err("the call was to panic");
}

#[track_caller]
pub fn assert_mentions(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "{text:?} does not mention {part:?}");
    }
}
