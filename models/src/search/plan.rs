//! What to search, and how.

/// How schedules are chosen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Strategy {
    /// All of them, on loom.
    Systematic,
    /// At random.
    Random { seed: u64, runs: usize },
    /// By random priorities with `depth - 1` changes, on shuttle.
    Pct { seed: u64, runs: usize, depth: usize },
}

/// The ways in which a search saves work. docs/models.md says why none loses a state.
#[derive(Clone, Copy, Debug)]
pub struct Reductions {
    /// A run that reaches a known state explores no further.
    pub cache_states: bool,
    /// A step is not tried again after steps that it commutes with. Not used under a preemption bound.
    pub sleep_sets: bool,
    /// A thread remembers only the result of a marked call or critical section.
    pub collapse_histories: bool,
    /// There is no switch between taking a lock, or starting, and the thread's next step.
    pub merge_steps: bool,
    /// There is no switch before reading a word if no execution changes one of its name.
    pub skip_constant_reads: bool,
}

impl Reductions {
    pub const ALL: Self = Self::all(true);
    pub const NONE: Self = Self::all(false);

    const fn all(on: bool) -> Self {
        Self {
            cache_states: on,
            sleep_sets: on,
            collapse_histories: on,
            merge_steps: on,
            skip_constant_reads: on,
        }
    }
}

/// What to search, and how.
#[derive(Clone, Debug)]
pub struct Plan {
    pub strategy: Strategy,
    /// The most switches away from a thread that could have gone on.
    pub preemption_bound: Option<u32>,
    /// How many timed waits may expire, each at any point.
    pub expiries: u32,
    pub reductions: Reductions,
    /// Whether to fill [`Report::shared_states`].
    pub records_shared_states: bool,
}

impl Plan {
    /// With no bound, no expiry and every reduction.
    pub fn new(strategy: Strategy) -> Self {
        Self {
            strategy,
            preemption_bound: None,
            expiries: 0,
            reductions: Reductions::ALL,
            records_shared_states: false,
        }
    }

    pub(super) fn is_systematic(&self) -> bool {
        self.strategy == Strategy::Systematic
    }

    pub(super) fn caches_states(&self) -> bool {
        self.is_systematic() && self.reductions.cache_states
    }

    /// Whether the search claims to reach all that any schedule does, though it does not run them all.
    pub(super) fn needs_cross_check(&self) -> bool {
        self.caches_states() && self.preemption_bound.is_none()
    }

    /// loom has no random scheduler, so there the machine draws each thread itself.
    pub(super) fn drawing_seed(&self) -> Option<u64> {
        match self.strategy {
            Strategy::Random { seed, .. } if cfg!(loom) => Some(seed),
            _ => None,
        }
    }

    pub(super) fn uses_sleep_sets(&self) -> bool {
        self.reductions.sleep_sets && self.preemption_bound.is_none()
    }

    pub(super) fn skips_constant_reads(&self) -> bool {
        self.is_systematic() && self.reductions.skip_constant_reads
    }
}
