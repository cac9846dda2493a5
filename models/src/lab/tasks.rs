//! The tasks of a scenario, which report to the ledger.

use std::panic::resume_unwind;
use std::time::Duration;

use surepool::{RunState, interrupt};

use super::ledger::Ledger;
use super::{Fate, Lab, TaskName};
use crate::search::{self, Latch, ThreadName, fail, reached};

/// What a task does.
pub enum Does {
    Return,
    Panic,
    /// Waits for the gate to open.
    WaitAt(Latch),
    /// Counts the gate down and then waits at it, so it ends only if enough tasks run at once.
    MeetAt(Latch),
    WaitForInterrupt,
    Call(Box<dyn FnOnce() + Send>),
}

impl Lab {
    /// A closure that does `does`, and whose fate is tracked under `name`.
    pub fn task(&self, name: TaskName, does: Does) -> impl FnOnce() + Send + use<> {
        search::name_tasks(name);
        self.ledger.edit_task(name, |_| {});
        let mut token = Token {
            name,
            ledger: self.ledger.clone(),
            has_run: false,
        };
        move || token.run(does)
    }
}

struct Token {
    name: TaskName,
    ledger: Ledger,
    has_run: bool,
}

impl Token {
    fn run(&mut self, does: Does) {
        self.has_run = true;
        // Reading the flag is a step, so the task can begin at any later point.
        let is_interrupted = interrupt::is_interrupted();
        self.begin();
        self.check_interrupt(is_interrupted);
        let panics = matches!(does, Does::Panic);
        match does {
            Does::Return | Does::Panic => {}
            Does::WaitAt(gate) => self.wait_at(gate),
            Does::MeetAt(gate) => {
                gate.count_down();
                gate.wait();
            }
            Does::WaitForInterrupt if is_interrupted => {}
            Does::WaitForInterrupt => self.check_interrupt(interrupt::sleep(Duration::MAX).is_err()),
            Does::Call(call) => {
                call();
                self.check_interrupt(interrupt::is_interrupted());
            }
        }
        self.ledger
            .edit_task(self.name, |record| (record.is_running, record.worker) = (false, None));
        if panics {
            resume_unwind(Box::new("a planned panic"));
        }
    }

    fn wait_at(&self, gate: Latch) {
        gate.wait();
        self.check_interrupt(interrupt::is_interrupted());
    }

    fn begin(&self) {
        let name = self.name;
        let worker = Some(search::this_thread()).filter(|thread| matches!(thread, ThreadName::Worker(_)));
        let is_on_worker = worker.is_some();
        reached(&format!(
            "{name} ran on {}",
            if is_on_worker { "a worker" } else { "its caller" }
        ));
        self.ledger.edit(|book| {
            book.set_fate(name, Fate::Ran);
            if is_on_worker && book.tasks.values().any(|record| record.worker == worker) {
                reached(&format!("{name} ran in place"));
            }
            let record = book.tasks.entry(name).or_default();
            (record.is_running, record.worker) = (true, worker);
            if search::peek_clock() < record.not_before {
                fail("G7", format!("task {name} began before it was due"));
            }
            if is_on_worker && book.termination_hooks > 0 {
                fail("G4", format!("task {name} began after the termination hook"));
            }
            if book.running_on_workers() > book.ctl().workers() {
                fail(
                    "G3",
                    format!("more tasks are running than workers are counted: {:?}", book.ctl()),
                );
            }
        });
    }

    fn check_interrupt(&self, is_interrupted: bool) {
        let name = self.name;
        if is_interrupted {
            reached(&format!("{name} interrupted"));
        }
        self.ledger.edit(|book| {
            let record = &book.tasks[name];
            let has_cause = book.ctl().state() >= RunState::Stop || record.may_be_interrupted;
            if record.worker.is_some() && is_interrupted && !has_cause {
                fail(
                    "G6",
                    format!("task {name} was interrupted, though neither shutdown_now nor its cancel asked"),
                );
            }
            if record.worker.is_some() && !is_interrupted && book.shutdown_now_returned {
                fail(
                    "G6",
                    format!("task {name} runs uninterrupted after shutdown_now has returned"),
                );
            }
        });
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        if self.has_run {
            return;
        }
        let name = self.name;
        self.ledger.edit(|book| {
            if book.taking_back.remove(&search::this_thread()) {
                return book.set_fate(name, Fate::HandedBack);
            }
            reached(&format!("{name} dropped"));
            book.set_fate(name, Fate::Dropped);
            let record = &book.tasks[name];
            if !book.policy_discards && !record.may_be_dropped {
                fail(
                    "G1",
                    format!("task {name} was dropped unrun, and nothing asked for that"),
                );
            }
        });
    }
}
