//! The verdicts, for people as they come, or as JSON at the end.

use std::collections::BTreeMap;
use std::io::{self, Write};

use explore::findings::observations_to_json;
use scenarios::compare::Verdict;
use scenarios::departures::Departure;
use scenarios::format::Scenario;
use scenarios::transcript::columns;
use serde_json::{Value, json};

use crate::race::Race;

#[derive(Default)]
pub struct Report {
    is_json: bool,
    jvm: String,
    entries: Vec<Value>,
    agree: usize,
    depart: usize,
    pub differ: usize,
    compared_to_the_end: usize,
    departures: BTreeMap<Departure, usize>,
}

impl Report {
    pub fn new(jvm: &str, is_json: bool) -> Self {
        let report = Self {
            is_json,
            jvm: jvm.to_owned(),
            ..Self::default()
        };
        report.say(&format!("JVM: {jvm}\n\n"));
        report
    }

    /// Counts a verdict without listing it.
    pub fn count(&mut self, verdict: &Verdict) {
        *match (&verdict.difference, verdict.departures.is_empty()) {
            (Some(_), _) => &mut self.differ,
            (None, true) => &mut self.agree,
            (None, false) => &mut self.depart,
        } += 1;
        self.compared_to_the_end += usize::from(verdict.difference.is_none() && verdict.parted_at.is_none());
        for departure in &verdict.departures {
            *self.departures.entry(*departure).or_default() += 1;
        }
    }

    pub fn list(&mut self, name: &str, scenario: &Scenario, verdict: &Verdict, race: Option<&Race>) {
        self.count(verdict);
        let departures: Vec<_> = verdict.departures.iter().map(Departure::to_string).collect();
        let (word, mut text) = match (&verdict.difference, departures.is_empty()) {
            (Some(difference), _) => ("differs", format!("differs\n{}", difference.table(scenario, "JDK"))),
            (None, true) => ("agrees", "agrees\n".to_owned()),
            (None, false) => ("departs", format!("departs as listed: {}\n", departures.join(", "))),
        };
        text.extend(
            verdict
                .parted_at
                .map(|call| format!("  from call {call} on, the pools hold different work\n")),
        );
        text.extend(race.map(|race| describe_race(scenario, race)));
        self.say(&format!("{name}: {text}"));

        let difference = verdict.difference.as_ref().map(|difference| {
            let keys: Vec<_> = difference.keys.iter().map(ToString::to_string).collect();
            let [ours, theirs] = [&difference.ours, &difference.theirs].map(observations_to_json);
            json!({ "place": difference.place, "keys": keys, "surepool": ours, "jdk": theirs })
        });
        self.entries.push(json!({
            "name": name,
            "verdict": word,
            "departures": departures,
            "parted_at": verdict.parted_at,
            "difference": difference,
            "race": race.map(race_to_json),
        }));
    }

    pub fn say(&self, text: &str) {
        if !self.is_json {
            print(text);
        }
    }

    pub fn finish(&self) {
        let Self {
            agree,
            depart,
            differ,
            compared_to_the_end,
            ..
        } = self;
        let total = agree + depart + differ;
        if self.is_json {
            let departures: BTreeMap<_, _> = self
                .departures
                .iter()
                .map(|(name, count)| (name.to_string(), count))
                .collect();
            let summary = json!({
                "scenarios": total, "agree": agree, "depart": depart, "differ": differ,
                "compared_to_the_end": compared_to_the_end, "departures": departures,
            });
            return print(&format!(
                "{:#}\n",
                json!({ "jvm": self.jvm, "scenarios": self.entries, "summary": summary })
            ));
        }
        print(&format!(
            "\n{total} scenario{}: {agree} agree, {depart} depart as listed, {differ} differ; \
             {compared_to_the_end} compared to their end\n",
            if total == 1 { "" } else { "s" }
        ));
        if !self.departures.is_empty() {
            let counts: Vec<_> = self
                .departures
                .iter()
                .map(|(name, count)| format!("{name} in {count}"))
                .collect();
            print(&format!(
                "Departures, which docs/audit.md explains: {}\n",
                counts.join(", ")
            ));
        }
    }
}

/// A reader that has seen enough, such as `head`, is no error.
fn print(text: &str) {
    io::stdout().write_all(text.as_bytes()).ok();
}

fn describe_race(
    scenario: &Scenario,
    Race {
        runs,
        findings,
        matched,
        defects,
    }: &Race,
) -> String {
    let (extent, claim) = match findings.is_exhaustive {
        true => ("exhaustive", "this pool cannot produce"),
        false => ("sampled", "no sample of this pool showed"),
    };
    let possible = findings.outcomes.len();
    let mut text = format!("  {runs} runs on the JVM showed {matched} of this pool's {possible} outcomes ({extent})\n");
    for (departure, seen, count) in defects {
        let rows: Vec<_> = seen
            .0
            .iter()
            .map(|(key, value)| vec![key.label(scenario), value.clone()])
            .collect();
        text += &format!(
            "  {departure}, in {count} runs, an outcome that {claim}:\n{}",
            columns("    ", &rows)
        );
    }
    text
}

fn race_to_json(race: &Race) -> Value {
    let defects = race.defects.iter().map(|(departure, seen, count)| {
        json!({ "departure": departure.to_string(), "runs": count, "outcome": observations_to_json(seen) })
    });
    json!({
        "runs": race.runs,
        "models": race.findings.to_json(),
        "matched": race.matched,
        "only_on_the_jvm": defects.collect::<Vec<_>>(),
    })
}
