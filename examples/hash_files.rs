//! Prints the SHA-256 of every file under a folder, as `sha256sum` would, hashing several at a time.
//!
//! ```text
//! cargo run --release --example hash_files -- FOLDER
//! ```
//!
//! The queue is bounded and the policy is `Block`, so the walk never gets far ahead of the hashing, however many files
//! there are.

use std::error::Error;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use digest_io::IoWrapper;
use sha2::{Digest, Sha256};
use surepool::{CompletionService, Queue, RejectionPolicy, executors};
use walkdir::WalkDir;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let folder = std::env::args_os().nth(1).unwrap_or_else(|| ".".into());
    let pool = executors::io_bound_builder()
        .queue(Queue::bounded(64))
        .rejection_policy(RejectionPolicy::Block)
        .thread_name_prefix("hash")
        .build()?;

    let mut failures = 0;
    let mut report = |line: Result<String, String>| match line {
        Ok(line) => writeln!(io::stdout(), "{line}"),
        Err(problem) => {
            failures += 1;
            writeln!(io::stderr(), "{problem}")
        }
    };

    let mut lines = CompletionService::new(&pool);
    for entry in WalkDir::new(folder) {
        match entry {
            Ok(entry) if entry.file_type().is_file() => drop(lines.submit(|| line_for(entry.into_path()))?),
            Ok(_) => {}
            Err(problem) => report(Err(problem.to_string()))?,
        }
        while let Some(finished) = lines.poll() {
            report(finished.join()?)?;
        }
    }
    for line in lines {
        report(line?)?;
    }
    Ok(ExitCode::from(u8::from(failures > 0)))
}

fn line_for(path: PathBuf) -> Result<String, String> {
    match hash(&path) {
        Ok(hash) => Ok(format!("{hash}  {}", path.display())),
        Err(cause) => Err(format!("cannot read {}: {cause}", path.display())),
    }
}

fn hash(path: &Path) -> io::Result<String> {
    let mut hasher = IoWrapper(Sha256::new());
    io::copy(&mut File::open(path)?, &mut hasher)?;
    Ok(hex::encode(hasher.0.finalize()))
}
