//! The monitor: carries out the sync layer's operations, each at the moment when the checker picks its thread.

use std::cell::{Cell, RefCell, RefMut};
use std::panic::Location;

use surepool::internals::monitor::{self, Digest, Monitor, Name, Object, Site, Value};
use surepool::internals::{Instant, JoinHandle};

use super::hash::{digest, digest_dyn};
use super::run::{Failure, Knowledge, Plan, Verdict};
use super::schedule::{Execution, Phase, Position, Step};
use super::{Event, ThreadName, What, engine};

/// No scenario comes near this many steps unless a thread spins.
const STEP_LIMIT: u32 = 100_000;

type Watcher = Box<dyn FnMut(&Event<'_>)>;

pub(super) struct Machine {
    pub(super) plan: Plan,
    execution: RefCell<Execution>,
    pub(super) knowledge: RefCell<Knowledge>,
    pub(super) watchers: RefCell<Vec<Watcher>>,
    verdict: Verdict,
}

thread_local! {
    static CURRENT: Cell<Option<&'static Machine>> = const { Cell::new(None) };
}

impl Machine {
    /// Makes the machine of the calling thread, which is then good for one search.
    pub(super) fn install(plan: Plan, knowledge: Knowledge, verdict: Verdict) -> &'static Self {
        let machine = Box::leak(Box::new(Self {
            plan,
            execution: RefCell::new(Execution::new()),
            knowledge: RefCell::new(knowledge),
            watchers: RefCell::default(),
            verdict,
        }));
        CURRENT.set(Some(machine));
        monitor::install(machine);
        machine
    }

    pub(super) fn installed() -> Option<&'static Self> {
        CURRENT.get()
    }

    pub(super) fn current() -> &'static Self {
        Self::installed().expect("this can be called only inside a model")
    }

    pub(super) fn execution(&self) -> RefMut<'_, Execution> {
        self.execution.borrow_mut()
    }

    /// Runs the scenario once, as the checker's main thread.
    pub(super) fn execute(&self, scenario: &dyn Fn()) {
        self.knowledge.borrow_mut().executions += 1;
        *self.execution() = Execution::new();
        self.execution()
            .add_thread(ThreadName::Caller(0), engine::current_thread(), &self.plan);
        scenario();
        self.step(Step::Quiesce, Location::caller());
        if self.execution().threads[1..]
            .iter()
            .any(|thread| !matches!(thread.next, Step::Never))
        {
            self.fail("deadlock", "the scenario has ended, and a thread never will".to_owned());
        }
        self.watchers.take();
    }

    /// Ends the search.
    pub(super) fn fail(&self, guarantee: &'static str, message: String) -> ! {
        let (threads, schedule, preemptions) = self.execution.try_borrow().map_or_else(
            |_| Default::default(),
            |execution| {
                (
                    execution.describe_threads(),
                    execution.picks.clone(),
                    execution.preemptions,
                )
            },
        );
        let plan = self.plan.clone();
        self.verdict.abandon(Err(Box::new(Failure {
            guarantee,
            message,
            threads,
            schedule,
            preemptions,
            plan,
        })))
    }

    /// Returns when the running thread is to take `step`.
    pub(super) fn step(&self, step: Step, at: Site) {
        let mut execution = self.execution();
        let me = execution.running;
        let thread = execution.me();
        (thread.next, thread.site) = (step, Some(at));
        thread.history.add(u64::from(at.line()));
        // Taking a lock or starting commutes with whatever others do next, so it can be one step with what follows.
        // So does reading the counters for a rejection's message, which changes nothing and steers nothing.
        let merges = std::mem::take(&mut thread.may_merge) || thread.history.is_inside("statistics");
        let merges = merges && self.plan.reductions.merge_steps;
        execution.steps += 1;
        let is_spinning = execution.steps > STEP_LIMIT;
        let may_preempt =
            execution.phase == Phase::Exploring && self.plan.preemption_bound != Some(execution.preemptions);
        let goes_on = execution.can_proceed(me) && (merges || !may_preempt);
        drop(execution);

        if is_spinning {
            self.fail("livelock", format!("no end after {STEP_LIMIT} steps"));
        }
        if !goes_on {
            self.offer_choice();
            self.await_pick(me, false);
        }
        let mut execution = self.execution();
        execution.me().next = Step::Free;
        if let Step::AwaitZero(word) = step {
            execution.memory.read(word);
        }
    }

    /// Brings the threads that may be picked, and no others, to where the checker picks.
    fn offer_choice(&self) {
        let mut execution = self.execution();
        if !(0..execution.threads.len()).any(|thread| execution.can_move(thread)) {
            drop(execution);
            self.fail("deadlock", "no thread can move".to_owned());
        }
        execution.candidates = None;
        if execution.phase == Phase::Exploring && self.plan.is_systematic() {
            let candidates = execution.choose_candidates(&self.plan, &mut self.knowledge.borrow_mut());
            if candidates.is_empty() {
                execution.phase = Phase::Pruned;
                engine::prune();
            } else {
                execution.candidates = Some(candidates);
            }
        }
        let is_choice = execution.candidates.is_some();
        let is_unwanted = |thread| !execution.may_be_picked(thread);
        let must_clear = is_choice
            && (execution.is_another(Position::Ready, is_unwanted)
                || execution.is_another(Position::Arriving, is_unwanted));
        execution.is_clearing_the_turn = must_clear;
        drop(execution);

        let is_anyone = |position| self.execution().is_another(position, |_| true);
        if must_clear {
            engine::clear_the_turn(&|| is_anyone(Position::Ready) || is_anyone(Position::Arriving));
            self.execution().is_clearing_the_turn = false;
        }
        let threads = self.execution().threads.len();
        for index in 0..threads {
            let mut execution = self.execution();
            if execution.threads[index].position == Position::Parked && execution.may_be_picked(index) {
                execution.threads[index].position = Position::Arriving;
                let thread = execution.threads[index].handle.clone();
                drop(execution);
                thread.unpark();
            }
        }
        engine::gather(&|| is_choice && is_anyone(Position::Arriving));
    }

    fn await_pick(&self, me: usize, is_new: bool) {
        let mut must_park = !is_new && !self.execution().may_be_picked(me);
        loop {
            if must_park {
                self.execution().threads[me].position = Position::Parked;
                engine::park(&|| self.execution().threads[me].position != Position::Parked);
            }
            self.execution().threads[me].position = Position::Ready;
            engine::await_turn();
            let mut execution = self.execution();
            if !execution.is_clearing_the_turn && execution.may_be_picked(me) {
                return execution.record_pick(me, &self.plan, &mut self.knowledge.borrow_mut());
            }
            must_park = true;
        }
    }

    pub(super) fn spawn(&self, name: ThreadName, body: Box<dyn FnOnce() + Send>) -> JoinHandle {
        let index = self.execution().threads.len();
        if index == engine::MAX_THREADS {
            self.fail(
                Failure::TOO_MANY_THREADS,
                format!("the checker runs at most {index} threads"),
            );
        }
        let thread = engine::spawn(move || {
            let machine = Machine::current();
            machine.await_pick(index, true);
            machine.execution().me().may_merge = true;
            body();
            machine.emit(What::Exit);
            machine.execution().me().next = Step::Never;
            machine.offer_choice();
        });
        self.execution().add_thread(name, thread.thread().clone(), &self.plan);
        self.emit(What::Spawn(name));
        thread
    }

    fn write_word(&self, word: Object, value: u64) {
        let is_explored = matches!(self.execution().phase, Phase::Exploring | Phase::Pruned);
        let is_change = self.execution().memory.get(word).value != value;
        if is_explored && is_change && self.is_taken_as_constant(word) {
            // Reads of it have had no scheduling point so far, so the search has to be made again.
            self.knowledge.borrow_mut().new_variables.insert(word.identity);
        }
        self.execution().memory.write(word, value);
    }

    fn is_taken_as_constant(&self, word: Object) -> bool {
        self.plan.skips_constant_reads() && !self.knowledge.borrow().variables.contains(&word.identity)
    }

    fn emit(&self, what: What<'_>) {
        let mut execution = self.execution();
        let me = execution.me();
        let event = Event {
            thread: me.name,
            function: me.history.function(),
            site: me.site,
            what,
        };
        drop(execution);
        self.watchers
            .borrow_mut()
            .iter_mut()
            .for_each(|watcher| watcher(&event));
    }

    fn name_of(&self, object: Object) -> Name {
        self.execution().memory.get(object).name
    }

    /// Merged steps would hide a deadlock between two locks, so their order is checked instead.
    fn check_lock_order(&self, lock: Name) {
        let held = self.execution().me().locks.last().copied();
        if let Some(outer) = held.map(|outer| self.name_of(outer)) {
            if !self.knowledge.borrow_mut().add_lock_order(outer, lock) {
                self.fail("deadlock", format!("{outer:?} and {lock:?} are locked in both orders"));
            }
        }
    }
}

impl Monitor for Machine {
    fn fresh_identity(&self) -> u64 {
        self.execution().fresh_identity()
    }

    fn create(&self, name: Name, value: u64) -> Object {
        let mut execution = self.execution();
        let identity = match name {
            Name::Signal { worker: Some(_) } => digest(&name),
            Name::Signal { worker: None } => digest(&(name, execution.me().name)),
            Name::Other(_) => digest(&(name, execution.fresh_identity())),
        };
        execution.memory.create(name, identity, value)
    }

    fn create_lock(&self, name: &'static str, data: &dyn Digest) -> Object {
        self.create(Name::Other(name), digest_dyn(data))
    }

    fn destroy(&self, object: Object) {
        self.execution().memory.destroy(object);
    }

    fn read(&self, word: Object, at: Site) -> u64 {
        if self.is_taken_as_constant(word) {
            self.execution().me().site = Some(at);
        } else {
            self.step(Step::Free, at);
        }
        let value = self.execution().memory.read(word);
        self.emit(What::Read {
            word: self.name_of(word),
            value,
        });
        value
    }

    fn update(&self, word: Object, change: &dyn Fn(u64) -> Option<u64>, at: Site) -> Result<u64, u64> {
        self.step(Step::Free, at);
        let before = self.execution().memory.read(word);
        let after = change(before);
        if let Some(after) = after {
            self.write_word(word, after);
        }
        self.emit(What::Update {
            word: self.name_of(word),
            before,
            after,
        });
        after.map(|_| before).ok_or(before)
    }

    fn take(&self, signal: Object, bits: u64, deadline: Instant, at: Site) -> u64 {
        self.step(Step::Take { signal, bits, deadline }, at);
        let mut execution = self.execution();
        let clock = execution.clock;
        let (value, now) = (execution.memory.read(signal), Instant(execution.memory.read(clock)));
        drop(execution);
        if value & bits != 0 {
            self.write_word(signal, value & !bits);
        } else if deadline > now {
            self.execution().expiries_left -= 1;
            self.write_word(clock, deadline.0);
        }
        self.emit(What::Woke {
            word: self.name_of(signal),
            bits: value & bits,
        });
        value & bits
    }

    fn now(&self, at: Site) -> Instant {
        let clock = self.execution().clock;
        Instant(self.read(clock, at))
    }

    fn lock(&self, lock: Object, at: Site) {
        let name = self.name_of(lock);
        self.check_lock_order(name);
        self.step(Step::Lock(lock), at);
        let mut execution = self.execution();
        let (data, me) = (execution.memory.read(lock), execution.running);
        execution.memory.set_holder(lock, Some(me));
        let thread = execution.me();
        thread.history.enter(None);
        thread.history.add(data);
        thread.locks.push(lock);
        thread.may_merge = true;
        drop(execution);
        self.emit(What::Lock { lock: name });
    }

    fn unlock(&self, lock: Object, data: &dyn Digest, result: Option<&dyn Value>) {
        let mut execution = self.execution();
        execution.memory.write(lock, digest_dyn(data));
        execution.memory.set_holder(lock, None);
        let thread = execution.me();
        thread.history.leave(result.map(|result| digest_dyn(result)));
        thread.locks.pop();
        thread.may_merge = false;
        drop(execution);
        self.emit(What::Unlock {
            lock: self.name_of(lock),
            result,
        });
    }

    fn spawn_worker(&self, number: u64, body: Box<dyn FnOnce() + Send>) -> JoinHandle {
        self.spawn(ThreadName::Worker(number), body)
    }

    fn join(&self, thread: JoinHandle, at: Site) {
        let is_target = |other: &super::schedule::Thread| other.handle.id() == thread.thread().id();
        let index = self
            .execution()
            .threads
            .iter()
            .position(is_target)
            .expect("a model's threads are all known");
        self.step(Step::Join(index), at);
        let name = self.execution().threads[index].name;
        self.emit(What::Join(name));
    }

    fn observe(&self, value: &dyn Value) {
        self.execution().me().history.add(digest_dyn(value));
    }

    fn enter(&self, name: &'static str) {
        self.execution().me().history.enter(Some(name));
        self.emit(What::Enter);
    }

    fn begin_round(&self, state: &dyn Value) {
        self.execution().me().history.begin_round(digest_dyn(state));
        self.emit(What::Round { state });
    }

    fn leave(&self, result: Option<&dyn Value>) {
        self.emit(What::Leave { result });
        self.execution()
            .me()
            .history
            .leave(result.map(|result| digest_dyn(result)));
    }
}
