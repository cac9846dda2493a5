//! What was observed of a pool, and its form as text.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use crate::format::Scenario;

/// The value of a key that one side lacks.
pub const NONE: &str = "none";
/// The result of a call that has not returned.
pub const BLOCKED: &str = "blocked";
/// The result of a call that follows a blocked one in its thread.
pub const NEVER_MADE: &str = "never made";

/// Something that can be observed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    /// The result of the call with this number.
    Call(usize),
    Task(String),
    Handle(String),
    /// A counter, a setting or the run state.
    Pool(String),
    /// The tasks or calls for which the JVM saw a [cause](crate::evidence::Cause). It is never compared.
    Evidence(String),
}

impl From<&str> for Key {
    fn from(text: &str) -> Self {
        match text.split_once(' ') {
            Some(("call", number)) => number.parse().map_or_else(|_| Self::Pool(text.to_owned()), Self::Call),
            Some(("task", name)) => Self::Task(name.to_owned()),
            Some(("handle", name)) => Self::Handle(name.to_owned()),
            Some(("evidence", cause)) => Self::Evidence(cause.to_owned()),
            _ => Self::Pool(text.to_owned()),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Call(number) => write!(f, "call {number}"),
            Self::Task(name) => write!(f, "task {name}"),
            Self::Handle(name) => write!(f, "handle {name}"),
            Self::Pool(name) => f.write_str(name),
            Self::Evidence(cause) => write!(f, "evidence {cause}"),
        }
    }
}

impl Key {
    /// For people: a call is shown with its text.
    pub fn label(&self, scenario: &Scenario) -> String {
        match scenario
            .numbered_calls()
            .find(|numbered| *self == Self::Call(numbered.number))
        {
            Some(numbered) => match numbered.thread {
                Some(thread) => format!("{thread}: {}", numbered.call),
                None => format!("{self}: {}", numbered.call),
            },
            None => self.to_string(),
        }
    }
}

/// All that can be seen of a pool at one quiet moment.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Observations(pub BTreeMap<Key, String>);

impl Observations {
    pub fn set(&mut self, key: impl Into<Key>, value: impl ToString) {
        self.0.insert(key.into(), value.to_string());
    }

    pub fn get(&self, key: impl Into<Key>) -> &str {
        self.0.get(&key.into()).map_or(NONE, String::as_str)
    }

    /// Whether the pool never came to rest, or was never looked at.
    pub fn is_stuck(&self) -> bool {
        self.get("quiet") != NONE || self.0.is_empty()
    }

    /// The keys of either, in order.
    pub fn keys_with<'a>(&'a self, other: &'a Self) -> BTreeSet<&'a Key> {
        self.0.keys().chain(other.0.keys()).collect()
    }

    fn read_line(&mut self, line: &str) -> Result<(), String> {
        let (key, value) = line
            .split_once(" = ")
            .ok_or_else(|| format!("expected `key = value`; found {line:?}"))?;
        self.set(key, value);
        Ok(())
    }
}

/// One `key = value` a line.
impl fmt::Display for Observations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .iter()
            .try_for_each(|(key, value)| writeln!(f, "{key} = {value}"))
    }
}

impl FromStr for Observations {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut seen = Self::default();
        text.lines().try_for_each(|line| seen.read_line(line))?;
        Ok(seen)
    }
}

/// What was seen after each call of a sequential scenario.
#[derive(Clone, Debug, Default)]
pub struct Transcript(pub Vec<Step>);

#[derive(Clone, Debug)]
pub struct Step {
    pub call: String,
    pub seen: Observations,
}

/// Each step is a line `> call`, and then the observations that have changed. A line that begins with `#` is a comment.
impl FromStr for Transcript {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut steps: Vec<Step> = Vec::new();
        for line in text.lines().filter(|line| !line.starts_with('#')) {
            match (line.strip_prefix("> "), steps.last_mut()) {
                (Some(call), last) => {
                    let seen = last.map(|step| step.seen.clone()).unwrap_or_default();
                    steps.push(Step {
                        call: call.to_owned(),
                        seen,
                    });
                }
                (None, Some(step)) => step.seen.read_line(line)?,
                (None, None) => return Err(format!("expected `> call`; found {line:?}")),
            }
        }
        Ok(Self(steps))
    }
}

/// A value less its remark in brackets.
pub fn without_remark(value: &str) -> &str {
    value.split_once(" (").map_or(value, |(plain, _)| plain)
}

/// How a task stands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stand {
    /// It has yet to run, and is still held.
    Waiting,
    /// It was let go unrun: rejected, discarded, removed, handed back, or skipped since it was cancelled.
    Dropped,
    Running,
    Returned,
    Panicked,
}

impl Stand {
    pub fn describe(self, was_interrupted: bool) -> String {
        let stand = format!("{self:?}").to_lowercase();
        if was_interrupted {
            stand + ", interrupted"
        } else {
            stand
        }
    }
}

/// Lays rows out in columns, each line with `indent` before it.
pub fn columns(indent: &str, rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .max()
    };
    let line = |row: &Vec<String>| {
        let cells = row.iter().enumerate();
        let padded: String = cells
            .map(|(column, cell)| format!("{cell:0$}   ", width(column).unwrap_or(0)))
            .collect();
        format!("{indent}{}\n", padded.trim_end())
    };
    rows.iter().map(line).collect()
}
