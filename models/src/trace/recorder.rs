//! Listens to a replay, and writes a row for each shared step.

use std::collections::{BTreeMap, HashMap, HashSet};

use surepool::internals::monitor::{Name, Site};

use super::decode;
use super::story::{Row, Story, Target};
use crate::search::{Event, Failure, Remark, ThreadName, What};

/// Their results would only puzzle a reader, or repeat another.
const SILENT_CALLS: [&str; 6] = [
    "call",
    "get_task",
    "process_worker_exit",
    "replace_worker",
    "run_task",
    "run_worker",
];

/// Enough to see a loop go round a few times.
const ROWS_OF_A_LIVELOCK: usize = 120;

#[derive(Default)]
pub(super) struct Recorder {
    /// Each with the word that it only read, if it did.
    rows: Vec<(Row, Option<usize>)>,
    threads: HashMap<ThreadName, Thread>,
    thread_names: HashMap<ThreadName, String>,
    task_names: HashMap<u64, String>,
    /// Who made each object, and for which task.
    makers: HashMap<usize, (ThreadName, Option<String>)>,
    /// The object that the next event is about.
    object: usize,
    changed: HashSet<usize>,
    /// The latest value of each named word that has been changed.
    values: BTreeMap<String, String>,
    preface: Option<String>,
    tear_down_at: Option<usize>,
    has_torn_down: bool,
}

#[derive(Default)]
struct Thread {
    /// Each marked call in progress, with the number of rows when it began.
    calls: Vec<(&'static str, Site, usize)>,
    /// Each lock held, with its row.
    locks: Vec<usize>,
    task_name: Option<String>,
}

impl Recorder {
    pub(super) fn hear(&mut self, me: ThreadName, remark: Remark<'_>) {
        let thread = self.threads.entry(me).or_default();
        match remark {
            Remark::Event(event) => self.see(event),
            Remark::Uses(object) => self.object = object.index,
            Remark::Enters(function, at) => thread.calls.push((function, at, self.rows.len())),
            Remark::Passes(at) => self.add(me, Some(at), Target::Itself, "passes a gate".to_owned()),
            Remark::Stops(why, at) => self.add(me, at, Target::Nothing, why.to_owned()),
            Remark::Note(text) => self.add(me, None, Target::Nothing, text.to_owned()),
            Remark::Makes(object) => drop(self.makers.insert(object.index, (me, thread.task_name.clone()))),
            Remark::MakesTask(task) => self
                .task_names
                .extend(thread.task_name.clone().map(|name| (task, name))),
            Remark::NamesTasks(name) => thread.task_name = Some(name.to_owned()),
            Remark::NamesThread(thread, name) => drop(self.thread_names.insert(thread, name.to_owned())),
            Remark::BeginsExploring => self.leave_out_set_up(),
            Remark::EndsExploring => self.tear_down_at = Some(self.rows.len()),
        }
    }

    fn leave_out_set_up(&mut self) {
        let is_note = |row: &&Row| row.target == Target::Nothing && row.site.is_none();
        let notes = self.rows.iter().map(|(row, _)| row).filter(is_note);
        let facts: Vec<_> = notes.map(|row| row.text.clone()).chain(self.state()).collect();
        self.preface = (!facts.is_empty()).then(|| format!("After the set-up: {}", facts.join("; ")));
        self.rows.clear();
        self.changed.clear();
        let calls = self.threads.values_mut().flat_map(|thread| &mut thread.calls);
        calls.for_each(|(_, _, first_row)| *first_row = 0);
    }

    fn see(&mut self, event: &Event<'_>) {
        let (me, at) = (event.thread, event.site);
        match event.what {
            What::Read { word, value } => self.read(me, at, word, value),
            What::Update { word, before, after } => self.update(me, at, word, before, after),
            What::Woke { bits, .. } => self.add(me, at, Target::Itself, decode::wake(bits).to_owned()),
            What::Lock { lock } => self.lock(me, at, lock),
            What::Unlock { lock, .. } => self.unlock(me, lock),
            What::Leave { result } => {
                let result = result.and_then(|result| decode::result(result, &self.task_names));
                self.leave(me, result);
            }
            What::Spawn(other) => self.add(me, None, Target::Thread(other), format!("starts {}", self.name(other))),
            What::Join(other) => self.add(me, at, Target::Thread(other), format!("joins {}", self.name(other))),
            What::Exit => self.add(me, None, Target::Nothing, "ends".to_owned()),
            What::Enter | What::Round { .. } => {}
        }
    }

    fn read(&mut self, me: ThreadName, at: Option<Site>, word: Name, value: u64) {
        let (target, text) = match word {
            Name::Signal { worker } => match self.owner(worker) {
                owner if owner == me => (Target::Itself, format!("is {}", decode::flags(value))),
                owner => (
                    Target::Thread(owner),
                    format!("sees {} {}", self.name(owner), decode::flags(value)),
                ),
            },
            Name::Other(name) => {
                let label = self.label(name);
                (
                    Target::Reads(label.clone()),
                    format!("{label} = {}", decode::word(name, value)),
                )
            }
        };
        self.add(me, at, target, text);
        if let Some((_, read)) = self.rows.last_mut().filter(|_| word != Name::Other("ctl")) {
            *read = Some(self.object);
        }
    }

    fn update(&mut self, me: ThreadName, at: Option<Site>, word: Name, before: u64, after: Option<u64>) {
        if after.is_some_and(|after| after != before) {
            self.changed.insert(self.object);
            self.has_torn_down |= self.tear_down_at.is_some();
        }
        let (target, text) = match word {
            Name::Signal { worker } => {
                let owner = self.owner(worker);
                let target = if owner == me {
                    Target::Itself
                } else {
                    Target::Thread(owner)
                };
                (
                    target,
                    decode::signal_change(&self.name(owner), owner == me, before, after),
                )
            }
            Name::Other(name) => {
                let (label, value) = (self.label(name), decode::word(name, after.unwrap_or(before)));
                let verb = if after.is_some() { ":=" } else { "is not changed: it is" };
                let text = format!("{label} {verb} {value}");
                self.values.insert(label.clone(), value);
                (Target::Uses(label), text)
            }
        };
        self.add(me, at, target, text);
    }

    /// The locks that a queue call takes with no other thread in between share one row.
    fn lock(&mut self, me: ThreadName, at: Option<Site>, lock: Name) {
        let (name, function) = (lock.to_string(), self.function(me));
        let end = name.strip_prefix("queue ");
        let is_nested = !self.threads[&me].locks.is_empty();
        match (end, self.rows.last_mut()) {
            (Some(end), Some((row, _)))
                if is_nested && row.thread == me && row.function == function && row.text == "locks queue front" =>
            {
                row.text += &format!(" and {end}");
            }
            (Some(_), _) => self.add(me, at, Target::Uses("queue".to_owned()), format!("locks {name}")),
            _ => self.add(
                me,
                at,
                Target::Uses(self.label(&name)),
                format!("locks {}", self.label(&name)),
            ),
        }
        let row = self.rows.len() - 1;
        self.threads.entry(me).or_default().locks.push(row);
    }

    /// A release gets a row only if another thread ran while the lock was held.
    fn unlock(&mut self, me: ThreadName, lock: Name) {
        let taken_at = self.threads.entry(me).or_default().locks.pop().unwrap_or(0);
        if self.rows.iter().skip(taken_at).any(|(row, _)| row.thread != me) {
            self.add(me, None, Target::Nothing, format!("releases {lock}"));
        }
    }

    /// A call's result goes with its last step, unless that was in a call inside it.
    fn leave(&mut self, me: ThreadName, result: Option<String>) {
        let function = self.function(me);
        let first_row = self.threads.entry(me).or_default().calls.pop().map_or(0, |call| call.2);
        let mut rows = self.rows.iter_mut().skip(first_row).rev();
        if let Some((row, read)) = rows.find(|(row, _)| row.thread == me && row.target != Target::Nothing)
            && row.function == function
            && result.is_some()
            && !SILENT_CALLS.contains(&function.as_str())
        {
            (row.result, *read) = (result, None);
        }
    }

    fn add(&mut self, me: ThreadName, at: Option<Site>, target: Target, text: String) {
        let thread = &self.threads[&me];
        // An operation that is passed by name, as in `for_each(Parker::notify)`, is called from inside std.
        let is_in_std = |site: &Site| site.file().ends_with("function.rs");
        let site = match at {
            Some(site) if !is_in_std(&site) => Some(site),
            None if target == Target::Nothing => None,
            _ => thread.calls.last().map(|call| call.1),
        };
        let row = Row {
            thread: me,
            function: if site.is_some() {
                self.function(me)
            } else {
                String::new()
            },
            site,
            target,
            text,
            result: None,
            is_under_lock: !thread.locks.is_empty(),
        };
        self.rows.push((row, None));
    }

    /// The innermost marked call. One of the queue's comes with the pool's function that made it.
    fn function(&self, me: ThreadName) -> String {
        let calls = &self.threads[&me].calls;
        let in_queue = calls.iter().position(|(_, site, _)| site.file().contains("work_queue"));
        let shown = in_queue.map_or(calls.len().saturating_sub(1)..calls.len(), |at| {
            at.saturating_sub(1)..at + 1
        });
        calls[shown].iter().map(|call| call.0).collect::<Vec<_>>().join(" › ")
    }

    fn owner(&self, worker: Option<u64>) -> ThreadName {
        worker.map_or_else(|| self.makers[&self.object].0, ThreadName::Worker)
    }

    fn label(&self, name: &str) -> String {
        match (name, self.makers.get(&self.object)) {
            ("handle" | "due", Some((_, Some(task)))) => format!("{name} of {task}"),
            _ => name.to_owned(),
        }
    }

    fn name(&self, thread: ThreadName) -> String {
        self.thread_names
            .get(&thread)
            .cloned()
            .unwrap_or_else(|| thread.to_string())
    }

    fn state(&self) -> impl Iterator<Item = String> {
        self.values.iter().map(|(word, value)| format!("{word} = {value}"))
    }

    pub(super) fn into_story(mut self, failure: &Failure) -> Story {
        // The checks of the final state only look.
        if let Some(tear_down) = self.tear_down_at.filter(|_| !self.has_torn_down) {
            self.rows.truncate(tear_down);
        }
        let mut rows = std::mem::take(&mut self.rows);
        // The counters in a rejection's message steer nothing.
        rows.retain(|(row, _)| !row.function.starts_with("statistics"));
        rows.retain(|(_, read)| read.is_none_or(|word| self.changed.contains(&word)));
        if failure.guarantee == Failure::LIVELOCK && rows.len() > ROWS_OF_A_LIVELOCK {
            rows.truncate(ROWS_OF_A_LIVELOCK + 1);
            let (last, _) = &mut rows[ROWS_OF_A_LIVELOCK];
            (last.target, last.site, last.text) = (Target::Nothing, None, "and so on".to_owned());
        }
        let rename = |line: &String| {
            let mut renamed = self.thread_names.iter();
            let renamed = renamed.find_map(|(thread, name)| {
                let rest = line.strip_prefix(&format!("{thread} "))?;
                Some(format!("{name} {rest}"))
            });
            renamed.unwrap_or_else(|| line.clone())
        };
        Story {
            threads: rows
                .iter()
                .map(|(row, _)| (row.thread, self.name(row.thread)))
                .collect(),
            rows: rows.into_iter().map(|(row, _)| row).collect(),
            final_state: self.state().chain(failure.threads.iter().map(rename)).collect(),
            preface: self.preface,
        }
    }
}
