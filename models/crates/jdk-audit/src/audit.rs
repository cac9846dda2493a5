//! Sequential scenarios, on both sides.

use std::sync::Mutex;
use std::thread;

use scenarios::compare::{Other, compare};
use scenarios::format::Scenario;
use scenarios::sequential::{self, Subject};
use scenarios::verdict::Verdict;

use crate::Result;
use crate::jvm::Jvm;

/// Scenarios mostly wait for threads to fall asleep, so several run at once.
const LANES: usize = 16;

pub struct Audited {
    pub verdict: Verdict,
    pub jdk_transcript: String,
}

pub fn audit<S: Subject>(jvm: &mut Jvm, scenarios: &[Scenario]) -> Result<Vec<Audited>> {
    let to_do = Mutex::new(scenarios.iter().enumerate());
    let ours = Mutex::new(vec![None; scenarios.len()]);
    let next = || to_do.lock().unwrap().next();
    let theirs = thread::scope(|scope| {
        for _ in 0..LANES.min(scenarios.len()) {
            scope.spawn(|| {
                while let Some((index, scenario)) = next() {
                    let transcript = sequential::run::<S>(scenario);
                    ours.lock().unwrap()[index] = Some(transcript);
                }
            });
        }
        jvm.transcripts(scenarios)
    })?;
    let sides = scenarios.iter().zip(ours.into_inner().unwrap()).zip(theirs);
    sides
        .map(|((scenario, ours), jdk_transcript)| {
            let verdict = match ours.expect("a lane took each scenario") {
                Ok(ours) => compare(scenario, &ours, &jdk_transcript.parse()?, Other::Jdk),
                Err(reason) => Verdict::nothing_compared(&reason),
            };
            Ok(Audited {
                verdict,
                jdk_transcript,
            })
        })
        .collect()
}
