//! Builds this program for a checker, in a target folder of its own, and runs it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io};

use scenarios::format::Scenario;

use crate::status;

/// loom has room for five threads, and a scenario needs one for a worker.
const MOST_CALLERS_ON_LOOM: usize = 4;

/// Runs on loom and, if the scenario proves too large, on shuttle. Gives the exit status and the standard output.
pub fn search(scenario: &Scenario, arguments: &[OsString], samples: bool) -> io::Result<(u8, String)> {
    if !samples {
        if scenario.threads.len() > MOST_CALLERS_ON_LOOM {
            eprintln!("Too large for loom: it runs at most five threads.");
        } else {
            let (status, output) = run_on("loom", arguments)?;
            if status != status::TOO_LARGE {
                return Ok((status, output));
            }
        }
        eprintln!("Moving to shuttle, which samples schedules.");
    }
    run_on("shuttle", arguments)
}

fn run_on(checker: &str, arguments: &[OsString]) -> io::Result<(u8, String)> {
    let output = Command::new(build_for(checker)?)
        .args(arguments)
        .stderr(Stdio::inherit())
        .output()?;
    match output.status.code().and_then(|code| u8::try_from(code).ok()) {
        Some(code @ 0..=status::TOO_LARGE) => Ok((code, io::read_to_string(&*output.stdout)?)),
        _ => Err(io::Error::other(format!(
            "the search on {checker} ended with {}",
            output.status
        ))),
    }
}

fn build_for(checker: &str) -> io::Result<PathBuf> {
    let this_program = env::current_exe()?;
    let usual_target = this_program.ancestors().nth(2).unwrap_or(Path::new("target"));
    let target = usual_target.join(checker);
    let program = target.join(format!("debug/explore{}", env::consts::EXE_SUFFIX));
    if !program.exists() {
        eprintln!("Building for {checker}, which takes a minute or two the first time.");
    }
    let built = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
        .args(["build", "--quiet", "--package", "explore", "--target-dir"])
        .arg(&target)
        .current_dir(scenarios::repository())
        .env("RUSTFLAGS", format!("--cfg {checker}"))
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .status()?;
    match built.success() {
        true => Ok(program),
        false => Err(io::Error::other(format!("the build for {checker} failed"))),
    }
}
