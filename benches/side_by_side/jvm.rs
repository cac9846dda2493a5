//! The JDK's pool, in a JVM that takes one sample for each line it is sent.

use std::cell::RefCell;
use std::env;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::rc::Rc;

use super::pools::Shape;
use super::shared::Sampler;
use super::workloads::{BATCHED_TASKS, LIFETIMES, ROUND_TRIPS, TASKS_PER_LIFETIME, TINY_TASKS, Work, Workload};

/// Samples that are thrown away, so that the JVM has compiled the code and sized its heap.
const WARM_UP: usize = 15;

pub struct Jvm {
    process: Child,
    replies: BufReader<ChildStdout>,
    pub version: String,
}

impl Jvm {
    /// `None` if there is no `java` in JAVA_HOME or on the PATH.
    pub fn start() -> Option<Rc<RefCell<Self>>> {
        let java = env::var_os("JAVA_HOME").map_or("java".into(), |home| PathBuf::from(home).join("bin/java"));
        let mut process = Command::new(java)
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/side_by_side/Jdk.java"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .ok()?;
        let replies = BufReader::new(process.stdout.take()?);
        let mut jvm = Self {
            process,
            replies,
            version: String::new(),
        };
        jvm.version = jvm.reply();
        Some(Rc::new(RefCell::new(jvm)))
    }

    fn reply(&mut self) -> String {
        self.replies
            .by_ref()
            .lines()
            .next()
            .expect("the JVM has ended; a JDK 17 or later is needed")
            .unwrap()
    }

    fn sample(&mut self, request: &str) -> f64 {
        writeln!(self.process.stdin.as_ref().unwrap(), "{request}").unwrap();
        self.reply().parse().unwrap()
    }
}

impl Drop for Jvm {
    fn drop(&mut self) {
        // Closes its input, on which it exits.
        self.process.wait().ok();
    }
}

/// One sampler for each of the JDK's queues that fits a headline workload.
pub fn samplers(jvm: &Rc<RefCell<Jvm>>, workload: &Workload) -> Vec<(&'static str, Sampler)> {
    let (work, size, repeats) = match workload.work {
        Work::Tiny { producers } => ("tiny", TINY_TASKS, producers),
        Work::RoundTrip => ("join", 1, ROUND_TRIPS),
        Work::SubmitThenJoin(count) => ("join", count, BATCHED_TASKS / count),
        Work::Bursts(size) => ("burst", size, BATCHED_TASKS / size),
        Work::CreateRunClose => ("lifetime", TASKS_PER_LIFETIME, LIFETIMES),
        _ => return Vec::new(),
    };
    let holding = &["JDK linked", "JDK array"][..];
    let (queues, workers, capacity) = match workload.shape {
        // The array is just large enough never to fill.
        Shape::Fixed(workers) => (holding, workers, size as usize),
        Shape::Blocking { workers, capacity } => (holding, workers, capacity),
        Shape::Cached => (&["JDK synchronous"][..], 0, 0),
        Shape::CallerRuns { .. } => return Vec::new(),
    };
    let sampler = |name: &&'static str| {
        let request = format!("{name} {workers} {capacity} {work} {size} {repeats}");
        (*name, warmed_up(jvm, request))
    };
    queues.iter().map(sampler).collect()
}

pub fn warmed_up(jvm: &Rc<RefCell<Jvm>>, request: String) -> Sampler {
    let jvm = jvm.clone();
    let sample = move || jvm.borrow_mut().sample(&request);
    (0..WARM_UP).for_each(|_| _ = sample());
    Box::new(sample)
}
