//! One execution's threads: which can move, and whether this state has been seen.

use surepool::internals::monitor::{Name, Object, Site};
use surepool::internals::{Identity, Instant};

use super::cross_check::Departure;
use super::hash::{digest, mix};
use super::history::History;
use super::memory::Memory;
use super::replay::Turn;
use super::run::Knowledge;
use super::trail::Threads;
use super::{Plan, ThreadName, engine};

/// The step that a thread is about to take.
#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    /// Any step that cannot block.
    Free,
    Lock(Object),
    Take {
        signal: Object,
        bits: u64,
        deadline: Instant,
    },
    AwaitZero(Object),
    Join(usize),
    /// Possible once no other thread can move.
    Quiesce,
    /// The thread has ended.
    Never,
}

/// Which threads the checker may pick.
#[derive(Clone, Copy)]
pub(super) enum Choice {
    /// Any that can move.
    Any,
    /// A systematic search tries each of these.
    Among(Threads),
    /// A replay needs this one, or it was drawn at random.
    Only(usize),
}

pub(super) struct Thread {
    pub(super) name: ThreadName,
    pub(super) handle: engine::Thread,
    pub(super) history: History,
    pub(super) next: Step,
    pub(super) site: Option<Site>,
    /// It has done nothing that others can see since it started or took a lock.
    pub(super) may_merge: bool,
    /// Its latest operation was to read this word, with no scheduling point before.
    pub(super) constant_read: Option<Object>,
    pub(super) locks: Vec<Object>,
    identities: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    SetUp,
    Exploring,
    /// The rest of this execution is known from another, and only has to be run to its end.
    Pruned,
    TearDown,
}

pub(super) struct Execution {
    pub(super) memory: Memory,
    pub(super) clock: Object,
    /// Stands for the scenario's own records in footprints.
    pub(super) records: Object,
    pub(super) threads: Vec<Thread>,
    pub(super) running: usize,
    pub(super) phase: Phase,
    pub(super) ghost: u64,
    pub(super) expiries_left: u32,
    pub(super) preemptions: u32,
    pub(super) steps: u32,
    pub(super) choice: Choice,
    /// How many scheduling points a systematic search has passed.
    depth: usize,
    pub(super) turns: Vec<Turn>,
    /// Where the step in progress began, if that was while exploring.
    pub(super) departure: Option<Departure>,
    /// The tear-down has switched threads. It does so in no set order, so the rest does not follow from the state.
    pub(super) is_adrift: bool,
}

impl Execution {
    pub(super) fn new() -> Self {
        let mut memory = Memory::default();
        let clock = memory.create(Name::Other("clock"), 1, 0);
        let records = memory.create(Name::Other("records"), 2, 0);
        Self {
            memory,
            clock,
            records,
            threads: Vec::new(),
            running: 0,
            phase: Phase::SetUp,
            ghost: 0,
            expiries_left: 0,
            preemptions: 0,
            steps: 0,
            choice: Choice::Any,
            depth: 0,
            turns: Vec::new(),
            departure: None,
            is_adrift: false,
        }
    }

    pub(super) fn add_thread(&mut self, name: ThreadName, body: Identity, handle: engine::Thread, plan: &Plan) {
        self.threads.push(Thread {
            name,
            handle,
            history: History::new(digest(&(name, body)), plan.reductions.collapse_histories),
            next: Step::Free,
            site: None,
            may_merge: false,
            constant_read: None,
            locks: Vec::new(),
            identities: 0,
        });
    }

    pub(super) fn next_caller(&mut self) -> ThreadName {
        // The order of two such steps decides which thread gets which name.
        self.memory.footprint.change(self.records);
        let is_caller = |thread: &&Thread| matches!(thread.name, ThreadName::Caller(_));
        ThreadName::Caller(self.threads.iter().filter(is_caller).count() as u64)
    }

    pub(super) fn me(&mut self) -> &mut Thread {
        &mut self.threads[self.running]
    }

    pub(super) fn fresh_identity(&mut self) -> Identity {
        let me = self.me();
        me.identities += 1;
        let thread = match me.name {
            ThreadName::Caller(number) => 2 * number,
            ThreadName::Worker(number) => 2 * number + 1,
        };
        Identity {
            number: thread * 1_000_000 + me.identities,
            origin: me.history.next_origin(),
        }
    }

    pub(super) fn has_ended(&self, thread: usize) -> bool {
        matches!(self.threads[thread].next, Step::Never)
    }

    pub(super) fn now(&self) -> Instant {
        Instant(self.memory.get(self.clock).value)
    }

    /// Whether a thread can take its next step without a timed wait expiring.
    pub(super) fn can_proceed(&self, thread: usize) -> bool {
        match self.threads[thread].next {
            Step::Free => true,
            Step::Lock(lock) => self.memory.get(lock).holder.is_none(),
            Step::Take { signal, bits, deadline } => {
                self.memory.get(signal).value & bits != 0 || deadline <= self.now()
            }
            Step::AwaitZero(word) => self.memory.get(word).value == 0,
            Step::Join(other) => self.has_ended(other),
            Step::Quiesce => (0..self.threads.len()).all(|other| other == thread || !self.can_move(other)),
            Step::Never => false,
        }
    }

    pub(super) fn can_move(&self, thread: usize) -> bool {
        let is_timed = matches!(self.threads[thread].next, Step::Take { deadline, .. } if deadline != Instant::NEVER);
        is_timed && self.expiries_left > 0 || self.can_proceed(thread)
    }

    pub(super) fn may_be_picked(&self, thread: usize) -> bool {
        match self.choice {
            Choice::Any => self.can_move(thread),
            Choice::Among(candidates) => candidates.contains(self.threads[thread].name),
            Choice::Only(only) => thread == only,
        }
    }

    /// The thread to run when there is nothing to explore. It costs no preemption.
    pub(super) fn default_thread(&self) -> usize {
        let mut in_order = [self.running].into_iter().chain(0..self.threads.len());
        let undisturbed = in_order.clone().find(|thread| self.can_proceed(*thread));
        undisturbed
            .or_else(|| in_order.find(|thread| self.can_move(*thread)))
            .expect("some thread can move")
    }

    /// A thread that can move. How often that is another than the running one depends on the `run`.
    pub(super) fn random_thread(&self, run: u64) -> usize {
        let (draw, steps_per_turn) = (mix(run, self.steps.into()), 1 << (run % 5));
        if draw % steps_per_turn != 0 && self.can_proceed(self.running) {
            return self.running;
        }
        let movable = Vec::from_iter((0..self.threads.len()).filter(|thread| self.can_move(*thread)));
        movable[(draw >> 32) as usize % movable.len()]
    }

    /// Whether only the main thread can move, since it waits for just that.
    pub(super) fn is_at_rest(&self) -> bool {
        matches!(self.threads[0].next, Step::Quiesce) && self.can_proceed(0)
    }

    /// Adds to the schedule. Steps that a reduction merges or skips count too, so a replay needs no reduction.
    pub(super) fn count_step(&mut self) {
        let thread = self.me().name;
        match self.turns.last_mut() {
            Some(turn) if turn.thread == thread => turn.steps += 1,
            _ => self.turns.push(Turn { thread, steps: 1 }),
        }
    }

    /// Decides which threads the checker may pick now. None, if nothing new can come of this execution.
    pub(super) fn choose_candidates(&mut self, plan: &Plan, knowledge: &mut Knowledge) -> Threads {
        // A lock that is held from one step to another is changed by both.
        self.touch_held_locks();
        let last_step = std::mem::take(&mut self.memory.footprint);
        if let Some(candidates) = knowledge.trail.replayed(self.depth) {
            return candidates;
        }
        if !knowledge.new_variables.is_empty() {
            // This pass has to be made again, so it may as well end soon.
            return Threads::default();
        }
        if plan.records_shared_states && self.threads.iter().all(|thread| thread.locks.is_empty()) {
            knowledge.shared_states.insert(self.memory.changes());
            if self.is_at_rest() {
                knowledge.shared_states.insert(mix(self.memory.changes(), self.ghost));
            }
        }
        let movable = (0..self.threads.len()).filter(|thread| self.can_move(*thread));
        knowledge.trail.extend(
            movable.map(|thread| self.threads[thread].name).collect(),
            plan.uses_sleep_sets().then_some(last_step),
            plan.reductions.cache_states.then(|| self.cache_key(plan)),
        )
    }

    fn touch_held_locks(&mut self) {
        self.threads[self.running]
            .locks
            .iter()
            .for_each(|lock| self.memory.footprint.change(*lock));
    }

    pub(super) fn record_pick(&mut self, thread: usize, knowledge: &mut Knowledge) {
        if let Choice::Among(_) = self.choice {
            knowledge.trail.pick(self.depth, self.threads[thread].name);
            self.depth += 1;
        }
        self.preemptions += u32::from(thread != self.running && self.can_proceed(self.running));
        self.is_adrift |= self.phase == Phase::TearDown && thread != self.running;
        self.running = thread;
        self.touch_held_locks();
    }

    pub(super) fn fingerprint(&self, plan: &Plan) -> u64 {
        let threads = self.threads.iter().map(|thread| match thread.next {
            Step::Never => digest(&thread.name),
            _ => thread.history.fingerprint(),
        });
        let shared = mix(mix(self.memory.fingerprint(), self.ghost), self.expiries_left.into());
        let mut state = threads.fold(shared, u64::wrapping_add);
        if plan.records_shared_states {
            // Those include the last values of dropped objects, which must then tell states apart too.
            state = mix(state, self.memory.changes());
        }
        state
    }

    fn cache_key(&self, plan: &Plan) -> u64 {
        let state = self.fingerprint(plan);
        if plan.preemption_bound.is_none() {
            return state;
        }
        // What lies ahead then also depends on the preemptions left, and on who can go on without one.
        let favoured = self.can_proceed(self.running).then(|| self.threads[self.running].name);
        mix(state, digest(&(self.preemptions, favoured)))
    }

    /// Why a thread is not running.
    pub(super) fn describe(&self, thread: usize) -> String {
        match self.threads[thread].next {
            Step::Never => "has ended".to_owned(),
            Step::Quiesce => "has made its calls".to_owned(),
            _ if self.can_proceed(thread) => "is preempted".to_owned(),
            Step::Lock(lock) => format!("blocks on {}", self.memory.get(lock).name),
            Step::Take { deadline, .. } if deadline != Instant::NEVER => "sleeps, with a time limit".to_owned(),
            Step::Free | Step::Take { .. } => "sleeps".to_owned(),
            Step::AwaitZero(_) => "waits at a gate".to_owned(),
            Step::Join(other) => format!("waits for {} to end", self.threads[other].name),
        }
    }

    /// Who is blocked where.
    pub(super) fn describe_threads(&self) -> Vec<String> {
        let describe = |(index, thread): (usize, &Thread)| {
            let doing = match (thread.next, thread.site) {
                (Step::Free, _) if index == self.running && self.phase == Phase::TearDown => {
                    "checks the final state".to_owned()
                }
                (Step::Free, _) if index == self.running => "is running".to_owned(),
                (Step::Never | Step::Quiesce, _) => self.describe(index),
                (_, None) => "has not started".to_owned(),
                (_, Some(site)) => {
                    let place = format!("{} {}:{}", thread.history.function(), site.file(), site.line());
                    format!("{} ({})", self.describe(index), place.trim_start())
                }
            };
            format!("{} {doing}", thread.name)
        };
        self.threads.iter().enumerate().map(describe).collect()
    }
}
