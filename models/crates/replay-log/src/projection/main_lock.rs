//! Sections under the main lock, told apart by the call that they are in and by their result.

use super::{Projection, numbers_after};

impl Projection<'_> {
    pub(super) fn main_section(&mut self, function: &str, result: &str) {
        let registered = numbers_after(result, "number: ").next();
        match (function, result) {
            ("add_worker" | "replace_worker", _) if registered.is_some() => {
                let worker = self.pool.new_thread();
                self.role().launch = worker;
                self.pool.workers.extend(registered.zip(Some(worker)));
                self.emit("register", [1]);
            }
            ("add_worker", "None") => self.emit("register", [0]),
            ("add_worker", "Started") => self.emit("settle", [1]),
            ("add_worker", _) if result.starts_with("RolledBack") => self.emit("settle", [0]),
            // The thread of a launch that was rolled back never becomes a worker.
            ("claim", "None") => {}
            ("claim", _) => self.emit("claim", self.tasks_in(result)),
            ("ensure_worker", _) => {
                let own = (result == "true").then_some(self.role().factory_of);
                self.emit("own", own);
            }
            ("process_worker_exit", _) => self.emit("deregister", []),
            ("interrupt_idle_workers" | "interrupt_workers", _) => {
                self.emit("list", [result.matches("Parker").count() as u64]);
            }
            _ => {}
        }
    }
}
