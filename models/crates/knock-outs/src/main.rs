//! `cargo knock-outs`: removes each guard of the protocol in a scratch copy, and requires that a model fail.

mod catalogue;
mod page;
mod scratch;

use std::collections::HashMap;
use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use lexopt::prelude::*;

use catalogue::{Area, KnockOut};
use scratch::{Finding, Scratch};

const USAGE: &str = "usage: cargo knock-outs [--check | --list | NAME... | --apply NAME --to DIR]";
const PAGE: &str = "docs/knock-outs.md";

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let (mut flags, mut names, mut tree) = (Vec::new(), Vec::new(), None);
    let mut arguments = lexopt::Parser::from_env();
    while let Some(argument) = arguments.next()? {
        match argument {
            Long(flag @ ("check" | "list" | "apply")) => flags.push(flag.to_owned()),
            Long("to") => tree = Some(PathBuf::from(arguments.value()?)),
            Long("help") | Short('h') => return Ok(writeln!(stdout(), "{USAGE}")?),
            Value(name) => names.push(name.string()?),
            _ => bail!("{}\n{USAGE}", argument.unexpected()),
        }
    }

    let root = Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(3)
        .context("no workspace")?;
    let areas = catalogue::load(root)?;
    let all: Vec<_> = areas.iter().flat_map(|area| &area.knock_outs).collect();
    let find = |name: &String| {
        let found = all.iter().find(|knock_out| knock_out.name.eq_ignore_ascii_case(name));
        found
            .copied()
            .with_context(|| format!("there is no knock-out called {name}; --list shows them"))
    };
    let named = names.iter().map(find).collect::<Result<Vec<_>>>()?;
    match (flags.join(" ").as_str(), &named[..], tree) {
        ("", [], None) => catalogue::write(&root.join(PAGE), &fresh_page(root, &areas, &all)?),
        ("", _, None) => run_each(root, &named, true).map(drop),
        ("check", [], None) => check_page(&catalogue::read(&root.join(PAGE))?, &fresh_page(root, &areas, &all)?),
        ("list", [], None) => list(root, &all),
        ("apply", [knock_out], Some(tree)) => {
            let is_own = tree
                .canonicalize()
                .is_ok_and(|tree| root.canonicalize().is_ok_and(|root| root == tree));
            ensure!(!is_own, "{} is the repository itself, and not a copy", tree.display());
            knock_out.apply(&tree).context(knock_out.name.clone())
        }
        _ => bail!(USAGE),
    }
}

fn list(root: &Path, all: &[&KnockOut]) -> Result<()> {
    for knock_out in all {
        let files = Vec::from_iter(knock_out.files()).join(",");
        writeln!(stdout(), "{}\t{}\t{files}", knock_out.name, knock_out.guarantee)?;
    }
    check_that_they_apply(root, all)
}

/// Takes no build, so it comes before any.
fn check_that_they_apply(root: &Path, knock_outs: &[&KnockOut]) -> Result<()> {
    let fault = |knock_out: &&KnockOut| {
        knock_out
            .edited(root)
            .err()
            .map(|error| format!("{}: {error:#}", knock_out.name))
    };
    let faults: Vec<_> = knock_outs.iter().filter_map(fault).collect();
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}

fn run_each<'a>(root: &Path, knock_outs: &[&'a KnockOut], shows_traces: bool) -> Result<HashMap<&'a str, Finding>> {
    check_that_they_apply(root, knock_outs)?;
    let scratch = Scratch::copy_of(root)?;
    let (mut findings, mut failed) = (HashMap::new(), Vec::new());
    for knock_out in knock_outs {
        let (name, start) = (knock_out.name.as_str(), Instant::now());
        let finding = scratch.run(knock_out);
        let verdict = match &finding {
            Ok(Finding::Broken { trace, .. }) if shows_traces => format!("caught\n{trace}\n"),
            Ok(Finding::Broken { .. }) => format!("caught, {}", knock_out.guarantee),
            Ok(Finding::Redundant) => "redundant".to_owned(),
            Err(error) => format!("FAILED: {error:#}\n"),
        };
        writeln!(stdout(), "{name} ({:.1} s): {verdict}", start.elapsed().as_secs_f64())?;
        match finding {
            Ok(finding) => drop(findings.insert(name, finding)),
            Err(_) => failed.push(name),
        }
    }
    ensure!(
        failed.is_empty(),
        "{} of {} failed: {}",
        failed.len(),
        knock_outs.len(),
        failed.join(" ")
    );
    Ok(findings)
}

fn fresh_page(root: &Path, areas: &[Area], all: &[&KnockOut]) -> Result<String> {
    page::render(root, areas, &run_each(root, all, false)?)
}

fn check_page(kept: &str, fresh: &str) -> Result<()> {
    let same_lines = kept
        .lines()
        .zip(fresh.lines())
        .take_while(|(kept, fresh)| kept == fresh);
    let line = same_lines.count() + 1;
    ensure!(
        kept.lines().eq(fresh.lines()),
        "{PAGE} is stale from line {line} on; `cargo knock-outs` writes it again"
    );
    Ok(())
}

#[test]
fn a_page_is_stale_unless_only_its_line_endings_differ() {
    assert!(check_page("a\r\nb\r\n", "a\nb\n").is_ok());
    for kept in ["a\nx\n", "a\n"] {
        assert!(
            check_page(kept, "a\nb\n")
                .unwrap_err()
                .to_string()
                .contains("stale from line 2")
        );
    }
}
