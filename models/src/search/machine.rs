//! Runs one search's executions, a step at a time.

use std::cell::{Cell, RefCell, RefMut};
use std::panic::{AssertUnwindSafe, Location, catch_unwind};

use surepool::internals::monitor::{self, Object, Site};
use surepool::internals::{Identity, JoinHandle};

use super::hash::mix;
use super::replay::Replay;
use super::run::{Knowledge, Supervisor, sleep_for_ever};
use super::schedule::{Choice, Execution, Phase, Step};
use super::trail::Footprint;
use super::{Event, Failure, Plan, Remark, ThreadName, What, engine};

/// No scenario comes near this many steps unless a thread spins.
const STEP_LIMIT: u32 = 100_000;
/// A replay takes each step through loom, whose clocks have 16 bits.
const REPLAY_STEP_LIMIT: u32 = 30_000;

type Watcher = Box<dyn FnMut(&Event<'_>)>;

pub(super) struct Machine {
    pub(super) plan: Plan,
    execution: RefCell<Execution>,
    pub(super) knowledge: RefCell<Knowledge>,
    pub(super) watchers: RefCell<Vec<Watcher>>,
    pub(super) replay: Option<Replay>,
    supervisor: Supervisor,
    has_failed: Cell<bool>,
}

thread_local! {
    static CURRENT: Cell<Option<&'static Machine>> = const { Cell::new(None) };
}

impl Machine {
    /// Makes the machine of the calling thread, which is then good for one search.
    pub(super) fn install(
        plan: Plan,
        knowledge: Knowledge,
        replay: Option<Replay>,
        supervisor: Supervisor,
    ) -> &'static Self {
        let machine = Box::leak(Box::new(Self {
            plan,
            execution: RefCell::new(Execution::new()),
            knowledge: RefCell::new(knowledge),
            watchers: RefCell::default(),
            replay,
            supervisor,
            has_failed: Cell::new(false),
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
        if self.has_failed.get() {
            sleep_for_ever();
        }
        self.execution.borrow_mut()
    }

    /// Runs the scenario once, as the checker's main thread.
    pub(super) fn execute(&self, scenario: &dyn Fn()) {
        self.supervisor.begin_execution(&mut self.knowledge.borrow_mut());
        *self.execution() = Execution::new();
        let (main, handle) = (ThreadName::Caller(0), engine::current_thread());
        self.execution()
            .add_thread(main, Identity::default(), handle, &self.plan);
        self.run_thread(scenario);
        self.step(Step::Quiesce, Location::caller());
        if self.execution().threads[1..]
            .iter()
            .any(|thread| !matches!(thread.next, Step::Never))
        {
            self.fail("deadlock", "the scenario has ended, and a thread never will".to_owned());
        }
        self.watchers.take();
    }

    /// Keeps a panic from the checker. The hook has reported it already, unless it came from `resume_unwind`.
    fn run_thread(&self, body: impl FnOnce()) {
        if catch_unwind(AssertUnwindSafe(body)).is_err() {
            self.fail("assertion", "a panic ended one of the threads".to_owned());
        }
    }

    /// Ends the search.
    pub(super) fn fail(&self, guarantee: &'static str, message: String) -> ! {
        self.report(guarantee, message);
        sleep_for_ever()
    }

    /// Gives the search its verdict. It ends at the next use of the machine.
    pub(super) fn report(&self, guarantee: &'static str, message: String) {
        if self.has_failed.replace(true) {
            return;
        }
        let (threads, turns, preemptions) = self.execution.try_borrow().map_or_else(
            |_| Default::default(),
            |execution| {
                (
                    execution.describe_threads(),
                    execution.turns.clone(),
                    execution.preemptions,
                )
            },
        );
        let (plan, expiries) = (self.plan.clone(), self.plan.expiries);
        self.supervisor.report(Failure {
            guarantee,
            message,
            threads,
            schedule: super::Schedule { expiries, turns },
            preemptions,
            plan,
        });
    }

    /// Ends the running thread's step, and notes its next. There is no site at the thread's end.
    pub(super) fn arrive(&self, next: Step, at: Option<Site>) {
        let mut execution = self.execution();
        let thread = execution.me();
        let began_at = thread.site;
        (thread.next, thread.site, thread.constant_read) = (next, at.or(began_at), None);
        thread.history.add(at.map_or(0, |at| at.line().into()));
        drop(execution);
        self.cross_check_step(began_at);
    }

    /// Returns when the running thread is to take `step`.
    pub(super) fn step(&self, step: Step, at: Site) {
        self.arrive(step, Some(at));
        let mut execution = self.execution();
        let me = execution.running;
        let thread = execution.me();
        // Taking a lock or starting commutes with whatever others do next, so it can be one step with what follows.
        // So does reading the counters for a rejection's message, which changes nothing and steers nothing.
        let merges = std::mem::take(&mut thread.may_merge) || thread.history.is_inside("statistics");
        let merges = merges && self.plan.reductions.merge_steps;
        if merges && !execution.can_proceed(me) {
            // The step ends here only because the thread is held up, so it does not commute with whatever frees it.
            execution.memory.footprint = Footprint::EVERYTHING;
        }
        execution.steps += 1;
        let limit = if self.replay.is_some() {
            REPLAY_STEP_LIMIT
        } else {
            STEP_LIMIT
        };
        let is_spinning = execution.steps > limit;
        let may_preempt =
            execution.phase == Phase::Exploring && self.plan.preemption_bound != Some(execution.preemptions);
        let goes_on = execution.can_proceed(me) && (merges || !may_preempt) && self.replay.is_none();
        drop(execution);

        if is_spinning {
            self.fail(Failure::LIVELOCK, format!("no end after {limit} steps"));
        }
        if !goes_on {
            self.offer_choice();
            self.await_pick(me, false);
        }
        let mut execution = self.execution();
        execution.me().next = Step::Free;
        execution.count_step();
        if let Step::AwaitZero(word) = step {
            execution.memory.read(word);
            drop(execution);
            self.narrate(Remark::Passes(at));
        }
    }

    /// Decides which threads the checker may pick next.
    fn offer_choice(&self) {
        let mut execution = self.execution();
        if !(0..execution.threads.len()).any(|thread| execution.can_move(thread)) {
            drop(execution);
            self.fail("deadlock", "no thread can move".to_owned());
        }
        self.cross_check_state(&execution);
        execution.choice = Choice::Any;
        if let Some(replay) = &self.replay {
            execution.choice = Choice::Only(replay.next_thread(&execution));
        } else if let Some(seed) = self.plan.drawing_seed().filter(|_| execution.phase == Phase::Exploring) {
            let run = mix(seed, self.knowledge.borrow().executions);
            execution.choice = Choice::Only(execution.random_thread(run));
        } else if execution.phase == Phase::Exploring && self.plan.is_systematic() {
            let candidates = execution.choose_candidates(&self.plan, &mut self.knowledge.borrow_mut());
            if candidates.is_empty() {
                execution.phase = Phase::Pruned;
                engine::prune();
            } else {
                execution.choice = Choice::Among(candidates);
            }
        }
        drop(execution);
        engine::offer_turn(self);
    }

    fn await_pick(&self, me: usize, is_new: bool) {
        engine::await_turn(self, me, is_new);
        if self.replay.is_some() {
            self.narrate_switch(me);
        }
        self.execution().record_pick(me, &mut self.knowledge.borrow_mut());
    }

    fn narrate_switch(&self, next: usize) {
        let execution = self.execution();
        let previous = &execution.threads[execution.running];
        let has_nothing_to_do = matches!(previous.next, Step::Quiesce | Step::Never);
        if next != execution.running && !has_nothing_to_do {
            let (why, at) = (execution.describe(execution.running), previous.site);
            drop(execution);
            self.narrate(Remark::Stops(&why, at));
        }
    }

    pub(super) fn spawn(&self, name: ThreadName, identity: Identity, body: Box<dyn FnOnce() + Send>) -> JoinHandle {
        let index = self.execution().threads.len();
        if index == engine::MAX_THREADS {
            self.fail(
                Failure::TOO_MANY_THREADS,
                format!("the checker runs at most {index} threads"),
            );
        }
        if self.execution().threads.iter().any(|thread| thread.name == name) {
            self.fail(
                Failure::EXHAUSTIVENESS,
                format!("two threads are called {name}: only one pool of a model can have workers"),
            );
        }
        let thread = engine::spawn(index, move || {
            let machine = Machine::current();
            machine.await_pick(index, true);
            machine.execution().me().may_merge = true;
            machine.execution().count_step();
            machine.run_thread(body);
            machine.emit(What::Exit);
            machine.arrive(Step::Never, None);
            machine.offer_choice();
        });
        self.execution()
            .add_thread(name, identity, thread.thread().clone(), &self.plan);
        self.emit(What::Spawn(name));
        thread
    }

    pub(super) fn narrate(&self, remark: Remark<'_>) {
        if let Some(replay) = &self.replay {
            let thread = self.execution().me().name;
            replay.narrate(thread, remark);
        }
    }

    pub(super) fn emit_about(&self, object: Object, what: What<'_>) {
        self.narrate(Remark::Uses(object));
        self.emit(what);
    }

    pub(super) fn emit(&self, what: What<'_>) {
        let mut execution = self.execution();
        let me = execution.me();
        let event = Event {
            thread: me.name,
            function: me.history.function(),
            site: me.site,
            what,
        };
        drop(execution);
        self.narrate(Remark::Event(&event));
        self.watchers
            .borrow_mut()
            .iter_mut()
            .for_each(|watcher| watcher(&event));
    }
}
