//! A failing execution, made short and written for people. docs/counterexamples.md shows one.

mod decode;
mod mermaid;
mod recorder;
mod shorten;
mod story;
mod table;

use std::fmt;
use std::sync::{Arc, Mutex};

use crate::search::{Failure, Scenario, Schedule};
use recorder::Recorder;
use story::Story;

/// An execution that broke a guarantee, step by step.
pub struct Trace {
    failure: Failure,
    story: Story,
}

impl Trace {
    /// An execution that breaks the same guarantee as `failure`, with as few preemptions as could be found.
    pub fn of(scenario: &Scenario, failure: &Failure) -> Self {
        let schedule = shorten::shortest_schedule(scenario, failure);
        let trace = schedule.and_then(|schedule| Self::replay(scenario, &schedule));
        trace.unwrap_or_else(|| Self {
            failure: failure.clone(),
            story: Story::untold("The same schedule does not fail again, so the fault needs more than one execution."),
        })
    }

    /// Runs the scenario once under `schedule`. `None` if nothing breaks.
    pub fn replay(scenario: &Scenario, schedule: &Schedule) -> Option<Self> {
        let recorder = Arc::new(Mutex::new(Recorder::default()));
        let listener = recorder.clone();
        let failure = *schedule.replay(
            scenario,
            Box::new(move |thread, remark| listener.lock().expect("never poisoned").hear(thread, remark)),
        )?;
        let recorder = std::mem::take(&mut *recorder.lock().expect("never poisoned"));
        let story = recorder.into_story(&failure);
        Some(Self { failure, story })
    }

    pub fn failure(&self) -> &Failure {
        &self.failure
    }

    /// A column for each thread and a row for each step, and then the final state.
    pub fn table(&self) -> String {
        table::write(&self.story)
    }

    /// A Mermaid sequence diagram.
    pub fn mermaid(&self) -> String {
        mermaid::write(&self.story, &self.failure.headline())
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let preemptions = self.failure.preemptions;
        let plural = if preemptions == 1 { "" } else { "s" };
        let (headline, table) = (self.failure.headline(), self.table());
        write!(
            f,
            "{headline}\n\nAn execution with {preemptions} preemption{plural}:\n{table}"
        )
    }
}
