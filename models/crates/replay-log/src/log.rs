//! The lines of the execution in progress, and the numbers that the replay gives its calls, threads and tasks.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;
use std::io::{self, Write as _};
use std::sync::{LazyLock, Mutex, MutexGuard};

use surepool_models::search::ThreadName;

use crate::projection::Thread;

static LOG: LazyLock<Mutex<Log>> = LazyLock::new(Mutex::default);

#[derive(Default)]
pub struct Log {
    pub threads: BTreeMap<ThreadName, Thread>,
    pub pool: Numbers,
    pub lines: Lines,
    most_threads: usize,
}

#[derive(Default)]
pub struct Numbers {
    calls: u64,
    threads: u64,
    /// The specification's thread for each of the pool's worker numbers.
    pub workers: BTreeMap<u64, u64>,
    submitted: u64,
    /// The number that each task got when it was last submitted.
    pub tasks: BTreeMap<u64, u64>,
    pub live_threads: usize,
}

impl Numbers {
    pub fn new_call(&mut self) -> u64 {
        self.calls += 1;
        self.calls - 1
    }

    pub fn new_thread(&mut self) -> u64 {
        self.threads += 1;
        self.threads - 1
    }

    pub fn submit(&mut self, identity: u64) {
        self.tasks.insert(identity, self.submitted);
        self.submitted += 1;
    }
}

#[derive(Default)]
pub struct Lines {
    lines: Vec<String>,
    nestings: BTreeSet<(&'static str, &'static str)>,
}

impl Lines {
    /// Keeps the place of an operation whose result shows only later.
    pub fn reserve(&mut self) -> usize {
        self.lines.push(String::new());
        self.lines.len() - 1
    }

    pub fn fill(&mut self, place: usize, word: &str, numbers: impl IntoIterator<Item = u64>) {
        let line = &mut self.lines[place];
        line.push_str(word);
        for number in numbers {
            write!(line, " {number}").expect("a string grows");
        }
        line.push('\n');
    }

    pub fn push(&mut self, word: &str, numbers: impl IntoIterator<Item = u64>) {
        let place = self.reserve();
        self.fill(place, word, numbers);
    }

    /// Each pair is written once in the whole log.
    pub fn nest(&mut self, outer: &'static str, inner: &'static str) {
        if self.nestings.insert((outer, inner)) {
            let [outer, inner] = [outer, inner].map(|name| name.replace(' ', "-"));
            self.push(&format!("nest {outer} {inner}"), []);
        }
    }
}

impl Log {
    pub fn count_new_thread(&mut self) {
        self.pool.live_threads += 1;
        self.most_threads = self.most_threads.max(self.pool.live_threads);
    }
}

pub fn log() -> MutexGuard<'static, Log> {
    LOG.lock().expect("the projection has not panicked")
}

pub fn most_threads() -> usize {
    log().most_threads
}

/// Writes the execution out and forgets it.
pub fn flush() {
    let mut log = log();
    log.threads.clear();
    log.pool = Numbers::default();
    let text = std::mem::take(&mut log.lines.lines).concat();
    if let Err(error) = io::stdout().write_all(text.as_bytes()) {
        // A replay that refuses an execution stops reading, and has said why.
        if error.kind() != io::ErrorKind::BrokenPipe {
            eprintln!("cannot write the log: {error}");
        }
        std::process::exit(1);
    }
}
