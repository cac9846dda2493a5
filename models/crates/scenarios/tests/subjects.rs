//! A subject agrees only on what was compared.

#![cfg(not(any(loom, shuttle)))]

use scenarios::compare::{Other, compare};
use scenarios::format::{Call, Pool, Scenario};
use scenarios::sequential::{Stage, Subject, Surepool, compare_with};
use scenarios::transcript::{Observations, Transcript};
use scenarios::verdict::Conclusion;

/// Answers `ok` to everything but `purge`, which it lacks. It runs each task on its caller, or none at all.
struct Minimal<const RUNS_TASKS: bool>(Stage);

impl<const RUNS_TASKS: bool> Subject for Minimal<RUNS_TASKS> {
    fn build(_: &Pool, stage: &Stage) -> Option<Self> {
        Some(Self(stage.clone()))
    }

    fn has_call(call: &Call) -> bool {
        *call != Call::Purge
    }

    fn perform(&self, call: &Call) -> String {
        if RUNS_TASKS {
            call.tasks().iter().for_each(|task| self.0.job(task)());
        }
        "ok".to_owned()
    }

    fn is_quiet(&self) -> bool {
        true
    }

    fn observe(&self, _: &mut Observations) {}
}

fn scenario(text: &str) -> Scenario {
    format!("version = 1\n{text}").parse().unwrap()
}

#[test]
fn a_subject_that_runs_nothing_agrees_on_no_shipped_scenario() {
    for path in scenarios::shipped("sequential").unwrap() {
        let verdict = compare_with::<Minimal<false>>(&Scenario::read(&path).unwrap());
        assert_ne!(verdict.conclusion(), Conclusion::Agrees, "{}", path.display());
    }
}

#[test]
fn a_task_that_a_subject_never_took_is_a_difference() {
    let verdict = compare_with::<Minimal<false>>(&scenario("calls = ['execute a', 'shutdown']"));
    assert_eq!(verdict.difference.unwrap().keys, ["task a".into()]);
    assert_eq!(verdict.not_compared[0], "from call 2 on, after the difference");
}

#[test]
fn results_alone_are_not_a_comparison() {
    let verdict = compare_with::<Minimal<false>>(&scenario("calls = ['shutdown']"));
    assert_eq!(verdict.conclusion(), Conclusion::NotCompared);
}

#[test]
fn a_race_is_not_compared_step_by_step() {
    let race = scenario("calls = ['execute a']\n[threads]\nx = ['execute b']");
    let set_up: Transcript = "> execute a\ncall 1 = ok\ntask a = returned".parse().unwrap();
    for verdict in [
        compare_with::<Surepool>(&race),
        compare(&race, &set_up, &set_up, Other::Jdk),
    ] {
        let text = verdict.to_text(&race, "other");
        assert!(
            text.starts_with("not compared (0 observations)") && text.contains("has threads"),
            "{text}"
        );
    }
}

#[test]
fn a_call_that_a_subject_lacks_is_named() {
    let verdict = compare_with::<Minimal<true>>(&scenario("calls = ['execute a', 'purge']"));
    assert_eq!(verdict.conclusion(), Conclusion::NotCompared);
    assert_eq!(verdict.not_compared, ["everything, since the pool has no `purge`"]);
}

#[test]
fn an_agreement_counts_its_observations_and_names_the_rest() {
    let verdict = compare_with::<Minimal<true>>(&scenario("calls = ['submit a']"));
    assert_eq!((verdict.conclusion(), verdict.observations), (Conclusion::Agrees, 2));
    assert!(!verdict.is_complete());
    assert!(
        verdict.not_compared[0].starts_with("handle a, active_count, "),
        "{verdict:?}"
    );
}
