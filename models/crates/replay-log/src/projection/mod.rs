//! From the sync layer's events to the specification's operations. It renames and leaves out, and never judges: which
//! operation should come next is for the replay to say.

mod api;
mod main_lock;
mod marks;
mod words;

use std::iter::once;

use surepool::internals::monitor::Name;
use surepool_models::search::{Event, ThreadName, What, this_thread};

use crate::log::{Lines, Log, Numbers, log};

/// The mark that a scenario puts round each of its calls.
pub const CALL: &str = "call";

/// A thread of the code, which plays one thread of the specification for each call or worker.
#[derive(Default)]
pub struct Thread {
    marks: Vec<&'static str>,
    roles: Vec<Role>,
    locks: Vec<&'static str>,
    /// Where this thread last unlocked the queue, which is where a queue call takes effect.
    queue_place: usize,
}

#[derive(Clone, Copy, Default)]
struct Role {
    /// It ends with the mark at this depth.
    depth: usize,
    /// `None` between the specification's calls, where getters and rejection policies read what they like.
    thread: Option<u64>,
    /// The public call that it is in.
    call: Option<u64>,
    /// The identity of the task that this call submits.
    task: u64,
    /// The last worker that it registered.
    launch: u64,
    /// The launch whose factory made this call.
    factory_of: u64,
    is_removing: bool,
    shuns_spawning: bool,
}

/// The numbers that follow `label` in a value's `Debug` text.
fn numbers_after<'a>(text: &'a str, label: &'a str) -> impl Iterator<Item = u64> + 'a {
    let digits = |rest: &'a str| rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    text.split(label).skip(1).filter_map(digits)
}

pub fn identity_of(task: &surepool::Task) -> u64 {
    let text = format!("{task:?}");
    numbers_after(&text, "#").next().expect("a monitored task")
}

/// One thread's view of the log.
pub struct Projection<'a> {
    me: &'a mut Thread,
    pool: &'a mut Numbers,
    lines: &'a mut Lines,
}

fn project(thread: ThreadName, action: impl FnOnce(&mut Projection<'_>)) {
    let Log {
        threads, pool, lines, ..
    } = &mut *log();
    let me = threads.entry(thread).or_default();
    action(&mut Projection { me, pool, lines });
}

/// For what only the scenario's own tasks and hooks can see.
pub fn report(action: impl FnOnce(&mut Projection<'_>)) {
    project(this_thread(), action);
}

pub fn record(event: &Event<'_>) {
    match event.what {
        What::Spawn(_) => log().count_new_thread(),
        What::Exit => log().pool.live_threads -= 1,
        _ => project(event.thread, |projection| projection.event(event.function, &event.what)),
    }
}

impl Projection<'_> {
    pub fn emit(&mut self, word: &str, numbers: impl IntoIterator<Item = u64>) {
        if let Some(thread) = self.playing() {
            self.lines.push(word, once(thread).chain(numbers));
        }
    }

    fn emit_at_queue(&mut self, word: &str, numbers: impl IntoIterator<Item = u64>) {
        if let Some(thread) = self.playing() {
            self.lines.fill(self.me.queue_place, word, once(thread).chain(numbers));
        }
    }

    fn playing(&self) -> Option<u64> {
        self.me.roles.last()?.thread
    }

    fn role(&mut self) -> &mut Role {
        self.me.roles.last_mut().expect("every call is marked")
    }

    fn push_role(&mut self) {
        let depth = self.me.marks.len();
        self.me.roles.push(Role {
            depth,
            is_removing: false,
            thread: None,
            ..self.me.roles.last().copied().unwrap_or_default()
        });
    }

    /// The innermost role becomes a new thread of the specification, if the replay finds that its public call can
    /// cause that.
    fn begin_part(&mut self, function: &str) {
        self.role().thread = Some(self.pool.new_thread());
        let call = self.role().call;
        self.emit(&format!("begin-{function}"), call);
    }

    fn tasks_in(&self, text: &str) -> Vec<u64> {
        numbers_after(text, "#").map(|task| self.pool.tasks[&task]).collect()
    }

    fn event(&mut self, function: &'static str, what: &What<'_>) {
        let is_locked = !self.me.locks.is_empty();
        match *what {
            What::Enter => self.enter(function),
            What::Round { state } if function == "work" => {
                let number = numbers_after(&format!("{state:?}"), "number: ").next();
                self.role().thread = number.map(|number| self.pool.workers[&number]);
            }
            What::Round { state } if function == "wait" && self.playing().is_none() => {
                self.role().shuns_spawning = format!("{state:?}").contains("shuns_spawning: true");
            }
            What::Leave { result } => self.leave(function, &result),
            What::Lock {
                lock: Name::Other(lock),
            } => {
                self.me.locks.iter().for_each(|outer| self.lines.nest(outer, lock));
                self.me.locks.push(lock);
            }
            What::Unlock { result, .. } => match self.me.locks.pop() {
                Some("queue front" | "queue back") => self.me.queue_place = self.lines.reserve(),
                Some("main lock") => self.main_section(function, &format!("{:?}", result.expect("no panic"))),
                _ => {}
            },
            // No line of the log has this name: a thread that sleeps with a lock held is refused.
            What::Woke { .. } | What::Join(_) if is_locked => self.lines.push("sleeps-with-a-lock", []),
            What::Update {
                word: Name::Other("limits"),
                after: Some(after),
                ..
            } => self.resized(after),
            What::Update {
                word: Name::Other("keep_alive"),
                after: Some(nanoseconds),
                ..
            } => self.emit_for_call("store-keep-alive", [nanoseconds]),
            // What a section under the main lock does to the words is part of that section's one step.
            _ if is_locked => {}
            What::Read { word, value } => self.read(function, word, value),
            What::Update { word, before, after } => self.update(function, word, before, after),
            What::Woke { word, bits } => self.woke(word, bits),
            _ => {}
        }
    }
}
