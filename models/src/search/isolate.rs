//! Runs each model in a process of its own.
//!
//! loom maps and unmaps a stack for every thread of every execution. Two models doing that in one address space are
//! slower together than one after the other.

use std::cell::Cell;
use std::process::{Command, Stdio, exit};
use std::{env, thread};

/// Set in the child: which of the test's models to run.
const SELECTED: &str = "SUREPOOL_SELECTED_MODEL";
const FAILURE_FOLLOWS: &str = "\u{1}";

thread_local! {
    static MODELS_SO_FAR: Cell<u32> = const { Cell::new(0) };
}

/// Numbers the running test's models, from 1.
pub(super) fn next_model_number() -> u32 {
    MODELS_SO_FAR.update(|models| models + 1);
    MODELS_SO_FAR.get()
}

/// Starts the running test again in a child process, which runs `check` and skips the test's other models.
pub(super) fn in_own_process(model: u32, check: impl FnOnce() -> Result<(), String>) -> Result<(), String> {
    let this_model = model.to_string();
    match (env::var(SELECTED), thread::current().name()) {
        (Ok(selected), _) if selected != this_model => Ok(()),
        (Ok(_), _) => {
            let verdict = check();
            println!("{FAILURE_FOLLOWS}{}", verdict.as_ref().err().map_or("", String::as_str));
            exit(i32::from(verdict.is_err()))
        }
        (_, None | Some("main")) => check(),
        (_, Some(test)) => run_child(test, &this_model),
    }
}

fn run_child(test: &str, model: &str) -> Result<(), String> {
    let child = env::current_exe().and_then(|tests| {
        Command::new(tests)
            .args([test, "--exact", "--include-ignored", "--nocapture"])
            .env(SELECTED, model)
            .stderr(Stdio::inherit())
            .output()
    });
    let child = child.map_err(|error| format!("cannot start a process for {test}: {error}"))?;
    // Without the mark the child has not reached a verdict, whatever its status.
    match String::from_utf8_lossy(&child.stdout).split_once(FAILURE_FOLLOWS) {
        Some(_) if child.status.success() => Ok(()),
        Some((_, failure)) => Err(failure.trim_end().to_owned()),
        None => Err(format!("{test} ended with no verdict ({})", child.status)),
    }
}
