//! The tasks and gates of a scenario on real threads, and the record that they keep.

use std::collections::BTreeSet;
use std::mem;
use std::panic::resume_unwind;
use std::sync::{Arc, Mutex, MutexGuard};

use surepool::internals::{Instant, Parker, Wake};
use surepool::interrupt;

use super::census::Census;
use crate::format::{Behaviour, Task};
use crate::interpret::Job;
use crate::transcript::{Key, Observations, Stand};

#[derive(Clone, Default)]
pub struct Stage {
    book: Arc<Mutex<Book>>,
    census: Arc<Census>,
}

#[derive(Default)]
struct Book {
    seen: Observations,
    open_gates: BTreeSet<String>,
    is_over: bool,
    at_gates: Vec<Parker>,
    /// The tasks that were let go unrun, in that order.
    dropped: Vec<String>,
}

impl Stage {
    /// The body of a task, which notes what becomes of it.
    pub fn job(&self, task: &Task) -> Job {
        self.repeating_job(task, false)
    }

    pub(super) fn repeating_job(&self, task: &Task, is_periodic: bool) -> Job {
        let mut actor = Actor {
            stage: self.clone(),
            task: task.clone(),
            is_periodic,
            stand: Stand::Waiting,
            runs: 0,
            was_interrupted: false,
        };
        actor.report(Stand::Waiting);
        Box::new(move || actor.run())
    }

    pub(super) fn census(&self) -> &Arc<Census> {
        &self.census
    }

    pub(super) fn note(&self, key: impl Into<Key>, value: impl ToString) {
        self.book().seen.set(key, value);
    }

    pub(super) fn observe(&self, seen: &mut Observations) {
        seen.0.extend(self.book().seen.0.clone());
    }

    /// The tasks that are let go while `action` runs.
    pub(super) fn dropped_by(&self, action: impl FnOnce()) -> Vec<String> {
        self.book().dropped.clear();
        action();
        mem::take(&mut self.book().dropped)
    }

    pub(super) fn open(&self, gate: &str) {
        self.book().open_gates.insert(gate.to_owned());
        self.wake_tasks();
    }

    pub(super) fn open_all(&self) {
        self.book().is_over = true;
        self.wake_tasks();
    }

    fn wake_tasks(&self) {
        mem::take(&mut self.book().at_gates).iter().for_each(Parker::notify);
    }

    /// Whether the gate is open. If not, the calling thread is notified when one opens.
    fn passes(&self, gate: Option<&str>) -> bool {
        let mut book = self.book();
        let is_open = book.is_over || gate.is_some_and(|gate| book.open_gates.contains(gate));
        if !is_open {
            book.at_gates.push(Parker::current());
        }
        is_open
    }

    fn book(&self) -> MutexGuard<'_, Book> {
        self.book.lock().unwrap()
    }
}

struct Actor {
    stage: Stage,
    task: Task,
    is_periodic: bool,
    stand: Stand,
    runs: usize,
    was_interrupted: bool,
}

impl Actor {
    fn run(&mut self) {
        self.runs += 1;
        self.report(Stand::Running);
        match self.task.behaviour.clone() {
            Behaviour::Panics { run } if run == self.runs => {
                self.report(Stand::Panicked);
                resume_unwind(Box::new("a planned panic"));
            }
            Behaviour::WaitsAt(gate) => self.wait(Some(&gate)),
            Behaviour::Sleeps => self.wait(None),
            _ => {}
        }
        self.was_interrupted |= interrupt::is_interrupted();
        self.report(if self.is_periodic {
            Stand::Waiting
        } else {
            Stand::Returned
        });
    }

    /// With no gate, an interrupt ends the wait. The flag is left set, for the pool to deal with.
    fn wait(&mut self, gate: Option<&str>) {
        let mut took_the_flag = false;
        while !(self.stage.passes(gate) || took_the_flag && gate.is_none()) {
            if Parker::current().wait(Instant::NEVER) == Wake::Interrupted {
                (took_the_flag, self.was_interrupted) = (true, true);
                self.report(Stand::Running);
            }
        }
        if took_the_flag {
            interrupt::interrupt_self();
        }
    }

    fn report(&mut self, stand: Stand) {
        self.stand = stand;
        let name = &self.task.name;
        self.stage
            .note(Key::Task(name.clone()), stand.describe(self.was_interrupted));
        if self.is_periodic {
            self.stage.note(Key::Pool(format!("runs of {name}")), self.runs);
        }
    }
}

impl Drop for Actor {
    fn drop(&mut self) {
        if self.stand == Stand::Waiting {
            self.report(Stand::Dropped);
            self.stage.book().dropped.push(self.task.name.clone());
        }
    }
}
