//! Knows exactly when every thread of a scenario is asleep with no wake-up on its way.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Condvar, Mutex};
use std::thread::{self, JoinHandle, ThreadId};
use std::time::Duration;

use surepool::internals::{self, Instant, Signal};

#[derive(Default)]
pub(super) struct Census {
    threads: Mutex<Threads>,
    all_asleep: Condvar,
}

#[derive(Default)]
struct Threads {
    alive: usize,
    /// A thread leaves this map before it takes a wake-up, so under the lock a wake-up that was sent is still to be seen.
    asleep: HashMap<ThreadId, Sleep>,
}

struct Sleep {
    signal: Arc<Signal>,
    bits: u64,
    deadline: Instant,
}

impl Threads {
    fn are_all_asleep(&self) -> bool {
        self.asleep.len() == self.alive && self.asleep.values().all(|sleep| sleep.signal.load() & sleep.bits == 0)
    }
}

thread_local! {
    static MINE: OnceCell<Arc<Census>> = const { OnceCell::new() };
}

/// Counts a thread as alive from before it starts.
struct Life(Arc<Census>);

impl Drop for Life {
    fn drop(&mut self) {
        self.0.edit(|threads| threads.alive -= 1);
    }
}

impl Census {
    pub(super) fn spawn(self: &Arc<Self>, body: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
        self.edit(|threads| threads.alive += 1);
        let life = Life(self.clone());
        thread::Builder::new().spawn(move || {
            MINE.with(|mine| mine.set(life.0.clone()).ok());
            internals::observe_sleeps(note_sleep);
            body();
            drop(life);
        })
    }

    pub(super) fn await_sleep_of_all(&self, patience: Duration) {
        let threads = self.threads.lock().unwrap();
        drop(
            self.all_asleep
                .wait_timeout_while(threads, patience, |threads| !threads.are_all_asleep()),
        );
    }

    /// If all are asleep, what `judge` makes of their deadlines. No thread moves meanwhile.
    pub(super) fn while_all_sleep(&self, judge: impl FnOnce(Vec<Instant>) -> bool) -> bool {
        let threads = self.threads.lock().unwrap();
        threads.are_all_asleep() && judge(threads.asleep.values().map(|sleep| sleep.deadline).collect())
    }

    fn edit(&self, edit: impl FnOnce(&mut Threads)) {
        let mut threads = self.threads.lock().unwrap();
        edit(&mut threads);
        if threads.are_all_asleep() {
            self.all_asleep.notify_all();
        }
    }
}

fn note_sleep(sleep: Option<(u64, Instant)>) {
    let me = thread::current().id();
    let signal = internals::with_signal_slot(|slot| slot.clone()).flatten();
    let census = MINE.with(|mine| mine.get().cloned()).expect("set before the observer");
    census.edit(|threads| {
        match sleep.zip(signal) {
            Some(((bits, deadline), signal)) => threads.asleep.insert(me, Sleep { signal, bits, deadline }),
            None => threads.asleep.remove(&me),
        };
    });
}
