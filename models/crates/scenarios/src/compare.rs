//! Finds the first difference between two pools that no departure excuses.

use std::collections::BTreeSet;

use crate::departures::{Departure, Sides};
use crate::format::Scenario;
use crate::transcript::{Key, NONE, Observations, Transcript, columns, without_remark};

#[derive(Debug, Default)]
pub struct Verdict {
    pub departures: BTreeSet<Departure>,
    /// The call from which the two pools hold different work by design, so that nothing more can be compared.
    pub parted_at: Option<usize>,
    pub difference: Option<Difference>,
}

#[derive(Debug)]
pub struct Difference {
    /// Where it was seen, such as `after call 3: shutdown`.
    pub place: String,
    pub keys: Vec<Key>,
    pub ours: Observations,
    pub theirs: Observations,
}

/// What this pool is compared with.
#[derive(Clone, Copy, PartialEq)]
pub enum Other {
    /// Every observation counts, and departures excuse some.
    Jdk,
    /// Only what the other pool reports counts, and nothing is excused.
    Peer,
}

pub fn compare(scenario: &Scenario, ours: &Transcript, theirs: &Transcript, other: Other) -> Verdict {
    let mut verdict = Verdict::default();
    let nothing = Observations::default();
    let mut before = (&nothing, &nothing);
    for (number, call) in (1..).zip(&scenario.calls) {
        let [ours, theirs] = [ours, theirs].map(|side| side.0.get(number - 1).map_or(&nothing, |step| &step.seen));
        let sides = Sides { scenario, ours, theirs };
        if let Some(departure) = sides.parting().filter(|_| other == Other::Jdk) {
            verdict.departures.insert(departure);
            verdict.parted_at = Some(number);
            break;
        }
        // A difference is judged once, when it appears.
        let is_new = |key: &&Key| (before.0.0.get(key), before.1.0.get(key)) != (ours.0.get(key), theirs.0.get(key));
        let mut keys = Vec::new();
        for key in differing(ours, theirs).filter(is_new) {
            match other {
                Other::Jdk => match sides.excuse(key) {
                    Some(departure) => verdict.departures.extend([departure]),
                    None => keys.push(key.clone()),
                },
                Other::Peer => keys.extend(theirs.0.contains_key(key).then(|| key.clone())),
            }
        }
        let is_stuck = [ours, theirs].into_iter().any(is_stuck);
        if is_stuck || !keys.is_empty() {
            let (place, ours, theirs) = (format!("after call {number}: {call}"), ours.clone(), theirs.clone());
            verdict.difference = Some(Difference {
                place,
                keys,
                ours,
                theirs,
            });
            break;
        }
        before = (ours, theirs);
    }
    verdict
}

/// The keys whose values differ by more than a remark.
pub fn differing<'a>(ours: &'a Observations, theirs: &'a Observations) -> impl Iterator<Item = &'a Key> {
    let differs = |key: &&Key| without_remark(ours.get((*key).clone())) != without_remark(theirs.get((*key).clone()));
    ours.keys_with(theirs).into_iter().filter(differs)
}

fn is_stuck(side: &Observations) -> bool {
    side.get("quiet") != NONE || side.0.is_empty()
}

impl Difference {
    pub fn is_of_a_stuck_pool(&self) -> bool {
        is_stuck(&self.ours) || is_stuck(&self.theirs)
    }

    /// Both sides next to each other, with a mark on each row that differs.
    pub fn table(&self, scenario: &Scenario, their_name: &str) -> String {
        let mut rows = vec![["", "", "surepool", their_name].map(String::from).to_vec()];
        for key in self.ours.keys_with(&self.theirs) {
            let differs = self.keys.contains(key);
            if differs || self.theirs.0.contains_key(key) {
                let mark = if differs { "!" } else { "" };
                let row = [
                    mark,
                    &key.label(scenario),
                    self.ours.get(key.clone()),
                    self.theirs.get(key.clone()),
                ];
                rows.push(row.map(String::from).to_vec());
            }
        }
        format!("  {}\n{}", self.place, columns("  ", &rows))
    }
}
