//! From the sync layer's events to the specification's operations. It renames and leaves out, and never judges: which
//! operation should come next is for the replay to say.

use std::fmt::Debug;
use std::iter::once;

use surepool::internals::monitor::Name;
use surepool::internals::{Limits, Snapshot};
use surepool_models::search::{Event, ThreadName, What, this_thread};

use crate::log::{Lines, Log, Numbers, log};

const INTERRUPTED: u64 = 1;
const BUSY: u64 = 1 << 2;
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

fn ctl_fields(word: u64) -> [u64; 3] {
    let ctl = Snapshot(word);
    [ctl.state() as u64, ctl.workers() as u64, ctl.starting() as u64]
}

fn limit_fields(word: u64) -> [u64; 3] {
    let limits = Limits::unpack(word);
    [limits.core as u64, limits.maximum as u64, limits.core_times_out.into()]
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
    pub fn will_submit(&mut self, identity: u64) {
        self.role().task = identity;
    }

    pub fn task_begins(&mut self, word: &str, identity: u64) {
        self.emit(word, [self.pool.tasks[&identity]]);
    }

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

    /// The innermost role becomes a new thread of the specification.
    fn begin_call(&mut self, word: &str, numbers: impl IntoIterator<Item = u64>) {
        self.role().thread = Some(self.pool.new_thread());
        self.emit(word, numbers);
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
            } => {
                self.begin_call("resize", limit_fields(after));
                self.emit("write-limits", limit_fields(after));
            }
            // What a section under the main lock does to the words is part of that section's one step.
            _ if is_locked => {}
            What::Read { word, value } => self.read(function, word, value),
            What::Update { word, before, after } => self.update(function, word, before, after),
            What::Woke { word, bits } if bits & INTERRUPTED != 0 => self.cleared(word),
            _ => {}
        }
    }

    fn read(&mut self, function: &str, word: Name, value: u64) {
        match word {
            Name::Other("ctl") => self.emit("read-ctl", ctl_fields(value)),
            Name::Other("limits") if function == "reserve_slot" && self.shuns_spawning() => {
                self.emit("ignore-limits", []);
            }
            Name::Other("limits") => self.emit("read-limits", limit_fields(value)),
            _ => {}
        }
    }

    fn shuns_spawning(&mut self) -> bool {
        self.me.marks.ends_with(&["execute", "add_worker", "reserve_slot"]) && self.role().shuns_spawning
    }

    fn update(&mut self, function: &str, word: Name, before: u64, after: Option<u64>) {
        let value = after.unwrap_or(before);
        match word {
            Name::Other("ctl") if after.is_some() => self.emit("write-ctl", ctl_fields(value)),
            Name::Other("ctl") => self.emit("keep-ctl", []),
            Name::Signal { worker: Some(number) } => {
                let is_protocol = matches!(function, "run_worker" | "interrupt_idle_workers" | "interrupt_workers");
                if is_protocol {
                    let flags = [INTERRUPTED, BUSY].map(|bit| u64::from(value & bit != 0));
                    self.emit("signal", once(self.pool.workers[&number]).chain(flags));
                } else if before & !value & INTERRUPTED != 0 {
                    self.cleared(word);
                } else if (before ^ value) & (INTERRUPTED | BUSY) != 0 {
                    self.lines.push("stray-signal", []);
                }
            }
            _ => {}
        }
    }

    fn cleared(&mut self, signal: Name) {
        if let Name::Signal { worker: Some(number) } = signal {
            self.lines.push("clear", [self.pool.workers[&number]]);
        }
    }

    fn enter(&mut self, function: &'static str) {
        let caller = self.me.marks.last().copied();
        self.me.marks.push(function);
        match function {
            CALL | "work" | "resize" | "statistics" | "retire" => {
                self.push_role();
                let role = self.role();
                (role.shuns_spawning, role.factory_of) = (false, role.launch);
            }
            "wait_for_task" => self.emit_at_queue("sleep", []),
            // What is left of `resize` is `add_workers_for_backlog`, whose rounds count as calls of their own.
            "len" if caller == Some("resize") => self.role().thread = None,
            _ if self.playing().is_some() => {}
            "execute" | "shutdown" | "shutdown_now" => {
                self.push_role();
                self.begin_call(function, []);
                if function == "execute" {
                    let identity = self.role().task;
                    self.pool.submit(identity);
                }
            }
            "add_worker" => {
                let is_within_core = caller == Some(CALL) || !self.pool.is_threads_first;
                self.push_role();
                self.role().shuns_spawning = false;
                self.begin_call("prestart", [is_within_core.into()]);
            }
            "interrupt_idle_workers" => {
                self.push_role();
                self.begin_call("shorten-keep-alive", []);
            }
            _ => {}
        }
    }

    fn leave(&mut self, function: &str, result: &Option<impl Debug>) {
        let text = || result.as_ref().map_or_else(String::new, |result| format!("{result:?}"));
        let truth = |prefix| [u64::from(text().starts_with(prefix))];
        match function {
            "is_empty" | "hand_off" => self.emit_at_queue(function, truth("true")),
            "offer" => self.emit_at_queue(function, truth("Some")),
            "take" => match text().as_str() {
                "TimedOut" => self.emit_at_queue("time-out", []),
                "Interrupted" => self.emit_at_queue("give-up", []),
                task => self.emit_at_queue("take", self.tasks_in(task)),
            },
            "remove" | "remove_where" | "evict" => self.take_out(self.tasks_in(&text())),
            "try_terminate" if self.role().is_removing => {
                let role = self.role();
                (role.thread, role.is_removing) = (None, false);
            }
            "run_task" => self.emit("end-task", truth("true")),
            // After the recheck comes only `add_workers_for_backlog`.
            "recheck" | "execute" => {
                self.emit("answer", truth("Ok"));
                self.role().thread = None;
            }
            _ => {}
        }
        let depth = self.me.marks.len();
        self.me.roles.pop_if(|role| role.depth == depth);
        self.me.marks.pop();
    }

    /// A removal has no mark of its own. It is a call from the moment it removes something until it has tried
    /// termination.
    fn take_out(&mut self, tasks: Vec<u64>) {
        if self.playing().is_none() && !tasks.is_empty() {
            self.begin_call("remove", []);
            self.role().is_removing = true;
        }
        self.emit("take-out", tasks);
    }

    fn main_section(&mut self, function: &str, result: &str) {
        let registered = numbers_after(result, "number: ").next();
        match (function, result) {
            ("add_worker" | "replace_worker", _) if registered.is_some() => {
                let worker = self.pool.new_thread();
                self.role().launch = worker;
                self.pool.workers.extend(registered.zip(Some(worker)));
                self.emit("register", [1]);
            }
            ("add_worker", "None") => self.emit("register", [0]),
            ("add_worker", "Started" | "Rescue") => self.emit("settle", [1]),
            ("add_worker", _) if result.starts_with("RolledBack") => self.emit("settle", [0]),
            // The thread of a launch that was rolled back never becomes a worker.
            ("claim", "None") => {}
            ("claim", _) => self.emit("claim", self.tasks_in(result)),
            ("ensure_worker", _) => {
                let own = (result == "true").then_some(self.role().factory_of);
                self.emit("confirm", own);
            }
            ("process_worker_exit", _) => self.emit("deregister", []),
            ("interrupt_idle_workers" | "interrupt_workers", _) => {
                self.emit("list", [result.matches("Parker").count() as u64]);
            }
            _ => {}
        }
    }
}
