//! One execution's threads: which can move, and whether this state has been seen.

use std::collections::hash_map::Entry;

use surepool::internals::Instant;
use surepool::internals::monitor::{Name, Object, Site};

use super::hash::{digest, mix};
use super::history::History;
use super::memory::Memory;
use super::run::{Knowledge, Plan};
use super::{ThreadName, engine};

/// The step that a thread is about to take.
#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    /// Any step that cannot block.
    Free,
    Lock(Object),
    Take { signal: Object, bits: u64, deadline: Instant },
    AwaitZero(Object),
    Join(usize),
    /// Possible once no other thread can move.
    Quiesce,
    /// The thread has ended.
    Never,
}

/// Where a thread is, as the checker sees it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Position {
    /// Running, or waiting to be picked.
    Ready,
    Parked,
    /// Unparked or spawned, and not yet waiting to be picked.
    Arriving,
}

pub(super) struct Thread {
    pub(super) name: ThreadName,
    pub(super) handle: engine::Thread,
    pub(super) history: History,
    pub(super) next: Step,
    pub(super) site: Option<Site>,
    pub(super) position: Position,
    /// It has done nothing that others can see since it started or took a lock.
    pub(super) may_merge: bool,
    pub(super) locks: Vec<Name>,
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
    pub(super) threads: Vec<Thread>,
    pub(super) running: usize,
    pub(super) phase: Phase,
    pub(super) ghost: u64,
    pub(super) expiries_left: u32,
    pub(super) preemptions: u32,
    pub(super) steps: u32,
    /// The thread that was picked at each scheduling point.
    pub(super) picks: Vec<ThreadName>,
    path: u64,
}

impl Execution {
    pub(super) fn new() -> Self {
        let mut memory = Memory::default();
        let clock = memory.create(Name::Other("clock"), 1, 0);
        Self {
            memory,
            clock,
            threads: Vec::new(),
            running: 0,
            phase: Phase::SetUp,
            ghost: 0,
            expiries_left: 0,
            preemptions: 0,
            steps: 0,
            picks: Vec::new(),
            path: 0,
        }
    }

    pub(super) fn add_thread(&mut self, name: ThreadName, handle: engine::Thread, plan: &Plan) {
        self.threads.push(Thread {
            name,
            handle,
            history: History::new(digest(&name), plan.reductions.collapse_histories),
            next: Step::Free,
            site: None,
            position: if self.threads.is_empty() { Position::Ready } else { Position::Arriving },
            may_merge: false,
            locks: Vec::new(),
            identities: 0,
        });
    }

    pub(super) fn me(&mut self) -> &mut Thread {
        &mut self.threads[self.running]
    }

    /// Depends only on the thread and how many it has made, so that it is the same under every schedule.
    pub(super) fn fresh_identity(&mut self) -> u64 {
        let me = self.me();
        me.identities += 1;
        let thread = match me.name {
            ThreadName::Caller(number) => 2 * number,
            ThreadName::Worker(number) => 2 * number + 1,
        };
        thread * 1_000_000 + me.identities
    }

    pub(super) fn now(&self) -> Instant {
        Instant(self.memory.get(self.clock).value)
    }

    /// Whether a thread can take its next step without a timed wait expiring.
    pub(super) fn can_proceed(&self, thread: usize) -> bool {
        match self.threads[thread].next {
            Step::Free => true,
            Step::Lock(lock) => self.memory.get(lock).holder.is_none(),
            Step::Take { signal, bits, deadline } => self.memory.get(signal).value & bits != 0 || deadline <= self.now(),
            Step::AwaitZero(word) => self.memory.get(word).value == 0,
            Step::Join(other) => matches!(self.threads[other].next, Step::Never),
            Step::Quiesce => (0..self.threads.len()).all(|other| other == thread || !self.can_move(other)),
            Step::Never => false,
        }
    }

    pub(super) fn can_move(&self, thread: usize) -> bool {
        let is_timed = matches!(self.threads[thread].next, Step::Take { deadline, .. } if deadline != Instant::NEVER);
        is_timed && self.expiries_left > 0 || self.can_proceed(thread)
    }

    pub(super) fn record_pick(&mut self, thread: usize) {
        if self.phase == Phase::Exploring {
            self.preemptions += u32::from(thread != self.running && self.can_proceed(self.running));
            self.path = mix(self.path, thread as u64);
            self.picks.push(self.threads[thread].name);
        }
        self.running = thread;
    }

    /// Whether another path has led to this state. An execution that replays the first path does not count.
    pub(super) fn is_known(&self, plan: &Plan, knowledge: &mut Knowledge) -> bool {
        let threads = self.threads.iter().map(|thread| match thread.next {
            Step::Never => digest(&thread.name),
            _ => thread.history.fingerprint(),
        });
        let shared = mix(mix(self.memory.fingerprint(), self.ghost), self.expiries_left.into());
        let mut state = threads.fold(shared, u64::wrapping_add);
        if plan.preemption_bound.is_some() {
            // What lies ahead then also depends on the preemptions left, and on who can go on without one.
            let favoured = self.can_proceed(self.running).then(|| self.threads[self.running].name);
            state = mix(state, digest(&(self.preemptions, favoured)));
        }
        match knowledge.states.entry(state) {
            Entry::Occupied(first_path) => *first_path.get() != self.path,
            Entry::Vacant(unseen) => {
                unseen.insert(self.path);
                false
            }
        }
    }

    /// Who is blocked where.
    pub(super) fn describe_threads(&self) -> Vec<String> {
        let describe = |thread: &Thread| {
            let doing = match thread.next {
                Step::Never => return format!("{} has ended", thread.name),
                Step::Free | Step::Quiesce => return format!("{} is running", thread.name),
                Step::Lock(lock) => format!("waits for {:?}", self.memory.get(lock).name),
                Step::Take { .. } => "is parked".to_owned(),
                Step::AwaitZero(_) => "waits at a gate".to_owned(),
                Step::Join(other) => format!("joins {}", self.threads[other].name),
            };
            let site = thread.site.map_or_else(String::new, |site| format!("{}:{}", site.file(), site.line()));
            format!("{} {doing} in {} ({site})", thread.name, thread.history.function())
        };
        self.threads.iter().map(describe).collect()
    }
}
