//! What a comparison found, and what it left out.

use std::collections::BTreeSet;

use crate::departures::Departure;
use crate::format::Scenario;
use crate::transcript::{Key, Observations, columns};

#[derive(Debug, Default)]
pub struct Verdict {
    /// How many pairs of values were compared.
    pub observations: usize,
    pub departures: BTreeSet<Departure>,
    /// What was left out, each with its reason.
    pub not_compared: Vec<String>,
    pub difference: Option<Difference>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Conclusion {
    Agrees,
    Departs,
    Differs,
    NotCompared,
}

#[derive(Debug)]
pub struct Difference {
    /// Where it was seen, such as `after call 3: shutdown`.
    pub place: String,
    pub keys: Vec<Key>,
    pub ours: Observations,
    pub theirs: Observations,
}

impl Verdict {
    pub fn nothing_compared(reason: &str) -> Self {
        Self {
            not_compared: vec![format!("everything, since {reason}")],
            ..Self::default()
        }
    }

    pub fn conclusion(&self) -> Conclusion {
        if self.difference.is_some() {
            Conclusion::Differs
        } else if self.observations == 0 {
            Conclusion::NotCompared
        } else if self.departures.is_empty() {
            Conclusion::Agrees
        } else {
            Conclusion::Departs
        }
    }

    /// Whether everything was compared, to the end.
    pub fn is_complete(&self) -> bool {
        matches!(self.conclusion(), Conclusion::Agrees | Conclusion::Departs) && self.not_compared.is_empty()
    }

    pub fn to_text(&self, scenario: &Scenario, their_name: &str) -> String {
        let departures: Vec<_> = self.departures.iter().map(Departure::to_string).collect();
        let headline = match self.conclusion() {
            Conclusion::Agrees => "agrees".to_owned(),
            Conclusion::Departs => format!("departs as listed: {}", departures.join(", ")),
            Conclusion::Differs => "differs".to_owned(),
            Conclusion::NotCompared => "not compared".to_owned(),
        };
        let plural = if self.observations == 1 { "" } else { "s" };
        let mut text = format!("{headline} ({} observation{plural})\n", self.observations);
        text.extend(
            self.difference
                .iter()
                .map(|difference| difference.table(scenario, their_name)),
        );
        text.extend(self.not_compared.iter().map(|gap| format!("  not compared: {gap}\n")));
        text
    }
}

impl Difference {
    pub fn is_of_a_stuck_pool(&self) -> bool {
        self.ours.is_stuck() || self.theirs.is_stuck()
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
