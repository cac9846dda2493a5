//! The command line.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use jdk_audit::audit::audit;
use jdk_audit::jvm::Jvm;
use jdk_audit::report::Report;
use jdk_audit::{Result, generate, race};
use lexopt::prelude::*;
use scenarios::format::Scenario;
use scenarios::sequential::Surepool;

const USAGE: &str = "\
Usage: cargo jdk-audit [FILE...] [OPTIONS]

Runs scenarios on this pool and on java.util.concurrent, in the JVM that JAVA_HOME or PATH gives (17 or later).
With no file and no --generate it runs those in models/scenarios/. docs/audit.md is the guide.

  --generate N  run N generated scenarios, and shrink the first that differs to a file
  --seed N      their seed [default: 1]
  --runs N      how often the JVM runs each race [default: 1000]
  --seconds N   how long loom gets for each race, before its outcomes are sampled instead [default: 300]
  --json        print the verdicts as JSON
  --record      keep the JVM's transcripts of the shipped scenarios, for `cargo test` to replay

Exit status: 0, or 1 for a difference, or 2 if the audit could not be run or a scenario was not compared.
";

#[derive(Default)]
struct Options {
    files: Vec<PathBuf>,
    generate: Option<usize>,
    seed: u64,
    runs: usize,
    seconds: u64,
    json: bool,
    records: bool,
}

pub fn main() -> ExitCode {
    let outcome = match options() {
        Ok(Some(options)) => run(&options),
        Ok(None) => {
            print!("{USAGE}");
            Ok(ExitCode::SUCCESS)
        }
        Err(error) => Err(format!("{error}; see `cargo jdk-audit --help`").into()),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

/// `None` if help was asked for.
fn options() -> Result<Option<Options>> {
    let mut options = Options {
        seed: 1,
        runs: 1000,
        seconds: 300,
        ..Options::default()
    };
    let mut parser = lexopt::Parser::from_env();
    while let Some(argument) = parser.next()? {
        match argument {
            Long("generate") => options.generate = Some(parser.value()?.parse::<NonZeroUsize>()?.get()),
            Long("seed") => options.seed = parser.value()?.parse()?,
            Long("runs") => options.runs = parser.value()?.parse::<NonZeroUsize>()?.get().min(i32::MAX as usize),
            Long("seconds") => options.seconds = parser.value()?.parse()?,
            Long("json") => options.json = true,
            Long("record") => options.records = true,
            Short('h') | Long("help") => return Ok(None),
            Value(path) => options.files.push(path.into()),
            _ => return Err(argument.unexpected().into()),
        }
    }
    let is_shipped_set = options.files.is_empty() && options.generate.is_none();
    if options.records && !is_shipped_set {
        return Err("--record takes no file and no --generate".into());
    }
    if is_shipped_set {
        options.files = scenarios::shipped("sequential")?;
        if !options.records {
            options.files.extend(scenarios::shipped("races")?);
        }
    }
    Ok(Some(options))
}

fn run(options: &Options) -> Result<ExitCode> {
    let files = options.files.iter().map(|path| Ok((path, read(path)?)));
    let (racing, sequential): (Vec<_>, Vec<_>) = files
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .partition(|(_, scenario)| scenario.is_racing());
    let mut jvm = Jvm::start()?;
    let mut report = Report::new(&jvm.version, options.json);

    let (paths, sequential): (Vec<_>, Vec<_>) = sequential.into_iter().unzip();
    for ((path, scenario), audited) in paths
        .iter()
        .zip(&sequential)
        .zip(audit::<Surepool>(&mut jvm, &sequential)?)
    {
        report.list(&name_of(path), scenario, &audited.verdict, None);
        if options.records {
            let text = format!(
                "# Recorded by `cargo jdk-audit --record` on {}\n{}",
                jvm.version, audited.jdk_transcript
            );
            fs::write(scenarios::recording_of(path), text)?;
        }
    }
    for (path, scenario) in racing {
        let (verdict, race) = race::audit(&mut jvm, path, &scenario, options.runs, options.seconds)?;
        report.list(&name_of(path), &scenario, &verdict, Some(&race));
    }
    if let Some(count) = options.generate {
        run_generated(&mut jvm, count, options.seed, &mut report)?;
    }
    report.finish();
    Ok(ExitCode::from(report.exit_status()))
}

fn read(path: &Path) -> Result<Scenario> {
    let mut scenario = Scenario::read(path)?;
    if scenario.is_racing() {
        scenario = explore::support::read(path)?;
    }
    match scenario.beyond_the_jdk() {
        Some(word) => Err(format!("{}: the JDK has no `{word}` to compare with", path.display()).into()),
        None => Ok(scenario),
    }
}

fn run_generated(jvm: &mut Jvm, count: usize, seed: u64, report: &mut Report) -> Result<()> {
    report.say(&format!("{count} generated scenarios, seed {seed}\n"));
    let mut passed = 0_usize;
    let found = generate::search::<Surepool>(jvm, count, seed, |verdict| {
        report.count(verdict);
        passed += 1;
        if passed.is_multiple_of(1000) {
            eprintln!("{passed} of {count}");
        }
    })?;
    if let Some((scenario, verdict)) = found {
        // Among the build's products, where it overwrites nothing of the user's.
        let path = env::current_exe()?.with_file_name(format!("difference-{seed}-{}.toml", passed + 1));
        fs::write(&path, scenario.to_string())?;
        report.say(&format!(
            "\nNumber {} differs. Shrunk, it is:\n\n{scenario}\n",
            passed + 1
        ));
        report.list(&name_of(&path), &scenario, &verdict, None);
    }
    Ok(())
}

/// The path as it would be typed from here.
fn name_of(path: &Path) -> String {
    let here = env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).display().to_string()
}
