//! What the workloads have in common.

use std::hint::spin_loop;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;

/// Takes one sample, in nanoseconds per task.
pub type Sampler = Box<dyn FnMut() -> f64>;

/// Lets the thread that made it wait for a number of tasks. A tiny task is one call of [`Countdown::tick`].
pub struct Countdown {
    remaining: CachePadded<AtomicU64>,
    waiter: Thread,
}

impl Countdown {
    /// Leaked, so that tasks need no reference count.
    pub fn leak() -> &'static Self {
        Box::leak(Box::new(Self {
            remaining: CachePadded::default(),
            waiter: thread::current(),
        }))
    }

    pub fn tick(&self) {
        if self.remaining.fetch_sub(1, Ordering::AcqRel) == 1 {
            self.waiter.unpark();
        }
    }

    /// Runs `submit`, and waits for `tasks` ticks.
    pub fn await_after(&self, tasks: u64, submit: impl FnOnce()) {
        self.remaining.store(tasks, Ordering::Release);
        submit();
        while self.remaining.load(Ordering::Acquire) > 0 {
            thread::park();
        }
    }
}

pub fn nanos_per(tasks: u64, work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_nanos() as f64 / tasks as f64
}

pub fn with_every_core_hogged(measure: impl FnOnce() -> f64) -> f64 {
    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while !is_over.load(Ordering::Relaxed) {
                    spin_loop();
                }
            });
        }
        thread::sleep(Duration::from_millis(2));
        let sample = measure();
        is_over.store(true, Ordering::Relaxed);
        sample
    })
}
