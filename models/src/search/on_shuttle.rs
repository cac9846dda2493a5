//! Lets shuttle pick schedules at random, from a seed.

use std::cell::Cell;
use std::time::Duration;

use shuttle::scheduler::{PctScheduler, RandomScheduler};
use shuttle::thread;
pub(super) use shuttle::thread::Thread;
use shuttle::{Config, FailurePersistence, MaxSteps, Runner};
use surepool::JoinHandle;

use super::Strategy;

pub(super) const MAX_THREADS: usize = 256;

thread_local! {
    /// shuttle can switch threads inside `spawn` and `unpark`, in the middle of a step. The others then stand back.
    static IS_MID_STEP: Cell<bool> = const { Cell::new(true) };
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| {
        text.trim()
            .parse()
            .unwrap_or_else(|_| panic!("{name} must be a whole number, not {text:?}"))
    })
}

/// The strategies that make up a model's check.
pub(super) fn strategies() -> Vec<Strategy> {
    let (seed, runs) = (setting("SUREPOOL_SEED", 1), setting("SUREPOOL_RUNS", 2_000) as usize);
    vec![Strategy::Random { seed, runs }, Strategy::Pct { seed, runs, depth: 4 }]
}

pub(super) fn run(strategy: Strategy, execute: impl Fn() + Send + Sync + 'static) {
    let mut config = Config::new();
    config.failure_persistence = FailurePersistence::None;
    config.max_steps = MaxSteps::None;
    config.stack_size = 0x4_0000;
    let execute = move || {
        IS_MID_STEP.set(true);
        execute();
    };
    match strategy {
        Strategy::Random { seed, runs } => Runner::new(RandomScheduler::new_from_seed(seed, runs), config).run(execute),
        Strategy::Pct { seed, runs, depth } => {
            Runner::new(PctScheduler::new_from_seed(seed, depth, runs), config).run(execute)
        }
        Strategy::Systematic => panic!("a systematic search needs --cfg loom"),
    };
}

pub(super) fn current_thread() -> Thread {
    thread::current()
}

pub(super) fn spawn(body: impl FnOnce() + Send + 'static) -> JoinHandle {
    thread::spawn(body)
}

pub(super) fn begin_exploring() {}

pub(super) fn prune() {}

pub(super) fn await_turn() {
    thread::sleep(Duration::ZERO);
    while IS_MID_STEP.get() {
        thread::yield_now();
    }
    IS_MID_STEP.set(true);
}

pub(super) fn park(is_unparked: &dyn Fn() -> bool) {
    IS_MID_STEP.set(false);
    while !is_unparked() {
        thread::park();
    }
}

pub(super) fn clear_the_turn(_: &dyn Fn() -> bool) {
    unreachable!("a random search hides no thread from the checker");
}

pub(super) fn gather(_: &dyn Fn() -> bool) {
    IS_MID_STEP.set(false);
}
