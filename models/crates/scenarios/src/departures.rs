//! The differences from the JDK that are meant, each with exactly the observations that it excuses. docs/audit.md
//! explains them.

use std::fmt;

use crate::format::{Call, Kind, Part, Policy, Queue, Scenario};
use crate::transcript::{BLOCKED, Key, NONE, Observations};

/// The number of a departure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Departure(pub u8);

impl fmt::Display for Departure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "D{}", self.0)
    }
}

/// This pool and the JDK's at the same moment.
pub struct Sides<'a> {
    pub scenario: &'a Scenario,
    pub ours: &'a Observations,
    pub theirs: &'a Observations,
}

impl Sides<'_> {
    /// The departure that accounts for the two values of `key`.
    pub fn excuse(&self, key: &Key) -> Option<Departure> {
        let values = (self.ours.get(key.clone()), self.theirs.get(key.clone()));
        let number = match (key, values) {
            (Key::Call(number), _) => return self.excuse_result(*number, values),
            (Key::Handle(task), (NONE, _)) => return self.excuse_missing_handle(task),
            (Key::Handle(task), ("cancelled", "pending")) if self.was_dropped(task) => 5,
            (Key::Pool(name), (ours, theirs)) => match (name.as_str(), ours) {
                ("maximum_pool_size", "536870911") if self.asks_for_a_huge_maximum() => 9,
                ("rejected_count", _) if self.is_by_silent_drops(ours, theirs) => 7,
                ("repeated_after_hooks", NONE) => 10,
                ("cancelled_tasks_left_queued", NONE) => 14,
                _ => return None,
            },
            _ => return None,
        };
        Some(Departure(number))
    }

    fn excuse_result(&self, number: usize, results: (&str, &str)) -> Option<Departure> {
        let call = self.scenario.all_calls().nth(number.checked_sub(1)?)?;
        let drops_a_task = call.tasks().iter().any(|task| self.was_dropped(&task.name));
        let is_invoke = matches!(call, Call::InvokeAll { .. } | Call::InvokeAny { .. });
        let was_accepted = results.1 == "ok" || is_invoke && matches!(results.1, BLOCKED | "timed out");
        let policy = self.policy_at(number);
        let has_synchronous_queue = self.scenario.pool.queue == Queue::Synchronous;
        let number = match (call, results) {
            (_, ("no handle", _)) => return self.excuse_missing_handle(call.uses_handle()?),
            (Call::Cancel { task, .. }, ("false", "true")) if self.was_dropped(task) => 5,
            (Call::Join { task, .. }, ("cancelled", BLOCKED | "timed out")) if self.was_dropped(task) => 5,
            (_, ("rejected (spawn failed)", "ok (no thread will run it)")) => 6,
            (_, ("rejected (shut down)", "ok")) if drops_a_task && self.was_cancelled_on_arrival(number, call) => 3,
            (_, ("rejected (shut down)", _)) if was_accepted && drops_a_task => match policy {
                Policy::CallerRuns | Policy::DiscardOldest => 7,
                _ => return None,
            },
            (_, ("rejected (saturated)" | "rejected (spawn failed)", "recursed without end"))
                if has_synchronous_queue && policy == Policy::DiscardOldest =>
            {
                8
            }
            (_, (ours, BLOCKED | "timed out")) if is_invoke && drops_a_task && !ours.starts_with("rejected") => 5,
            (Call::ShutdownNow | Call::Purge | Call::Remove(_), (_, "panicked"))
                if self.breaks(Part::TerminatedHook) =>
            {
                16
            }
            _ => return None,
        };
        Some(Departure(number))
    }

    /// Where the JDK accepts a task that this pool rejects, only the JDK has a handle for it.
    fn excuse_missing_handle(&self, task: &str) -> Option<Departure> {
        let origin = self
            .scenario
            .numbered_calls()
            .find(|numbered| numbered.call.gives_handle() == Some(task))?;
        self.excuse(&Key::Call(origin.number))
    }

    /// The departure after which the two pools hold different work.
    pub fn parting(&self) -> Option<Departure> {
        // Here the worker stays on, and there the pool is a thread short.
        let lost_a_worker = self.theirs.get("failed_replacements") != NONE;
        // Here the task comes straight back, and there the policy has it.
        let last_result = self.ours.0.iter().rfind(|(key, _)| matches!(key, Key::Call(_)));
        let asked_the_policy = last_result.is_some_and(|(_, result)| result == "rejected (spawn failed)")
            && self.theirs.get("pool_size") == "0"
            && self.ours.get("rejected_count") != self.theirs.get("rejected_count");
        (lost_a_worker || asked_the_policy).then_some(Departure(6))
    }

    /// A batch ends here at its first rejection, while the JDK's policy goes on to drop each of its tasks.
    fn is_by_silent_drops(&self, our_count: &str, their_count: &str) -> bool {
        let calls = self.scenario.numbered_calls();
        let silent = calls.filter(|numbered| self.excuse(&Key::Call(numbered.number)) == Some(Departure(7)));
        let more: usize = silent
            .map(|numbered| numbered.call.tasks().len().saturating_sub(1))
            .sum();
        our_count
            .parse::<usize>()
            .is_ok_and(|ours| their_count.parse() == Ok(ours + more))
    }

    /// The JDK's scheduler cancels a task that shutdown overtakes, where this one hands it back.
    fn was_cancelled_on_arrival(&self, number: usize, call: &Call) -> bool {
        let is_racing = number > self.scenario.calls.len();
        let is_cancelled = |task: &str| self.theirs.get(Key::Handle(task.to_owned())) == "cancelled";
        is_racing && self.scenario.pool.kind == Kind::Scheduler && call.gives_handle().is_none_or(is_cancelled)
    }

    fn was_dropped(&self, task: &str) -> bool {
        [self.ours, self.theirs]
            .iter()
            .all(|side| side.get(Key::Task(task.to_owned())).starts_with("dropped"))
    }

    fn policy_at(&self, number: usize) -> Policy {
        let changes = self.scenario.all_calls().take(number).filter_map(Call::new_policy);
        changes.last().unwrap_or(self.scenario.pool.policy)
    }

    fn breaks(&self, part: Part) -> bool {
        self.scenario.all_calls().any(|call| *call == Call::Break(part))
    }

    fn asks_for_a_huge_maximum(&self) -> bool {
        let asked = self.theirs.get("maximum_pool_size").parse::<usize>();
        asked.is_ok_and(|maximum| maximum > surepool::internals::MAX_WORKERS)
    }
}

/// The departure that names an end of a race which the JDK reaches, and this pool cannot.
pub fn defect(scenario: &Scenario, jdk: &Observations) -> Option<Departure> {
    let (has_workers, has_queued_tasks) = (jdk.get("pool_size") != "0", jdk.get("queue_len") != "0");
    let is_a_task_running = jdk.0.values().any(|value| value.starts_with("running"));
    let evicts = scenario.policies().any(|policy| policy == Policy::DiscardOldest);
    let has_failing_factory = scenario.all_calls().any(|call| *call == Call::Break(Part::Factory));
    let number = match (jdk.get("state"), has_workers, has_queued_tasks) {
        ("running" | "terminating", false, true) if has_failing_factory => 6,
        ("terminating", false, true) => 1,
        ("terminating", true, false) if evicts && !is_a_task_running => 2,
        ("terminated", false, true) if scenario.pool.kind == Kind::Scheduler => 3,
        _ => return None,
    };
    Some(Departure(number))
}
