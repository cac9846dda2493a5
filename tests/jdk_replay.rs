//! Compares the pool with transcripts that `cargo jdk-audit --record` took from a real JVM. No Java is needed.

#![cfg(not(any(loom, shuttle)))]

use std::collections::BTreeSet;
use std::fs;

use scenarios::compare::{Other, compare};
use scenarios::format::Scenario;
use scenarios::sequential::{Surepool, run};
use scenarios::transcript::Transcript;

#[test]
fn the_pool_does_what_the_jdk_did() {
    let mut departures = BTreeSet::new();
    for path in scenarios::shipped("sequential").unwrap() {
        let name = path.display();
        let scenario = Scenario::read(&path).unwrap();
        let recorded = fs::read_to_string(scenarios::recording_of(&path)).unwrap_or_default();
        let jdk: Transcript = recorded.parse().unwrap();
        assert!(
            jdk.0
                .iter()
                .map(|step| step.call.clone())
                .eq(scenario.calls.iter().map(ToString::to_string)),
            "{name} has no transcript of these calls: run `cargo jdk-audit --record` on JDK 25"
        );

        let verdict = compare(&scenario, &run::<Surepool>(&scenario).unwrap(), &jdk, Other::Jdk);
        if let Some(difference) = verdict.difference {
            panic!("{name} differs\n{}", difference.table(&scenario, "JDK"));
        }
        assert!(verdict.observations > 0, "{name} was not compared");
        departures.extend(verdict.departures.iter().map(|departure| departure.0));
    }
    assert_eq!(Vec::from_iter(departures), [5, 6, 7, 8, 9, 10, 14, 16, 19, 20]);
}
