//! The report tells what was compared from what was not.

#![cfg(not(any(loom, shuttle)))]

use explore::findings::Findings;
use jdk_audit::race;
use jdk_audit::report::Report;
use scenarios::format::Scenario;
use serde_json::json;

const RAN: &str = "task b = returned\nstate = terminated\npool_size = 0\nqueue_len = 0";
const D1: &str =
    "task b = waiting\nstate = terminating\npool_size = 0\nqueue_len = 1\nevidence relied_on_abandoned_thread = b";

/// The report on a race that ended in each of these ways on the JVM, so many times.
fn report(seen: &[(&str, usize)]) -> Report {
    let scenario: Scenario = "version = 1\n[threads]\nx = ['execute a']\ny = ['execute b', 'shutdown']"
        .parse()
        .unwrap();
    let findings = Findings {
        outcomes: vec![RAN.parse().unwrap()],
        is_exhaustive: true,
        extent: String::new(),
    };
    let seen = seen.iter().map(|(outcome, runs)| (outcome.parse().unwrap(), *runs));
    let (verdict, race) = race::judge(&scenario, findings, seen.collect());
    let mut report = Report::new("a JVM", true);
    report.list("race.toml", &scenario, &verdict, Some(&race));
    report
}

#[test]
fn runs_that_end_in_a_defect_are_left_out_of_the_count() {
    let report = report(&[(RAN, 7), (D1, 3)]);
    let entry = &report.to_json()["scenarios"][0];
    assert_eq!(
        (&entry["verdict"], &entry["observations"]),
        (&json!("departs"), &json!(7 * 4))
    );
    assert!(entry["not_compared"][0].as_str().unwrap().starts_with("3 of 10 runs"));
    assert!(
        report
            .summary()
            .contains("0 compared in full and 1 in part, on 28 observations")
    );
    assert_eq!(report.exit_status(), 0);
}

#[test]
fn a_scenario_with_nothing_compared_does_not_pass() {
    let report = report(&[(D1, 3)]);
    let json = report.to_json();
    assert_eq!(json["scenarios"][0]["verdict"], "not compared");
    assert_eq!(json["summary"]["not_compared"], 1);
    assert!(
        report
            .summary()
            .contains("0 agree, 0 depart as listed, 0 differ, 1 not compared")
    );
    assert_eq!(report.exit_status(), 2);
}
