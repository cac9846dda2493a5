//! Racing scenarios: each outcome that the JVM shows must be one that the models allow, or a listed departure.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use explore::findings::Findings;
use scenarios::compare::{comparable, differs};
use scenarios::departures::{Departure, Sides, defect};
use scenarios::format::Scenario;
use scenarios::transcript::{Key, Observations};
use scenarios::verdict::{Difference, Verdict};

use crate::Result;
use crate::jvm::Jvm;

pub struct Race {
    pub runs: usize,
    pub findings: Findings,
    /// How many of the models' outcomes the JVM showed.
    pub matched: usize,
    /// The JVM's outcomes that this pool cannot produce and a departure names, and how often each was seen.
    pub defects: Vec<(Departure, Observations, usize)>,
}

pub fn audit(jvm: &mut Jvm, path: &Path, scenario: &Scenario, runs: usize, seconds: u64) -> Result<(Verdict, Race)> {
    let arguments = [
        "--json".into(),
        format!("--seconds={seconds}").into(),
        "--".into(),
        path.into(),
    ];
    let findings = match explore::launch::search(scenario, &arguments, false)? {
        (0, json) => Findings::from_json(&json.parse()?).ok_or("the search gave no outcomes")?,
        _ => return Err(format!("the search failed; run `cargo explore {}` to see why", path.display()).into()),
    };
    Ok(judge(scenario, findings, jvm.outcomes(scenario, runs)?))
}

pub fn judge(scenario: &Scenario, findings: Findings, seen: Vec<(Observations, usize)>) -> (Verdict, Race) {
    let runs = seen.iter().map(|(_, count)| count).sum();
    let (mut verdict, mut matched, mut defects) = (Verdict::default(), BTreeSet::new(), Vec::new());
    let mut runs_with_a_defect = BTreeMap::new();
    for (theirs, count) in seen {
        let distances = findings
            .outcomes
            .iter()
            .map(|ours| (Distance::between(scenario, ours, &theirs), ours));
        let nearest = distances.min_by_key(|(distance, _)| (distance.unexcused.len(), distance.excuses.len()));
        let (Distance { unexcused, excuses }, ours) = nearest.expect("a search has an outcome");
        let observations = count * comparable(ours, &theirs).count();
        if unexcused.is_empty() {
            verdict.observations += observations;
            matched.insert(ours.clone());
            verdict.departures.extend(excuses);
        } else if let Some(departure) = defect(scenario, &theirs) {
            verdict.departures.insert(departure);
            *runs_with_a_defect.entry(departure).or_insert(0) += count;
            defects.push((departure, theirs, count));
        } else {
            verdict.observations += observations;
            verdict.difference.get_or_insert(Difference {
                place: format!("in {count} of {runs} runs on the JVM, shown beside this pool's nearest outcome"),
                keys: unexcused,
                ours: ours.clone(),
                theirs,
            });
        }
    }
    let gaps = runs_with_a_defect.iter().map(|(departure, count)| {
        format!("{count} of {runs} runs, which {departure} took to an end that this pool has no match for")
    });
    verdict.not_compared.extend(gaps);
    (
        verdict,
        Race {
            runs,
            findings,
            matched: matched.len(),
            defects,
        },
    )
}

#[derive(Default)]
struct Distance {
    unexcused: Vec<Key>,
    excuses: Vec<Departure>,
}

impl Distance {
    fn between(scenario: &Scenario, ours: &Observations, theirs: &Observations) -> Self {
        let mut distance = Self::default();
        for key in comparable(ours, theirs).filter(|key| differs(key, ours, theirs)) {
            match (Sides { scenario, ours, theirs }).excuse(key) {
                Some(departure) => distance.excuses.push(departure),
                None => distance.unexcused.push(key.clone()),
            }
        }
        distance
    }
}
