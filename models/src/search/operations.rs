//! The monitor: carries out the sync layer's operations, each at the moment when the checker picks its thread.

use surepool::internals::monitor::{Digest, Monitor, Name, Object, Site, Value};
use surepool::internals::{Identity, Instant, JoinHandle};

use super::hash::{digest, digest_dyn};
use super::machine::Machine;
use super::schedule::{Phase, Step};
use super::{Remark, ThreadName, What};

impl Machine {
    fn write_word(&self, word: Object, value: u64) {
        if self.execution().memory.get(word).value != value {
            self.need_scheduling_points_for(word);
        }
        self.execution().memory.write(word, value);
    }

    /// The scenario looks at something as part of the running thread's latest operation, so it matters when that was.
    pub(super) fn peek(&self) {
        let constant_read = self.execution().me().constant_read;
        constant_read.inspect(|word| self.need_scheduling_points_for(*word));
    }

    fn need_scheduling_points_for(&self, word: Object) {
        let is_explored = matches!(self.execution().phase, Phase::Exploring | Phase::Pruned);
        if is_explored && self.is_taken_as_constant(word) {
            // Reads of it have had none so far, so the search has to be made again.
            let name = self.name_of(word);
            self.knowledge.borrow_mut().new_variables.insert(name);
        }
    }

    fn is_taken_as_constant(&self, word: Object) -> bool {
        self.plan.skips_constant_reads() && !self.knowledge.borrow().variables.contains(&self.name_of(word))
    }

    fn name_of(&self, object: Object) -> Name {
        self.execution().memory.get(object).name
    }

    /// Merged steps would hide a deadlock between two locks, so their order is checked instead.
    fn check_lock_order(&self, lock: Name) {
        let held = self.execution().me().locks.last().copied();
        if let Some(outer) = held.map(|outer| self.name_of(outer))
            && !self.knowledge.borrow_mut().add_lock_order(outer, lock)
        {
            self.fail("deadlock", format!("{outer} and {lock} are locked in both orders"));
        }
    }
}

impl Monitor for Machine {
    fn fresh_identity(&self) -> Identity {
        let identity = self.execution().fresh_identity();
        self.narrate(Remark::MakesTask(identity.number));
        identity
    }

    fn create(&self, name: Name, value: u64) -> Object {
        let mut execution = self.execution();
        let identity = match name {
            Name::Signal { worker: Some(_) } => digest(&name),
            Name::Signal { worker: None } => digest(&(name, execution.me().name)),
            Name::Other(_) => digest(&(name, execution.fresh_identity().origin)),
        };
        let object = execution.memory.create(name, identity, value);
        drop(execution);
        self.narrate(Remark::Makes(object));
        object
    }

    fn create_lock(&self, name: &'static str, data: &dyn Digest) -> Object {
        self.create(Name::Other(name), digest_dyn(data))
    }

    fn destroy(&self, object: Object) {
        self.execution().memory.destroy(object);
    }

    fn read(&self, word: Object, at: Site) -> u64 {
        if self.is_taken_as_constant(word) {
            self.arrive(Step::Free, Some(at));
            let mut execution = self.execution();
            execution.me().constant_read = Some(word);
            execution.count_step();
        } else {
            self.step(Step::Free, at);
        }
        let value = self.execution().memory.read(word);
        self.emit_about(
            word,
            What::Read {
                word: self.name_of(word),
                value,
            },
        );
        value
    }

    fn update(&self, word: Object, change: &dyn Fn(u64) -> Option<u64>, at: Site) -> Result<u64, u64> {
        self.step(Step::Free, at);
        let before = self.execution().memory.read(word);
        let after = change(before);
        if let Some(after) = after {
            self.write_word(word, after);
        }
        self.emit_about(
            word,
            What::Update {
                word: self.name_of(word),
                before,
                after,
            },
        );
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
        // A section gets its data mutably, and an unchanged hash would not prove that it has only read.
        execution.memory.footprint.change(lock);
        execution.memory.set_holder(lock, Some(me));
        let thread = execution.me();
        thread.history.enter(None);
        thread.history.add(data);
        thread.locks.push(lock);
        thread.may_merge = true;
        drop(execution);
        self.emit_about(lock, What::Lock { lock: name });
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

    fn spawn_thread(&self, worker: Option<u64>, identity: Identity, body: Box<dyn FnOnce() + Send>) -> JoinHandle {
        let name = worker.map_or_else(|| self.execution().next_caller(), ThreadName::Worker);
        self.spawn(name, identity, body)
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

    fn remember(&self, name: &'static str, value: &dyn Digest, initial: &dyn Digest) {
        let value = Some(digest_dyn(value)).filter(|value| *value != digest_dyn(initial));
        self.execution().me().history.remember(name, value);
    }

    fn enter(&self, name: &'static str, at: Site) {
        self.narrate(Remark::Enters(name, at));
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
