//! The stock JDK's races leave the evidence that their excuses ask for. These tests need a JDK.

#![cfg(not(any(loom, shuttle)))]

use jdk_audit::jvm::Jvm;
use scenarios::departures::{Departure, defect};
use scenarios::format::Scenario;

/// Repeats a race until some runs end with the pool stuck, and judges each of those ends.
#[track_caller]
fn assert_stuck_by(number: u8, scenario: &Scenario) {
    let mut jvm = Jvm::start().unwrap();
    let causes = (0..100).find_map(|_| {
        let outcomes = jvm.outcomes(scenario, 200).unwrap().into_iter();
        let stuck = outcomes.filter(|(seen, _)| seen.get("state") == "terminating");
        let causes: Vec<_> = stuck.map(|(seen, _)| defect(scenario, &seen)).collect();
        (!causes.is_empty()).then_some(causes)
    });
    let causes = causes.expect("the race never went wrong");
    assert_eq!(causes, vec![Some(Departure(number)); causes.len()]);
}

fn shipped(race: &str) -> Scenario {
    Scenario::read(&scenarios::repository().join("models/scenarios/races").join(race)).unwrap()
}

#[test]
fn a_task_stranded_by_a_caller_that_backs_out_is_d1() {
    assert_stuck_by(1, &shipped("two-callers-and-shutdown.toml"));
}

#[test]
fn a_worker_left_asleep_by_an_eviction_is_d2() {
    assert_stuck_by(2, &shipped("eviction-and-shutdown.toml"));
}

#[test]
fn a_task_stranded_by_the_factory_is_d6() {
    let race = "version = 1\n[threads]\nx = ['execute a', 'shutdown']\ny = ['break factory']";
    assert_stuck_by(6, &race.parse().unwrap());
}
