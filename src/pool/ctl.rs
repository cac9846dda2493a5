//! The control word: run state and worker count, changed together in one atomic step.
//!
//! ```text
//! bits 58..61  run state
//! bits 29..58  how many of the counted workers have no thread yet (D6; not in the JDK)
//! bits  0..29  worker count: slots reserved and not yet given back
//! ```

use std::fmt;

use crate::sync::{Observable, Word};

const COUNT_BITS: u32 = 29;
/// The most workers a pool can have.
pub const MAX_WORKERS: usize = (1 << COUNT_BITS) - 1;
const ONE_WORKER: u64 = 1;
const ONE_STARTING: u64 = 1 << COUNT_BITS;
const STATE_SHIFT: u32 = 2 * COUNT_BITS;

static_assertions::const_assert!(STATE_SHIFT + 3 <= u64::BITS);
static_assertions::const_assert!((RunState::Terminated as u64) < 1 << 3);
static_assertions::const_assert_eq!(MAX_WORKERS as u64 * ONE_WORKER + 1, ONE_STARTING);

/// Where a pool is in its life. It only moves down this list (G4), and may skip `ShutDown` or `Stop`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RunState {
    /// Accepts tasks and runs them.
    Running,
    /// After `shutdown`: accepts nothing, and runs what is queued.
    ShutDown,
    /// After `shutdown_now`: accepts nothing, takes nothing from the queue, and interrupts running tasks.
    Stop,
    /// No worker is left, and the termination hook is running.
    Tidying,
    /// The termination hook has returned.
    Terminated,
}

/// One reading of the control word.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Snapshot(pub u64);

impl Snapshot {
    /// The run state.
    #[inline]
    pub fn state(self) -> RunState {
        match self.0 >> STATE_SHIFT {
            0 => RunState::Running,
            1 => RunState::ShutDown,
            2 => RunState::Stop,
            3 => RunState::Tidying,
            _ => RunState::Terminated,
        }
    }

    /// Whether tasks are accepted.
    #[inline]
    pub fn is_running(self) -> bool {
        self.state() == RunState::Running
    }

    /// Slots held, whether or not their threads exist yet.
    #[inline]
    pub fn workers(self) -> usize {
        self.0 as usize & MAX_WORKERS
    }

    /// Slots whose thread may yet fail to start.
    #[inline]
    pub fn starting(self) -> usize {
        (self.0 >> COUNT_BITS) as usize & MAX_WORKERS
    }

    /// Whether some worker is sure to look at the queue again.
    #[inline]
    pub fn has_started_worker(self) -> bool {
        self.workers() > self.starting()
    }

    fn with_state(self, state: RunState) -> Self {
        Self(self.0 & ((1 << STATE_SHIFT) - 1) | (state as u64) << STATE_SHIFT)
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let state = format!("{:?}", self.state()).to_uppercase();
        let plural = if self.workers() == 1 { "" } else { "s" };
        write!(f, "{state}, {} worker{plural}", self.workers())?;
        match self.starting() {
            0 => Ok(()),
            starting => write!(f, " ({starting} starting)"),
        }
    }
}

/// The control word, with a method for each of its transitions.
pub(crate) struct Ctl(Word);

impl Ctl {
    pub(super) fn new() -> Self {
        Self(Word::new("ctl", 0))
    }

    #[inline]
    #[track_caller]
    pub(crate) fn get(&self) -> Snapshot {
        self.read(|ctl| ctl)
    }

    #[inline]
    #[track_caller]
    pub(crate) fn read<R: Observable>(&self, view: impl FnOnce(Snapshot) -> R) -> R {
        self.0.read(|word| view(Snapshot(word)))
    }

    #[inline]
    #[track_caller]
    pub(crate) fn is_at_least(&self, state: RunState) -> bool {
        self.read(|ctl| ctl.state() >= state)
    }

    /// Reserves a slot, if the word is still as `seen`.
    #[track_caller]
    pub(super) fn compare_and_increment_worker_count(&self, seen: Snapshot) -> bool {
        self.0.compare_and_set(seen.0, seen.0 + ONE_WORKER + ONE_STARTING)
    }

    /// A reserved slot is now sure to have a thread.
    #[track_caller]
    pub(super) fn confirm_start(&self) {
        self.0.update(|word| Some(word - ONE_STARTING));
    }

    /// Gives back a reserved slot that got no thread.
    #[track_caller]
    pub(super) fn cancel_reservation(&self) {
        self.0.update(|word| Some(word - ONE_WORKER - ONE_STARTING));
    }

    /// Gives back a started worker's slot, if the word is still as `seen`.
    #[track_caller]
    pub(super) fn compare_and_decrement_worker_count(&self, seen: Snapshot) -> bool {
        self.0.compare_and_set(seen.0, seen.0 - ONE_WORKER)
    }

    /// Gives back a started worker's slot.
    #[track_caller]
    pub(super) fn decrement_worker_count(&self) {
        self.0.update(|word| Some(word - ONE_WORKER));
    }

    /// Moves to `target`, unless the pool is there already or further.
    #[track_caller]
    pub(super) fn advance_run_state(&self, target: RunState) {
        self.0
            .update(|word| (Snapshot(word).state() < target).then(|| Snapshot(word).with_state(target).0));
    }

    /// Moves to TIDYING, if the word is still as `seen`. The one thread that succeeds runs the termination hook.
    #[track_caller]
    pub(super) fn compare_and_begin_tidying(&self, seen: Snapshot) -> bool {
        self.0.compare_and_set(seen.0, seen.with_state(RunState::Tidying).0)
    }
}
