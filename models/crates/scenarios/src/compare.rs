//! Finds the first difference between two pools that no departure excuses.

use std::collections::BTreeSet;

use crate::departures::Sides;
use crate::format::Scenario;
use crate::transcript::{Key, Observations, Transcript, without_remark};
use crate::verdict::{Difference, Verdict};

/// Why a scenario with threads has no transcript.
pub(crate) const IS_A_RACE: &str = "the scenario has threads, and a race has no one transcript";

/// What this pool is compared with.
#[derive(Clone, Copy, PartialEq)]
pub enum Other {
    /// Every observation counts, and departures excuse some.
    Jdk,
    /// Calls and tasks count, with such counters and handles as the other pool reports. Nothing is excused.
    Peer,
}

pub fn compare(scenario: &Scenario, ours: &Transcript, theirs: &Transcript, other: Other) -> Verdict {
    if scenario.is_racing() {
        return Verdict::nothing_compared(IS_A_RACE);
    }
    let (mut verdict, mut unreported, mut has_seen_an_effect) = (Verdict::default(), BTreeSet::new(), false);
    let nothing = Observations::default();
    let mut before = (&nothing, &nothing);
    for (number, call) in (1..).zip(&scenario.calls) {
        let [ours, theirs] = [ours, theirs].map(|side| side.0.get(number - 1).map_or(&nothing, |step| &step.seen));
        let sides = Sides { scenario, ours, theirs };
        if let Some(departure) = sides.parting(number).filter(|_| other == Other::Jdk) {
            verdict.departures.insert(departure);
            let gap = format!("from call {number} on, where the pools hold different work ({departure})");
            verdict.not_compared.push(gap);
            break;
        }
        let mut keys = Vec::new();
        for key in comparable(ours, theirs) {
            if other == Other::Peer && matches!(key, Key::Pool(_) | Key::Handle(_)) && !theirs.0.contains_key(key) {
                unreported.insert(key);
                continue;
            }
            verdict.observations += 1;
            has_seen_an_effect |= !matches!(key, Key::Call(_));
            // A difference is judged once, when it appears.
            let is_new = (before.0.0.get(key), before.1.0.get(key)) != (ours.0.get(key), theirs.0.get(key));
            if is_new && differs(key, ours, theirs) {
                match sides.excuse(key).filter(|_| other == Other::Jdk) {
                    Some(departure) => verdict.departures.extend([departure]),
                    None => keys.push(key.clone()),
                }
            }
        }
        if ours.is_stuck() || theirs.is_stuck() || !keys.is_empty() {
            let (place, ours, theirs) = (format!("after call {number}: {call}"), ours.clone(), theirs.clone());
            verdict.difference = Some(Difference {
                place,
                keys,
                ours,
                theirs,
            });
            if number < scenario.calls.len() {
                verdict
                    .not_compared
                    .push(format!("from call {} on, after the difference", number + 1));
            }
            break;
        }
        before = (ours, theirs);
    }
    // Answering `ok` takes no pool.
    if other == Other::Peer && verdict.difference.is_none() && !has_seen_an_effect {
        return Verdict::nothing_compared("the other pool showed nothing but the calls' results");
    }
    if !unreported.is_empty() {
        let names: Vec<_> = unreported.iter().map(ToString::to_string).collect();
        verdict
            .not_compared
            .push(format!("{}, which the other pool does not report", names.join(", ")));
    }
    verdict
}

/// The keys of either side, less the evidence.
pub fn comparable<'a>(ours: &'a Observations, theirs: &'a Observations) -> impl Iterator<Item = &'a Key> {
    ours.keys_with(theirs)
        .into_iter()
        .filter(|key| !matches!(key, Key::Evidence(_)))
}

/// Whether the values differ by more than a remark.
pub fn differs(key: &Key, ours: &Observations, theirs: &Observations) -> bool {
    without_remark(ours.get(key.clone())) != without_remark(theirs.get(key.clone()))
}
