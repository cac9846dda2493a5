//! A log that writes its lines in the background, with at most one flush under way. One version has a race.

use std::sync::Arc;
#[cfg(not(any(loom, shuttle)))]
use std::sync::Mutex;

#[cfg(loom)]
use loom::sync::Mutex;
#[cfg(shuttle)]
use shuttle::sync::Mutex;
use surepool::PoolHandle;

#[derive(Default)]
pub struct State {
    pending: Vec<&'static str>,
    written: Vec<&'static str>,
    is_flushing: bool,
}

pub type Flush = fn(&Mutex<State>);

/// A line that arrives between the two locks starts no flush, and is not in this one.
pub fn racy_flush(state: &Mutex<State>) {
    let lines = std::mem::take(&mut state.lock().unwrap().pending);
    let mut state = state.lock().unwrap();
    state.written.extend(lines);
    state.is_flushing = false;
}

pub fn correct_flush(state: &Mutex<State>) {
    let state = &mut *state.lock().unwrap();
    state.written.append(&mut state.pending);
    state.is_flushing = false;
}

pub struct Log {
    pool: PoolHandle,
    state: Arc<Mutex<State>>,
    flush: Flush,
}

impl Log {
    pub fn new(pool: PoolHandle, flush: Flush) -> Self {
        let state = Arc::default();
        Self { pool, state, flush }
    }

    pub fn add(&self, line: &'static str) {
        let mut state = self.state.lock().unwrap();
        state.pending.push(line);
        let was_flushing = std::mem::replace(&mut state.is_flushing, true);
        drop(state);
        if !was_flushing {
            let (state, flush) = (self.state.clone(), self.flush);
            self.pool.execute(move || flush(&state)).expect("the pool is open");
        }
    }

    pub fn written(&self) -> Vec<&'static str> {
        self.state.lock().unwrap().written.clone()
    }
}
