//! The reader: what it makes of good files, and what it says of bad ones.

use std::assert_matches;
use std::time::Duration;

use scenarios::format::{Behaviour, Call, Kind, Policy, Queue, ReadError, Scenario, Task};

const CLEAN: &str = r#"version = 1
calls = ["submit a waits at gate", "set_keep_alive_time 5ms"]
[pool]
core = 2
queue = 3
policy = "caller_runs"
[threads]
zoe = ["cancel a interrupting"]
abe = ["shutdown_now"]
"#;

#[test]
fn a_clean_file_gives_its_scenario() {
    let Scenario {
        pool, calls, threads, ..
    } = CLEAN.parse().unwrap();
    assert_eq!((pool.kind, pool.core, pool.maximum), (Kind::Pool, 2, 2));
    assert_eq!((pool.queue, pool.policy), (Queue::Bounded(3), Policy::CallerRuns));
    let task = Task {
        name: "a".into(),
        behaviour: Behaviour::WaitsAt("gate".into()),
        priority: 0,
    };
    assert_eq!(
        calls,
        [Call::Submit(task), Call::SetKeepAliveTime(Duration::from_millis(5))]
    );
    assert_eq!([&threads[0].name, &threads[1].name], ["zoe", "abe"]);
    assert_eq!(threads[1].calls, [Call::ShutdownNow]);
}

#[test]
fn the_way_a_file_is_saved_or_typed_makes_no_difference() {
    let variants = [
        CLEAN.replace('\n', "\r\n"),
        format!("\u{feff}{CLEAN}"),
        CLEAN.to_uppercase(),
        CLEAN
            .replace("caller_runs", "CallerRuns")
            .replace("shutdown_now", " shutdownNow "),
        CLEAN.replace("5ms", "5 ms").replace("core = 2", "core = \"2\""),
    ];
    for variant in variants {
        assert_eq!(variant.parse::<Scenario>(), CLEAN.parse(), "{variant}");
    }
}

#[test]
fn a_mistake_gets_its_line_and_what_was_expected() {
    let mistakes = [
        ("version = 1", "version = 2", 1, "expected version 1"),
        ("version = 1", "", 1, "expected `version = 1`"),
        ("core = 2", "core = ", 4, "not valid TOML"),
        ("core = 2", "cores = 2", 4, "expected one of kind, core,"),
        ("core = 2", "core = -1", 4, "from 0 to 64"),
        ("core = 2", "core = 2\nCORE = 3", 5, "given twice"),
        ("core = 2", "core = 2\nmaximum = 1", 5, "from 2 to"),
        ("core = 2", "kind = 'scheduler'", 5, "a scheduler has no `queue`"),
        ("core = 2", "calls = []", 4, "above the first [table]"),
        ("queue = 3", "queue = 0", 5, "synchronous"),
        ("5ms", "5s", 2, "at most 1s"),
        ("5ms", "5", 2, "with its unit"),
        ("shutdown_now", "shutdwn", 9, "expected one of execute,"),
        ("shutdown_now", "execute", 9, "expected a task's name"),
        ("shutdown_now", "execute b explodes", 9, "`panics` or `waits`"),
        ("shutdown_now", "execute A", 9, "a task a already"),
        ("shutdown_now", "execute <b>", 9, "expected a name"),
        ("shutdown_now", "open gaet", 9, "no task waits at gaet"),
        ("shutdown_now", "schedule b after 1h", 9, "scheduler"),
        ("submit a", "execute a", 8, "a task with a handle"),
        ("abe", "ZOE", 9, "two threads named zoe"),
        ("[\"shutdown_now\"]", "\"shutdown_now\"", 9, "a list of calls"),
    ];
    for (from, to, line, expected) in mistakes {
        let mistake = CLEAN.replace(from, to).parse::<Scenario>().unwrap_err();
        assert!(
            mistake.line == line && mistake.message.contains(expected),
            "{to}: {mistake:?}"
        );
    }
}

#[test]
fn a_file_past_a_limit_is_refused() {
    let threads: String = (0..15).map(|number| format!("t{number} = ['purge']\n")).collect();
    let mistake = format!("{CLEAN}{threads}").parse::<Scenario>().unwrap_err();
    assert_eq!(
        (mistake.line, &*mistake.message),
        (24, "a scenario has at most 16 threads")
    );

    let calls = format!("version = 1\ncalls = [{}]", "'purge',".repeat(201));
    assert!(
        calls
            .parse::<Scenario>()
            .unwrap_err()
            .message
            .ends_with("at most 200 calls")
    );

    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("too-large.toml");
    std::fs::write(&path, format!("{CLEAN}{}", "#".repeat(70_000))).unwrap();
    assert_matches!(Scenario::read(&path), Err(ReadError::TooLarge(_)));
}

#[test]
fn every_shipped_scenario_reads_back_as_it_is_written() {
    for path in ["sequential", "races"]
        .into_iter()
        .flat_map(|folder| scenarios::shipped(folder).unwrap())
    {
        let scenario = Scenario {
            description: String::new(),
            ..Scenario::read(&path).unwrap()
        };
        assert_eq!(scenario.to_string().parse(), Ok(scenario));
    }
}
