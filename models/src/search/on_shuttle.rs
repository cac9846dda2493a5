//! Lets shuttle pick schedules at random, from a seed.

use std::cell::Cell;
use std::num::NonZeroUsize;
use std::time::Duration;

use shuttle::scheduler::{PctScheduler, RandomScheduler, Schedule, Scheduler, Task, TaskId};
use shuttle::thread;
pub(super) use shuttle::thread::Thread;
use shuttle::{Config, FailurePersistence, MaxSteps, Runner};
use surepool::JoinHandle;

use super::Strategy;
use super::machine::Machine;
use super::schedule::Phase;
use super::settings::setting;

pub(super) const MAX_THREADS: usize = 256;
pub(super) const ONE_EXECUTION: Strategy = Strategy::Random { seed: 0, runs: 1 };

thread_local! {
    /// The running thread is between two steps, or has ended.
    static IS_TURN_OFFERED: Cell<bool> = const { Cell::new(false) };
}

/// The strategies that make up a model's check.
pub(super) fn strategies() -> Result<Vec<Strategy>, String> {
    check_seed_is_ours()?;
    let seed = setting("SUREPOOL_SEED")?.unwrap_or(1);
    let runs = setting("SUREPOOL_RUNS")?.map_or(2_000, NonZeroUsize::get);
    Ok(vec![
        Strategy::Random { seed, runs },
        Strategy::Pct { seed, runs, depth: 4 },
    ])
}

/// shuttle's schedulers prefer this variable to the seed they are given, so a report would name a seed that was not used.
fn check_seed_is_ours() -> Result<(), String> {
    match std::env::var_os("SHUTTLE_RANDOM_SEED") {
        None => Ok(()),
        Some(_) => Err("unset SHUTTLE_RANDOM_SEED, which would override this search's seed; \
                        models take SUREPOOL_SEED, and `cargo explore` takes --seed"
            .to_owned()),
    }
}

pub(super) fn run(strategy: Strategy, execute: impl Fn() + Send + Sync + 'static) {
    // A plan can be made without `strategies`.
    if let Err(message) = check_seed_is_ours() {
        Machine::current().fail("plan", message);
    }
    let mut config = Config::new();
    config.failure_persistence = FailurePersistence::None;
    config.max_steps = MaxSteps::None;
    config.stack_size = 0x4_0000;
    let scheduler: Box<dyn Scheduler + Send> = match strategy {
        Strategy::Random { seed, runs } => Box::new(RandomScheduler::new_from_seed(seed, runs)),
        Strategy::Pct { seed, runs, depth } => Box::new(PctScheduler::new_from_seed(seed, depth, runs)),
        Strategy::Systematic => Machine::current().fail("plan", "a systematic search needs --cfg loom".to_owned()),
    };
    let has_chosen = matches!(strategy, Strategy::Random { .. }).then_some(true);
    Runner::new(BetweenSteps { scheduler, has_chosen }, config).run(execute);
}

/// Asks `scheduler` only between steps, and only about threads that can move. To shuttle no thread is ever blocked, and
/// it offers switches of its own, as inside `spawn`.
struct BetweenSteps {
    scheduler: Box<dyn Scheduler + Send>,
    /// For PCT, whether there has been more than one thread to pick from. `None` before its first execution.
    has_chosen: Option<bool>,
}

impl Scheduler for BetweenSteps {
    fn new_execution(&mut self) -> Option<Schedule> {
        // A scenario that offers no choice has only one execution, and PCT refuses to go on with it.
        if self.has_chosen == Some(false) {
            return None;
        }
        self.has_chosen.get_or_insert(false);
        IS_TURN_OFFERED.set(false);
        self.scheduler.new_execution()
    }

    fn next_task(&mut self, live: &[&Task], current: Option<TaskId>, _is_yielding: bool) -> Option<TaskId> {
        let Some(current) = current else {
            return Some(live[0].id());
        };
        if !IS_TURN_OFFERED.get() {
            return Some(current);
        }
        let execution = Machine::current().execution();
        if execution.has_ended(current.into()) && live.iter().any(|task| task.id() == current) {
            return Some(current);
        }
        IS_TURN_OFFERED.set(false);
        let mut movable = live.to_vec();
        movable.retain(|task| execution.may_be_picked(task.id().into()));
        if movable.len() > 1 && execution.phase != Phase::Exploring {
            return Some(execution.default_thread().into());
        }
        self.has_chosen = self.has_chosen.max(Some(movable.len() > 1));
        self.scheduler.next_task(&movable, Some(current), false)
    }

    fn next_u64(&mut self) -> u64 {
        self.scheduler.next_u64()
    }
}

pub(super) fn current_thread() -> Thread {
    thread::current()
}

/// shuttle numbers its threads as the machine does.
pub(super) fn spawn(_index: usize, body: impl FnOnce() + Send + 'static) -> JoinHandle {
    thread::spawn(body)
}

pub(super) fn begin_exploring() {}

pub(super) fn prune() {}

pub(super) fn offer_turn(_: &Machine) {
    IS_TURN_OFFERED.set(true);
}

/// Returns when shuttle has picked this thread. A new one first runs when it is picked.
pub(super) fn await_turn(_: &Machine, _me: usize, is_new: bool) {
    if !is_new {
        // Unlike a yield, this does not cost the thread its priority under PCT.
        thread::sleep(Duration::ZERO);
    }
}
