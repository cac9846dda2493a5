//! The guarantees that say something must happen. They are checked when no thread can move: what has not happened by
//! then never will.

use surepool::internals::Snapshot;
use surepool::{CancelHandle, RunState};

use super::{Lab, TaskName};
use crate::search::{self, ThreadName, fail};

/// What the ledger says of a pool at rest.
struct AtRest {
    ctl: Snapshot,
    /// Tasks that workers are running, and which are blocked.
    running: usize,
    /// Accepted, and with no fate yet.
    waiting: Vec<TaskName>,
    due: Vec<TaskName>,
    /// The handles of tasks that are over.
    to_be_resolved: Vec<(TaskName, CancelHandle)>,
    termination_hooks: u32,
}

impl Lab {
    pub(super) fn check_at_rest(&self) {
        let rest = self.at_rest();
        self.check_progress(&rest);
        self.check_worker_count(&rest);
        self.check_termination(&rest);
        for (name, handle) in &rest.to_be_resolved {
            if !handle.is_done() {
                fail("G8", format!("task {name} is over, and its handle has not resolved"));
            }
        }
    }

    fn at_rest(&self) -> AtRest {
        let now = search::peek_clock();
        self.ledger.edit(|book| {
            let waiting = book
                .tasks
                .iter()
                .filter(|(_, record)| record.is_accepted && record.fate.is_none());
            let over = book
                .tasks
                .iter()
                .filter(|(_, record)| record.fate.is_some() && !record.is_running);
            AtRest {
                ctl: book.ctl(),
                running: book.running_on_workers(),
                due: waiting
                    .clone()
                    .filter(|(_, record)| record.due_by <= now)
                    .map(|(name, _)| *name)
                    .collect(),
                waiting: waiting.map(|(name, _)| *name).collect(),
                to_be_resolved: over
                    .filter_map(|(name, record)| record.handle.as_deref().map(|handle| (*name, handle.clone())))
                    .collect(),
                termination_hooks: book.termination_hooks,
            }
        })
    }

    fn check_progress(
        &self,
        AtRest {
            ctl,
            running,
            waiting,
            due,
            ..
        }: &AtRest,
    ) {
        if !waiting.is_empty() && (ctl.workers() == 0 || ctl.state() >= RunState::Stop) {
            fail(
                "G2",
                format!("{waiting:?} got Ok and nobody will run it: ctl = {ctl:?}"),
            );
        }
        if !due.is_empty() && *running < ctl.workers() {
            fail(
                "G7",
                format!("{due:?} is due while a worker stays parked: ctl = {ctl:?}, {running} busy"),
            );
        }
        if self.queue_len() < waiting.len() {
            fail(
                "G1",
                format!("{waiting:?} got Ok, but the queue holds only {}", self.queue_len()),
            );
        }
    }

    fn check_worker_count(&self, AtRest { ctl, running, .. }: &AtRest) {
        let threads = search::live_threads()
            .iter()
            .filter(|name| matches!(name, ThreadName::Worker(_)))
            .count();
        if ctl.workers() != threads || ctl.starting() > 0 || self.pool_size() != threads {
            fail(
                "G3",
                format!(
                    "ctl = {ctl:?}, but {threads} worker threads live and {} are listed",
                    self.pool_size()
                ),
            );
        }
        if threads > self.maximum_pool_size() && threads > *running {
            fail(
                "G3",
                format!("an idle worker stays above the maximum of {}", self.maximum_pool_size()),
            );
        }
    }

    fn check_termination(
        &self,
        AtRest {
            ctl,
            running,
            termination_hooks,
            ..
        }: &AtRest,
    ) {
        let is_terminated = ctl.state() == RunState::Terminated;
        if !ctl.is_running() && !is_terminated && *running == 0 && self.queue_len() == 0 {
            fail(
                "G5",
                format!("the pool is shut down and has no work, but never terminates: ctl = {ctl:?}"),
            );
        }
        if is_terminated && self.queue_len() > 0 {
            fail("G2", "the pool has terminated with a task in its queue");
        }
        if *termination_hooks != u32::from(is_terminated) {
            fail(
                "G4",
                format!("the termination hook has run {termination_hooks} times: ctl = {ctl:?}"),
            );
        }
    }

    pub(super) fn check_callers_returned(&self) {
        let is_other_caller = |name: &ThreadName| matches!(name, ThreadName::Caller(1..));
        if let Some(caller) = search::live_threads().into_iter().find(is_other_caller) {
            fail(
                if self.is_shutdown() { "G5" } else { "lost wake-up" },
                format!("{caller} waits for ever"),
            );
        }
    }
}
