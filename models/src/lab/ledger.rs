//! The record of one execution, and the checks that are made at every step.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use surepool::internals::monitor::Name;
use surepool::internals::{Instant, Limits, Opaque, Snapshot};
use surepool::{CancelHandle, RunState};

use crate::search::{self, Event, Latch, ThreadName, What, fail, reached};

pub type TaskName = &'static str;

/// What can become of a task. G1 allows each exactly one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fate {
    Ran,
    HandedBack,
    Dropped,
}

#[derive(Hash)]
pub(super) struct Record {
    pub(super) is_accepted: bool,
    pub(super) fate: Option<Fate>,
    pub(super) is_running: bool,
    /// The worker that runs it, until it ends.
    pub(super) worker: Option<ThreadName>,
    pub(super) may_be_dropped: bool,
    pub(super) may_be_interrupted: bool,
    pub(super) not_before: Instant,
    pub(super) due_by: Instant,
    pub(super) handle: Option<Opaque<CancelHandle>>,
}

impl Default for Record {
    fn default() -> Self {
        Self {
            is_accepted: false,
            fate: None,
            is_running: false,
            worker: None,
            may_be_dropped: false,
            may_be_interrupted: false,
            not_before: Instant::START,
            due_by: Instant::START,
            handle: None,
        }
    }
}

#[derive(Default, Hash)]
pub(super) struct Book {
    pub(super) tasks: BTreeMap<TaskName, Record>,
    pub(super) policy_discards: bool,
    pub(super) shutdown_now_returned: bool,
    /// The threads that are dropping a task that the pool has handed back.
    pub(super) taking_back: BTreeSet<ThreadName>,
    pub(super) termination_hooks: u32,
    pub(super) gates: Vec<Latch>,
    /// A copy of the control word.
    ctl: u64,
}

impl Book {
    pub(super) fn ctl(&self) -> Snapshot {
        Snapshot(self.ctl)
    }

    /// How many workers are running a task, or several inside one another.
    pub(super) fn running_on_workers(&self) -> usize {
        let workers = self.tasks.values().filter_map(|record| record.worker);
        workers.collect::<BTreeSet<_>>().len()
    }

    pub(super) fn set_fate(&mut self, name: TaskName, fate: Fate) {
        if let Some(earlier) = self.tasks.entry(name).or_default().fate.replace(fate) {
            fail("G1", format!("task {name} has two fates: {earlier:?} and {fate:?}"));
        }
    }
}

/// Editing takes no step of its own: it is one with the thread's latest.
#[derive(Clone, Default)]
pub(super) struct Ledger(Arc<Mutex<Book>>);

impl Ledger {
    /// A new ledger that follows the control word.
    pub(super) fn watching() -> Self {
        let ledger = Self::default();
        let mut watch = CtlWatch {
            ledger: ledger.clone(),
            last_limits: BTreeMap::new(),
        };
        search::watch(move |event| watch.see(event));
        ledger
    }

    pub(super) fn edit<R>(&self, edit: impl FnOnce(&mut Book) -> R) -> R {
        let mut book = self.0.lock().expect("never poisoned");
        let result = edit(&mut book);
        search::set_ghost_state(search::digest(&*book));
        result
    }

    pub(super) fn edit_task<R>(&self, name: TaskName, edit: impl FnOnce(&mut Record) -> R) -> R {
        self.edit(|book| edit(book.tasks.entry(name).or_default()))
    }

    pub(super) fn record_answer(&self, name: TaskName, is_accepted: bool) {
        self.edit_task(name, |record| {
            record.is_accepted = is_accepted;
            if !is_accepted && record.fate != Some(Fate::HandedBack) {
                fail(
                    "G1",
                    format!("task {name} was rejected, but its fate is {:?}", record.fate),
                );
            }
        });
    }

    pub(super) fn termination_hook(&self) -> impl Fn() + Send + Sync + 'static {
        let ledger = self.clone();
        move || {
            ledger.edit(|book| {
                book.termination_hooks += 1;
                let ctl = book.ctl();
                if book.termination_hooks > 1 || ctl.workers() > 0 || ctl.state() != RunState::Tidying {
                    fail(
                        "G4",
                        format!("run {} of the termination hook came at {ctl:?}", book.termination_hooks),
                    );
                }
            });
        }
    }
}

struct CtlWatch {
    ledger: Ledger,
    last_limits: BTreeMap<ThreadName, Limits>,
}

impl CtlWatch {
    fn see(&mut self, event: &Event<'_>) {
        match event.what {
            What::Read {
                word: Name::Other("limits"),
                value,
            } => {
                self.last_limits.insert(event.thread, Limits::unpack(value));
            }
            What::Update {
                word: Name::Other("ctl"),
                before,
                after: Some(after),
            } => {
                self.check_transition(event, Snapshot(before), Snapshot(after));
            }
            What::Update {
                word: Name::Other("ctl"),
                before,
                after: None,
            } if event.function == "reserve_slot" => {
                reached(match Snapshot(before).is_running() {
                    true => "CAS lost to a new count",
                    false => "CAS lost to a new state",
                });
            }
            _ => {}
        }
    }

    fn check_transition(&self, event: &Event<'_>, before: Snapshot, after: Snapshot) {
        let running = self.ledger.edit(|book| {
            book.ctl = after.0;
            book.running_on_workers()
        });
        let change = || format!("{} changed ctl from {before:?} to {after:?}", event.function);
        if after.state() < before.state() || after.state() >= RunState::Tidying && after.workers() > 0 {
            fail("G4", change());
        }
        if after.starting() > after.workers() || after.workers() < running {
            fail("G3", format!("fewer workers are counted than hold slots: {}", change()));
        }
        if event.function == "reserve_slot" {
            let limit = self.last_limits.get(&event.thread).map_or(0, |limits| limits.maximum);
            if after.workers() != before.workers() + 1 || after.workers() > limit {
                fail(
                    "G3",
                    format!(
                        "a slot was taken that was not free, with a maximum of {limit}: {}",
                        change()
                    ),
                );
            }
        }
    }
}
