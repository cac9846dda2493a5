//! The command as users run it. The first test to start builds it for loom or shuttle.

#![cfg(not(any(loom, shuttle)))]

use std::fs;
use std::process::Command;

/// The exit status, the output and the messages, for a file named relative to where the user stands.
fn explore(name: &str, text: &str, options: &[&str]) -> (i32, String, String) {
    explore_with(&[], name, text, options)
}

fn explore_with(variables: &[(&str, &str)], name: &str, text: &str, options: &[&str]) -> (i32, String, String) {
    let folder = env!("CARGO_TARGET_TMPDIR");
    fs::write(format!("{folder}/{name}"), format!("version = 1\n{text}")).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_explore"))
        .current_dir(folder)
        .envs(variables.iter().copied())
        .arg(name)
        .args(options)
        .output()
        .unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

fn values_of(json: &str, key: &str) -> Vec<String> {
    let json: serde_json::Value = json.parse().unwrap();
    json["outcomes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|outcome| outcome[key].as_str().unwrap().to_owned())
        .collect()
}

const RACE: &str = "[threads]\nsubmitter = ['execute a']\ncloser = ['shutdown']";

#[test]
fn lists_every_outcome_and_a_way_to_one() {
    let (status, output, _) = explore("race.toml", RACE, &["--show", "2"]);
    assert_eq!(status, 0);
    for expected in [
        "2 outcomes",
        "was exhaustive",
        "rejected (shut down)",
        "One way to outcome 2",
        "closer",
    ] {
        assert!(output.contains(expected), "no {expected:?} in {output}");
    }
    assert!(
        explore("race.toml", RACE, &["--show", "1", "--mermaid"])
            .1
            .contains("sequenceDiagram")
    );
    assert_eq!(explore("race.toml", RACE, &["--show", "3"]).0, 2);
}

/// Both orders leave the pool in one state, which a search that caches states must not take for one outcome.
#[test]
fn outcomes_that_differ_only_in_a_result_are_kept_apart() {
    let race =
        "calls = ['execute busy waits at g', 'submit a']\n[threads]\nx = ['cancel a']\ny = ['cancel a']\nz = ['purge']";
    let mut winners = values_of(&explore("results.toml", race, &["--json"]).1, "call 3");
    winners.dedup();
    assert_eq!(winners, ["false", "true"]);
}

#[test]
fn a_caller_may_stay_blocked() {
    let race = "[threads]\nwaiter = ['submit a waits at g', 'join a']\ncloser = ['shutdown']";
    let (status, output, _) = explore("blocked.toml", race, &["--json"]);
    assert_eq!(
        (status, values_of(&output, "call 2")),
        (0, vec!["blocked".into(), "no handle".into()])
    );
}

#[test]
fn a_call_after_a_blocked_one_is_shown_as_never_made() {
    let calls = "['await_termination', 'execute a']";
    for (name, text) in [
        ("never-made-in-thread.toml", format!("[threads]\nx = {calls}")),
        ("never-made-in-calls.toml", format!("calls = {calls}")),
    ] {
        let (_, output, _) = explore(name, &text, &[]);
        let row = output.lines().find(|line| line.contains("execute a"));
        assert!(row.is_some_and(|row| row.ends_with("never made")), "{output}");
    }
}

#[test]
fn shuttles_own_seed_variable_is_refused() {
    let variables = [("SHUTTLE_RANDOM_SEED", "7")];
    let (status, output, messages) = explore_with(&variables, "seed.toml", RACE, &["--sample", "--runs", "5"]);
    assert!(
        status == 2 && messages.contains("unset SHUTTLE_RANDOM_SEED"),
        "{messages}{output}"
    );
}

#[test]
fn moves_to_shuttle_when_loom_has_too_few_threads() {
    let race = "pool = { core = 3 }\n[threads]\nx = ['execute a']\ny = ['execute b']\nz = ['execute c']";
    let (status, output, messages) = explore("large.toml", race, &["--runs", "50"]);
    assert_eq!(status, 0);
    assert!(
        messages.contains("Moving to shuttle") && output.contains("not exhaustive"),
        "{messages}{output}"
    );
}

#[test]
fn a_call_that_the_models_lack_gets_its_line() {
    let (status, _, messages) = explore("invoke.toml", "\ncalls = ['invoke_all a']", &[]);
    assert!(
        status == 2 && messages.starts_with("error: invoke.toml:3: "),
        "{messages}"
    );
}
