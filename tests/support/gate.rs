//! Holds threads at a known point.

use std::sync::{Arc, Condvar, Mutex};

use super::{eventually, watch};

/// Threads wait here, deaf to interrupts, until it is opened or dropped.
pub struct Gate(Arc<(Mutex<State>, Condvar)>);

#[derive(Default)]
struct State {
    arrivals: usize,
    is_open: bool,
}

impl Gate {
    pub fn closed() -> Self {
        watch();
        Self(Arc::default())
    }

    /// A closure that waits at the gate.
    pub fn task(&self) -> impl Fn() + Clone + Send + Sync + use<> {
        let shared = self.0.clone();
        move || {
            let mut state = shared.0.lock().unwrap();
            state.arrivals += 1;
            drop(shared.1.wait_while(state, |state| !state.is_open));
        }
    }

    /// A closure that waits at the gate and then calls `next`.
    pub fn then<T, F: FnOnce() -> T>(&self, next: F) -> impl FnOnce() -> T + use<T, F> {
        let wait = self.task();
        move || {
            wait();
            next()
        }
    }

    pub fn arrivals(&self) -> usize {
        self.0.0.lock().unwrap().arrivals
    }

    #[track_caller]
    pub fn await_arrivals(&self, count: usize) {
        eventually(|| self.arrivals() >= count);
    }

    pub fn open(&self) {
        self.0.0.lock().unwrap().is_open = true;
        self.0.1.notify_all();
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.open();
    }
}
