//! The copy of the workspace in which knock-outs are built and run.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

use crate::catalogue::{KnockOut, read, write};

/// Rebuilds take far longer than searches at these bounds, so the project's own code is left unoptimised.
const BUILD: [&str; 5] = [
    "--config=profile.dev.opt-level=0",
    "--config=profile.dev.debug=false",
    "--config=profile.dev.package.'*'.opt-level=1",
    // As in a release build, so that it is the guarantee that is seen to break.
    "--config=profile.dev.package.surepool.overflow-checks=false",
    "--config=build.incremental=true",
];

pub struct Scratch {
    /// Holds the copy, its build and the latest diagram.
    home: PathBuf,
}

/// What a model made of a knock-out.
pub enum Finding {
    Broken {
        /// As the model printed it.
        trace: String,
        diagram: String,
    },
    Redundant,
}

impl Scratch {
    pub fn copy_of(root: &Path) -> Result<Self> {
        let scratch = Self {
            home: root.join("target/knock-outs"),
        };
        let tree = scratch.tree();
        if tree.exists() {
            fs::remove_dir_all(&tree).with_context(|| format!("cannot remove {}", tree.display()))?;
        }
        let is_source = |name: &str| name != "target" && !name.starts_with('.');
        let entries = WalkDir::new(root).into_iter();
        for entry in entries.filter_entry(|entry| entry.depth() == 0 || is_source(&entry.file_name().to_string_lossy()))
        {
            let entry = entry?;
            let copy = tree.join(entry.path().strip_prefix(root)?);
            let copied = match entry.file_type() {
                kind if kind.is_dir() => fs::create_dir_all(&copy),
                // Not `fs::copy`, which may keep a time stamp older than the last knock-out's build.
                kind if kind.is_file() => fs::read(entry.path()).and_then(|bytes| fs::write(&copy, bytes)),
                _ => Ok(()),
            };
            copied.with_context(|| format!("cannot copy {}", entry.path().display()))?;
        }
        Ok(scratch)
    }

    fn tree(&self) -> PathBuf {
        self.home.join("tree")
    }

    /// # Errors
    /// Unless the model does exactly what the knock-out says it will.
    pub fn run(&self, knock_out: &KnockOut) -> Result<Finding> {
        let originals = knock_out
            .files()
            .into_iter()
            .map(|file| Ok((self.tree().join(file), read(&self.tree().join(file))?)));
        let originals = originals.collect::<Result<Vec<_>>>()?;
        knock_out.apply(&self.tree())?;
        let output = self.test(knock_out);
        originals.iter().try_for_each(|(path, text)| write(path, text))?;
        let output = output?;
        let log = [output.stderr, output.stdout].concat();
        match judge(knock_out, output.status.success(), &String::from_utf8_lossy(&log))? {
            Some(trace) => {
                let diagram = read(&self.diagram())?;
                fs::remove_file(self.diagram())?;
                Ok(Finding::Broken { trace, diagram })
            }
            None => Ok(Finding::Redundant),
        }
    }

    fn diagram(&self) -> PathBuf {
        self.home.join("diagram.mmd")
    }

    fn test(&self, knock_out: &KnockOut) -> Result<Output> {
        Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
            .args([
                "test",
                "--quiet",
                "--color=never",
                "--package=surepool-models",
                "--test=models",
            ])
            .args(BUILD)
            .args(["--", "--include-ignored", "--exact", &knock_out.model])
            .current_dir(self.tree())
            .env("CARGO_TARGET_DIR", self.home.join("build"))
            .env("RUSTFLAGS", "--cfg loom --cap-lints allow")
            .env_remove("CARGO_ENCODED_RUSTFLAGS")
            .env_remove("RUST_TEST_NOCAPTURE")
            .env_remove("SUREPOOL_REPLAY")
            .env("SUREPOOL_PREEMPTIONS", knock_out.preemptions.to_string())
            .env("SUREPOOL_DIAGRAM", self.diagram())
            .output()
            .context("cannot run cargo")
    }
}

/// The trace, or `None` for a redundant guard.
fn judge(knock_out: &KnockOut, has_passed: bool, log: &str) -> Result<Option<String>> {
    let KnockOut {
        model,
        guarantee,
        preemptions,
        ..
    } = knock_out;
    ensure!(log.contains("\nrunning "), "it does not compile:\n{log}");
    ensure!(log.contains("\nrunning 1 test\n"), "there is no model called {model}");
    if has_passed {
        ensure!(
            knock_out.is_redundant(),
            "{model} does not notice it, with a preemption bound of {preemptions}"
        );
        return Ok(None);
    }
    let printed = log.split_once(" stdout ----\n").map(|(_, printed)| printed);
    let Some((trace, _)) = printed.and_then(|printed| printed.split_once("\n\nTo replay it:")) else {
        bail!("{model} failed with no counterexample:\n{log}");
    };
    let broken = trace
        .split(": ")
        .nth(1)
        .map(|broken| broken.trim_end_matches(" broken"));
    let is_expected = broken == Some(guarantee);
    ensure!(is_expected, "it was to be {guarantee}, but:\n{trace}");
    Ok(Some(trace.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FAILED: &str = "\nrunning 1 test\n---- m stdout ----\nmodel m: G2 broken: x\n\nTo replay it:\n";

    fn verdict(guarantee: &str, has_passed: bool, log: &str) -> Result<Option<String>, String> {
        let entry = format!("name = 'n'\nrace = ''\nmodel = 'm'\nguarantee = '{guarantee}'\nedit = []");
        judge(&toml::from_str(&entry).unwrap(), has_passed, log).map_err(|error| error.to_string())
    }

    #[test]
    fn only_the_named_guarantee_is_a_catch() {
        assert_eq!(verdict("G2", false, FAILED), Ok(Some("model m: G2 broken: x".into())));
        let misses = [
            (verdict("G5", false, FAILED), "was to be G5"),
            (verdict("redundant", false, FAILED), "was to be redundant"),
            (verdict("G2", true, "\nrunning 1 test\n"), "does not notice"),
            (verdict("G2", false, "\nrunning 1 test\nSIGSEGV"), "no counterexample"),
            (verdict("G2", false, "error[E0425]"), "does not compile"),
            (verdict("redundant", true, "\nrunning 0 tests\n"), "no model called"),
        ];
        for (verdict, reason) in misses {
            assert!(verdict.unwrap_err().contains(reason), "{reason}");
        }
    }
}
