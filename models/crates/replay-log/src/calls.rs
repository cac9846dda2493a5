//! Public calls and task bodies, logged by what the public API alone shows of them.

use std::panic::resume_unwind;

use surepool::internals::traced;
use surepool::{ConfigError, Rejected, Task};

use crate::log::log;
use crate::projection::{CALL, report};

/// What a public call returns, as a line of the log.
pub trait Reply {
    fn into_line(self) -> (String, Vec<u64>);
}

/// Makes a public call, which is told its number. Gives that number.
pub fn logged<R: Reply>(function: &str, arguments: &[u64], call: impl FnOnce(u64) -> R) -> u64 {
    let mut number = 0;
    traced(CALL, || {
        report(|projection| number = projection.call_begins(function, arguments));
        let (word, numbers) = call(number).into_line();
        report(|projection| projection.emit_for_call(&word, numbers));
    });
    number
}

/// The body of the task that call number `task` submits. It panics unless `work` gives true.
pub fn logged_body(task: u64, work: impl FnOnce() -> bool) -> impl FnOnce() {
    move || {
        report(|projection| projection.body_begins(task));
        let returns = work();
        log().lines.push("end-body", [task, returns.into()]);
        if !returns {
            planned_panic();
        }
    }
}

pub fn planned_panic() -> ! {
    resume_unwind(Box::new("a planned panic"))
}

fn submitter_of(task: &Task) -> u64 {
    *task.tag().expect("a task keeps its tag")
}

impl Reply for () {
    fn into_line(self) -> (String, Vec<u64>) {
        ("ok".into(), Vec::new())
    }
}

impl Reply for bool {
    fn into_line(self) -> (String, Vec<u64>) {
        ("truth".into(), vec![self.into()])
    }
}

impl Reply for Vec<Task> {
    fn into_line(self) -> (String, Vec<u64>) {
        ("tasks".into(), self.iter().map(submitter_of).collect())
    }
}

impl Reply for Rejected {
    fn into_line(self) -> (String, Vec<u64>) {
        let word = format!("rejected-{:?}", self.reason());
        (word, vec![submitter_of(&self.into_task())])
    }
}

impl Reply for ConfigError {
    fn into_line(self) -> (String, Vec<u64>) {
        ("invalid".into(), Vec::new())
    }
}

impl<E: Reply> Reply for Result<(), E> {
    fn into_line(self) -> (String, Vec<u64>) {
        self.map_or_else(E::into_line, Reply::into_line)
    }
}
