//! An execution in words, ready to be laid out.

use std::collections::BTreeMap;

use surepool::internals::monitor::Site;

use crate::search::ThreadName;

#[derive(Default)]
pub(super) struct Story {
    /// What came before the first row.
    pub(super) preface: Option<String>,
    /// The threads that have a row, with their names.
    pub(super) threads: BTreeMap<ThreadName, String>,
    pub(super) rows: Vec<Row>,
    /// The words that have changed, and who is blocked where.
    pub(super) final_state: Vec<String>,
}

impl Story {
    pub(super) fn untold(reason: &str) -> Self {
        Self {
            preface: Some(reason.to_owned()),
            ..Self::default()
        }
    }
}

pub(super) struct Row {
    pub(super) thread: ThreadName,
    pub(super) function: String,
    pub(super) site: Option<Site>,
    pub(super) target: Target,
    pub(super) text: String,
    /// What the call or critical section returned, if it ended with this step.
    pub(super) result: Option<String>,
    /// Whether the thread held a lock already.
    pub(super) is_under_lock: bool,
}

/// What a step acts on.
#[derive(Clone, PartialEq)]
pub(super) enum Target {
    /// A word that it only looks at.
    Reads(String),
    /// A word that it changes, or a lock.
    Uses(String),
    Thread(ThreadName),
    Itself,
    /// It is a remark, and no step.
    Nothing,
}

impl Row {
    pub(super) fn sentence(&self) -> String {
        match &self.result {
            Some(result) => format!("{}, returns {result}", self.text),
            None => self.text.clone(),
        }
    }
}
