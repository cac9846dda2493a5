//! The audit can fail. These tests need a JDK.

#![cfg(not(any(loom, shuttle)))]

use explore::findings::Findings;
use jdk_audit::jvm::Jvm;
use jdk_audit::{generate, race};
use scenarios::format::{Call, Pool, Scenario};
use scenarios::sequential::{Stage, Subject, Surepool};
use scenarios::transcript::Observations;

/// This pool, but its `shutdown` interrupts running tasks and abandons queued ones.
struct Impatient(Surepool);

impl Subject for Impatient {
    fn build(pool: &Pool, stage: &Stage) -> Option<Self> {
        Surepool::build(pool, stage).map(Self)
    }

    fn has_call(_: &Call) -> bool {
        true
    }

    fn perform(&self, call: &Call) -> String {
        if *call == Call::Shutdown {
            self.0.perform(&Call::ShutdownNow);
        }
        self.0.perform(call)
    }

    fn is_quiet(&self) -> bool {
        self.0.is_quiet()
    }

    fn observe(&self, seen: &mut Observations) {
        self.0.observe(seen);
    }

    fn stop(&self) {
        self.0.stop();
    }
}

#[test]
fn a_wrong_pool_is_caught_with_a_small_scenario() {
    let found = generate::search::<Impatient>(&mut Jvm::start().unwrap(), 200, 1, |_| {}).unwrap();
    let (scenario, verdict) = found.expect("a difference");
    println!("{scenario}\n{}", verdict.difference.unwrap().table(&scenario, "JDK"));
    assert!(scenario.calls.len() <= 3 && scenario.calls.contains(&Call::Shutdown));
}

#[test]
fn an_outcome_that_the_models_lack_is_a_difference() {
    let scenario: Scenario = "version = 1\n[threads]\nx = ['execute a']\ny = ['shutdown']"
        .parse()
        .unwrap();
    let seen = Jvm::start().unwrap().outcomes(&scenario, 200).unwrap();
    assert_eq!(seen.len(), 2, "accepted and rejected");
    let only_one = Findings {
        outcomes: vec![seen[0].0.clone()],
        is_exhaustive: true,
        extent: String::new(),
    };
    assert!(race::judge(&scenario, only_one, seen).0.difference.is_some());
}

#[test]
fn a_missing_jvm_gets_advice() {
    let audit = std::process::Command::new(env!("CARGO_BIN_EXE_jdk-audit"))
        .env("JAVA_HOME", "no-such-jdk")
        .output()
        .unwrap();
    assert_eq!(audit.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&audit.stderr).contains("install a JDK"));
}

#[test]
fn the_jvm_shows_a_call_after_a_blocked_one_as_never_made() {
    let scenario: Scenario = "version = 1\n[threads]\nx = ['await_termination', 'shutdown']"
        .parse()
        .unwrap();
    let seen = Jvm::start().unwrap().outcomes(&scenario, 1).unwrap();
    assert_eq!(
        ["call 1", "call 2"].map(|key| seen[0].0.get(key)),
        ["blocked", "never made"]
    );
}
