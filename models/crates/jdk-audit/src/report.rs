//! The verdicts, for people as they come, or as JSON at the end.

use std::collections::BTreeMap;
use std::io::{self, Write};

use explore::findings::observations_to_json;
use scenarios::departures::Departure;
use scenarios::format::Scenario;
use scenarios::transcript::columns;
use scenarios::verdict::{Conclusion, Verdict};
use serde_json::{Value, json};

use crate::race::Race;

#[derive(Default)]
pub struct Report {
    is_json: bool,
    jvm: String,
    entries: Vec<Value>,
    agree: usize,
    depart: usize,
    differ: usize,
    not_compared: usize,
    compared_in_full: usize,
    observations: usize,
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
        *match verdict.conclusion() {
            Conclusion::Agrees => &mut self.agree,
            Conclusion::Departs => &mut self.depart,
            Conclusion::Differs => &mut self.differ,
            Conclusion::NotCompared => &mut self.not_compared,
        } += 1;
        self.compared_in_full += usize::from(verdict.is_complete());
        self.observations += verdict.observations;
        for departure in &verdict.departures {
            *self.departures.entry(*departure).or_default() += 1;
        }
    }

    pub fn list(&mut self, name: &str, scenario: &Scenario, verdict: &Verdict, race: Option<&Race>) {
        self.count(verdict);
        let departures: Vec<_> = verdict.departures.iter().map(Departure::to_string).collect();
        let word = match verdict.conclusion() {
            Conclusion::Agrees => "agrees",
            Conclusion::Departs => "departs",
            Conclusion::Differs => "differs",
            Conclusion::NotCompared => "not compared",
        };
        let mut text = verdict.to_text(scenario, "JDK");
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
            "observations": verdict.observations,
            "not_compared": verdict.not_compared,
            "difference": difference,
            "race": race.map(race_to_json),
        }));
    }

    pub fn say(&self, text: &str) {
        if !self.is_json {
            print(text);
        }
    }

    pub fn exit_status(&self) -> u8 {
        match (self.differ, self.not_compared) {
            (0, 0) => 0,
            (0, _) => 2,
            _ => 1,
        }
    }

    pub fn finish(&self) {
        print(&if self.is_json {
            format!("{:#}\n", self.to_json())
        } else {
            self.summary()
        });
    }

    pub fn to_json(&self) -> Value {
        let departures: BTreeMap<_, _> = self
            .departures
            .iter()
            .map(|(name, count)| (name.to_string(), count))
            .collect();
        let summary = json!({
            "scenarios": self.total(), "agree": self.agree, "depart": self.depart, "differ": self.differ,
            "not_compared": self.not_compared, "compared_in_full": self.compared_in_full,
            "observations": self.observations, "departures": departures,
        });
        json!({ "jvm": self.jvm, "scenarios": self.entries, "summary": summary })
    }

    pub fn summary(&self) -> String {
        let Self {
            agree,
            depart,
            differ,
            not_compared,
            compared_in_full,
            observations,
            ..
        } = self;
        let total = self.total();
        let mut text = format!(
            "\n{total} scenario{}: {agree} agree, {depart} depart as listed, {differ} differ, \
             {not_compared} not compared\n\
             {compared_in_full} compared in full and {} in part, on {observations} observations\n",
            if total == 1 { "" } else { "s" },
            total - not_compared - compared_in_full
        );
        if !self.departures.is_empty() {
            let counts: Vec<_> = self
                .departures
                .iter()
                .map(|(name, count)| format!("{name} in {count}"))
                .collect();
            text += &format!("Departures, which docs/audit.md explains: {}\n", counts.join(", "));
        }
        text
    }

    fn total(&self) -> usize {
        self.agree + self.depart + self.differ + self.not_compared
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
