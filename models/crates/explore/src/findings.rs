//! What a search found, for people and as JSON.

use scenarios::format::Scenario;
use scenarios::transcript::{Key, Observations, columns};
use serde_json::{Map, Value, json};

pub struct Findings {
    pub outcomes: Vec<Observations>,
    pub is_exhaustive: bool,
    /// How far the search went, in words.
    pub extent: String,
}

impl Findings {
    /// What all outcomes share, and then a table of the rest.
    pub fn to_text(&self, scenario: &Scenario) -> String {
        let mut keys: Vec<&Key> = self.outcomes.iter().flat_map(|outcome| outcome.0.keys()).collect();
        keys.sort();
        keys.dedup();
        let value = |outcome: &Observations, key: &Key| outcome.get(key.clone()).to_owned();
        let (shared, varying): (Vec<_>, Vec<_>) = keys.into_iter().partition(|key| {
            self.outcomes
                .windows(2)
                .all(|pair| value(&pair[0], key) == value(&pair[1], key))
        });

        let count = self.outcomes.len();
        let mut text = format!(
            "{count} outcome{}, and no guarantee broken.\n",
            if count == 1 { "" } else { "s" }
        );
        text += &format!("{}\n", self.extent);
        if !varying.is_empty() {
            let labels = varying.iter().map(|key| key.label(scenario));
            let mut rows = vec![["outcome".to_owned()].into_iter().chain(labels).collect()];
            for (number, outcome) in (1_usize..).zip(&self.outcomes) {
                let values = varying.iter().map(|key| value(outcome, key));
                rows.push([number.to_string()].into_iter().chain(values).collect());
            }
            text += &format!("\n{}", columns("  ", &rows));
        }
        if !shared.is_empty() {
            let rows: Vec<_> = shared
                .iter()
                .map(|key| vec![key.label(scenario), value(&self.outcomes[0], key)])
                .collect();
            text += &format!("\nIn every outcome:\n{}", columns("  ", &rows));
        }
        text
    }

    pub fn to_json(&self) -> Value {
        let outcomes: Vec<_> = self.outcomes.iter().map(observations_to_json).collect();
        json!({ "exhaustive": self.is_exhaustive, "extent": self.extent, "outcomes": outcomes })
    }

    pub fn from_json(json: &Value) -> Option<Self> {
        let outcome = |outcome: &Value| {
            let entries = outcome.as_object()?.iter();
            let entries = entries.map(|(key, value)| Some((Key::from(key.as_str()), value.as_str()?.to_owned())));
            entries.collect::<Option<_>>().map(Observations)
        };
        Some(Self {
            outcomes: json["outcomes"]
                .as_array()?
                .iter()
                .map(outcome)
                .collect::<Option<_>>()?,
            is_exhaustive: json["exhaustive"].as_bool()?,
            extent: json["extent"].as_str()?.to_owned(),
        })
    }
}

pub fn observations_to_json(seen: &Observations) -> Value {
    let entries = seen.0.iter().map(|(key, value)| (key.to_string(), json!(value)));
    Value::Object(entries.collect::<Map<_, _>>())
}
