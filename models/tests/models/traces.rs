//! Counterexamples: short, readable, and the same when replayed.

use std::assert_matches;
use std::sync::Arc;

use surepool::internals::Word;
use surepool_models::lab::{Does, Lab};
use surepool_models::search::{
    Plan, Scenario, Schedule, Stop, Strategy, ThreadName, begin_exploring, fail, name_thread, note, quiesce, spawn,
};
use surepool_models::trace::Trace;

use crate::sized;

fn plan() -> Plan {
    Plan::new(match cfg!(loom) {
        true => Strategy::Systematic,
        false => Strategy::Random { seed: 1, runs: 5_000 },
    })
}

fn trace_of(scenario: impl Fn() + Send + Sync + 'static) -> (Trace, Scenario) {
    let scenario: Scenario = Arc::new(scenario);
    let failure = plan().search(&scenario).expect_err("a fault was planted");
    (Trace::of(&scenario, &failure), scenario)
}

/// The scenario's mistake is to think that a pool which is not shut down will accept a task.
fn check_then_execute(caller: &'static str, task: &'static str) {
    let lab = Lab::new(sized(1, 1));
    name_thread(ThreadName::Caller(1), caller);
    lab.begin();
    lab.spawn(move |lab| {
        note(task);
        if !lab.is_shutdown() && lab.execute(task, Does::Return).is_err() {
            fail("hope", format!("{task} was rejected"));
        }
    });
    lab.shutdown();
    lab.finish();
}

#[test]
fn a_trace_has_the_fewest_preemptions_and_decoded_values() {
    let (trace, _) = trace_of(|| check_then_execute("producer", "upload"));
    let text = trace.to_string();
    assert_eq!(trace.failure().preemptions, 2, "{text}");
    let parts = [
        "hope broken: upload was rejected",
        "│ producer",
        "ctl = RUNNING, 0 workers",
        "ctl := SHUTDOWN, 0 workers",
        "[is preempted]",
        "shutdown  src/pool/terminate.rs:",
        "  producer is running",
    ];
    assert!(parts.iter().all(|part| text.contains(part)), "{text}");
}

#[test]
fn a_livelock_is_replayed_and_its_trace_cut_short() {
    let (trace, _) = trace_of(|| {
        let laps = Word::new("laps", 0);
        while laps.increment() < u64::MAX {}
    });
    let text = trace.to_string();
    assert!(
        text.starts_with("livelock") && text.contains("laps := 100") && text.contains("[and so on]"),
        "{text}"
    );
    assert!(text.lines().count() < 150, "{text}");
}

#[test]
fn a_trace_names_tasks_and_says_who_is_blocked_where() {
    let (trace, _) = trace_of(|| {
        let lab = Lab::new(sized(0, 1));
        lab.begin();
        lab.execute("up", Does::Return).unwrap();
        lab.finish_after(|_| fail("outcome", "at rest"));
    });
    let text = trace.table();
    let parts = [
        "returns task up",
        "  worker 1 sleeps, with a time limit (wait_for_task src/queue/",
    ];
    assert!(parts.iter().all(|part| text.contains(part)), "{text}");
}

#[test]
fn a_schedule_survives_as_text_and_fails_the_same_way_again() {
    let (trace, scenario) = trace_of(|| check_then_execute("producer", "upload"));
    let schedule = trace.failure().schedule.to_string().parse().unwrap();
    assert_eq!(
        Trace::replay(&scenario, &schedule).unwrap().to_string(),
        trace.to_string()
    );
    assert!(Trace::replay(&scenario, &"e0".parse().unwrap()).is_none());
    let error = "e0-c0x3-oops".parse::<Schedule>().unwrap_err();
    assert!(error.to_string().starts_with("\"oops\""));
}

#[test]
fn names_stay_text() {
    const NAME: &str = "x;\nA->>B: <b>%% `#1` \u{1b}[2J";
    let (plain, _) = trace_of(|| check_then_execute("producer", "upload"));
    let (odd, _) = trace_of(|| check_then_execute(NAME, NAME));
    let diagram = odd.mermaid();
    assert_eq!(diagram.lines().count(), plain.mermaid().lines().count());
    assert!(
        !diagram.contains(['<', '%', '`', '\u{1b}']) && !diagram.contains("A->>B"),
        "{diagram}"
    );
    assert!(!odd.table().contains('\u{1b}'));
}

#[test]
fn a_search_that_is_stopped_is_too_large_and_no_pass() {
    let scenario: Scenario = Arc::new(|| {
        let word = Arc::new(Word::new("word", 0));
        begin_exploring();
        for _ in 0..3 {
            let word = word.clone();
            spawn(move || assert!((0..8).all(|_| word.increment() < 24)));
        }
        quiesce();
    });
    let stop = plan().search_while(&scenario, |progress| progress.executions < 1_500);
    assert_matches!(stop, Err(Stop::TooLarge(progress)) if progress.executions >= 1_500);
}
