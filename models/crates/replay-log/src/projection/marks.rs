//! Marked calls: where each part of a public call begins and ends, and what a queue call returned.

use std::fmt::Debug;

use super::{CALL, Projection};

impl Projection<'_> {
    pub(super) fn enter(&mut self, function: &'static str) {
        let caller = self.me.marks.last().copied();
        self.me.marks.push(function);
        match function {
            CALL | "work" | "resize" | "statistics" | "retire" | "begin_dying" => {
                self.push_role();
                let role = self.role();
                (role.shuns_spawning, role.factory_of) = (false, role.launch);
            }
            "wait_for_task" => self.emit_at_queue("sleep", []),
            // What is left of `resize` is `add_workers_for_backlog`, whose rounds are parts of their own.
            "len" if caller == Some("resize") => self.role().thread = None,
            _ if self.playing().is_some() => {}
            "execute" => {
                self.push_role();
                self.begin_part(function);
                let identity = self.role().task;
                self.pool.submit(identity);
            }
            "shutdown" | "shutdown_now" | "add_worker" | "interrupt_idle_workers" => {
                self.push_role();
                self.role().shuns_spawning = false;
                self.begin_part(function);
            }
            _ => {}
        }
    }

    pub(super) fn leave(&mut self, function: &str, result: &Option<impl Debug>) {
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

    /// A removal has no mark of its own. It is a part from the moment it removes something until it has tried
    /// termination.
    fn take_out(&mut self, tasks: Vec<u64>) {
        if self.playing().is_none() && !tasks.is_empty() {
            self.begin_part("remove");
            self.role().is_removing = true;
        }
        self.emit("take-out", tasks);
    }
}
