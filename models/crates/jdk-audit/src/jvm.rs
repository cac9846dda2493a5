//! A JVM that runs `java/Audit.java`, whose comment describes the exchange.

use std::env;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use scenarios::format::Scenario;
use scenarios::transcript::Observations;

use crate::Result;

const INSTALL: &str = "install a JDK, version 17 or later (`apt install default-jdk-headless`, `brew install openjdk`, \
                       or conda-forge's `openjdk`), and put its `java` on PATH or set JAVA_HOME";

pub struct Jvm {
    pub version: String,
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Jvm {
    pub fn start() -> Result<Self> {
        let home = env::var_os("JAVA_HOME").filter(|home| !home.is_empty());
        let java = home.map_or_else(|| PathBuf::from("java"), |home| Path::new(&home).join("bin/java"));
        let mut process = Command::new(&java)
            // A short run repays neither the optimising compiler nor a collector with threads of its own.
            .args([
                "-XX:+IgnoreUnrecognizedVMOptions",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
            ])
            .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("java/Audit.java"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| format!("cannot run {}: {error}; {INSTALL}", java.display()))?;
        let answers = BufReader::new(process.stdout.take().expect("piped"));
        let mut jvm = Self {
            version: String::new(),
            process,
            answers,
        };
        let greeting = jvm
            .answer()
            .map_err(|_| format!("{} cannot run Audit.java; {INSTALL}", java.display()))?;
        jvm.version = greeting.trim().to_owned();
        Ok(jvm)
    }

    /// The text of each sequential scenario's transcript.
    pub fn transcripts(&mut self, scenarios: &[Scenario]) -> Result<Vec<String>> {
        Ok(self.ask(scenarios, 1)?)
    }

    /// Each outcome of a race that was seen, and how often.
    pub fn outcomes(&mut self, scenario: &Scenario, runs: usize) -> Result<Vec<(Observations, usize)>> {
        let answer = self.ask(std::slice::from_ref(scenario), runs)?.concat();
        let outcome = |text: &str| {
            let (count, seen) = text.split_once('\n').ok_or("the JVM gave an outcome with no count")?;
            Ok((seen.parse()?, count.parse()?))
        };
        answer.split("@ ").skip(1).map(outcome).collect()
    }

    fn ask(&mut self, scenarios: &[Scenario], runs: usize) -> io::Result<Vec<String>> {
        let mut batch = Vec::new();
        for scenario in scenarios {
            writeln!(batch, "scenario {runs}")?;
            for (key, value) in scenario.pool.settings() {
                writeln!(batch, "set {key} {}", value.trim_matches('"'))?;
            }
            for numbered in scenario.numbered_calls() {
                writeln!(batch, "call {} {}", numbered.thread.unwrap_or("*"), numbered.call)?;
            }
        }
        writeln!(batch, "go")?;
        self.process.stdin.as_mut().expect("piped").write_all(&batch)?;
        scenarios.iter().map(|_| self.answer()).collect()
    }

    fn answer(&mut self) -> io::Result<String> {
        let mut answer = String::new();
        for line in (&mut self.answers).lines() {
            match line?.as_str() {
                "." => return Ok(answer),
                line => answer.extend([line, "\n"]),
            }
        }
        Err(io::Error::other("the JVM ended in the middle of an answer"))
    }
}

impl Drop for Jvm {
    fn drop(&mut self) {
        // This closes its input, at which it exits.
        self.process.wait().ok();
    }
}
