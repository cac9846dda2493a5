//! Runs a scenario one call at a time on real threads, and notes what can be seen whenever the pool is quiet.
//!
//! What is under test is a [`Subject`]. `jdk-audit/examples/other_pools.rs` implements it for two published pools.

mod census;
mod stage;
mod surepool_subject;

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

pub use stage::Stage;
pub use surepool_subject::Surepool;

use crate::compare::{IS_A_RACE, Other, compare};
use crate::format::{Call, Pool, Scenario};
use crate::transcript::{BLOCKED, Key, Observations, Step, Transcript};
use crate::verdict::Verdict;

/// A pool that takes longer than this to become quiet is reported as stuck.
const WATCHDOG: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_micros(500);

/// A pool under test.
pub trait Subject: Sized + Send + Sync + 'static {
    /// `None` if the pool cannot be set up this way. Its tasks come from [`Stage::job`].
    fn build(pool: &Pool, stage: &Stage) -> Option<Self>;

    /// Whether the pool has this call. Gates are the stage's business.
    fn has_call(call: &Call) -> bool;

    /// Makes a call, on a thread of its own, and gives its result in the words of docs/scenarios.md.
    fn perform(&self, call: &Call) -> String;

    /// Whether nothing more will happen until the next call.
    fn is_quiet(&self) -> bool;

    /// Adds the counters that the pool has. The stage adds the calls' results and the tasks.
    fn observe(&self, seen: &mut Observations);

    /// Ends the pool's threads. Every gate is open by then.
    fn stop(&self) {}
}

/// Runs the scenario on the subject and on this pool, and compares the two.
pub fn compare_with<S: Subject>(scenario: &Scenario) -> Verdict {
    match run::<S>(scenario).and_then(|theirs| Ok((run::<Surepool>(scenario)?, theirs))) {
        Ok((ours, theirs)) => compare(scenario, &ours, &theirs, Other::Peer),
        Err(reason) => Verdict::nothing_compared(&reason),
    }
}

/// On failure, why the scenario does not apply to this subject.
pub fn run<S: Subject>(scenario: &Scenario) -> Result<Transcript, String> {
    if scenario.is_racing() {
        return Err(IS_A_RACE.to_owned());
    }
    let is_lacking = |call: &&Call| !matches!(call, Call::Open(_)) && !S::has_call(call);
    if let Some(call) = scenario.calls.iter().find(is_lacking) {
        return Err(format!("the pool has no `{}`", call.verb()));
    }
    let stage = Stage::default();
    let subject = Arc::new(S::build(&scenario.pool, &stage).ok_or("the pool cannot be set up this way")?);
    let mut steps = Vec::new();
    for (number, call) in (1..).zip(&scenario.calls) {
        begin(&subject, &stage, number, call.clone());
        let mut seen = Observations::default();
        let is_quiet = settle(&*subject, &stage);
        stage.observe(&mut seen);
        subject.observe(&mut seen);
        if !is_quiet {
            seen.set("quiet", format!("not after {WATCHDOG:?}"));
        }
        steps.push(Step {
            call: call.to_string(),
            seen,
        });
        if !is_quiet {
            break;
        }
    }
    stage.open_all();
    // Not waited for, since a pool that is wrong may never end.
    thread::spawn(move || subject.stop());
    Ok(Transcript(steps))
}

fn begin<S: Subject>(subject: &Arc<S>, stage: &Stage, number: usize, call: Call) {
    stage.note(Key::Call(number), BLOCKED);
    let (subject, for_caller) = (subject.clone(), stage.clone());
    let caller = move || {
        let result = match &call {
            Call::Open(gate) => {
                for_caller.open(gate);
                "ok".to_owned()
            }
            _ => subject.perform(&call),
        };
        for_caller.note(Key::Call(number), result);
    };
    stage.census().spawn(caller).expect("a thread for the call");
}

fn settle(subject: &impl Subject, stage: &Stage) -> bool {
    let start = Instant::now();
    while start.elapsed() < WATCHDOG {
        stage.census().await_sleep_of_all(40 * POLL);
        if subject.is_quiet() {
            return true;
        }
        thread::sleep(POLL);
    }
    false
}
