//! What the scenario's own calls, hooks and tasks report.

use super::Projection;

impl Projection<'_> {
    /// Gives the call its number.
    pub fn call_begins(&mut self, function: &str, arguments: &[u64]) -> u64 {
        let call = self.pool.new_call();
        self.role().call = Some(call);
        self.emit_for_call(function, arguments.iter().copied());
        call
    }

    pub fn emit_for_call(&mut self, word: &str, numbers: impl IntoIterator<Item = u64>) {
        let call = self.role().call;
        self.lines.push(word, call.into_iter().chain(numbers));
    }

    pub fn will_submit(&mut self, identity: u64) {
        self.role().task = identity;
    }

    pub fn task_begins(&mut self, word: &str, identity: u64) {
        self.emit(word, [self.pool.tasks[&identity]]);
    }

    /// `task` is the number of the call that submitted it.
    pub fn body_begins(&mut self, task: u64) {
        let (word, runner) = match self.playing() {
            Some(worker) => ("body-on-worker", Some(worker)),
            None => ("body-in-call", self.role().call),
        };
        self.lines.push(word, [task].into_iter().chain(runner));
    }
}
