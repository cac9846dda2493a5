//! The differences from the JDK that are meant, each with exactly the observations that it excuses. docs/audit.md
//! explains them.
//!
//! Other faults can end in the same state as a departure, so each excuse also asks for evidence of its [`Cause`].

use std::fmt;

use crate::evidence::Cause;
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
            (Key::Handle(task), ("cancelled", "pending")) if self.was_let_go(task) => 5,
            (Key::Pool(name), (ours, theirs)) => match (name.as_str(), ours) {
                ("maximum_pool_size", "536870911") if self.is_a_huge_maximum_as_asked(theirs) => 9,
                ("rejected_count", _) if self.is_by_silent_drops(ours, theirs) => 7,
                ("repeated_after_hooks", NONE) if self.is_one_for_each_throw(theirs) => 10,
                ("cancelled_tasks_left_queued", NONE)
                    if self.is_one_for_each_cancel(theirs, Cause::LEFT_QUEUED_WHEN_CANCELLED) =>
                {
                    14
                }
                ("cancelled_tasks_in_the_way", NONE)
                    if self.is_one_for_each_cancel(theirs, Cause::IN_THE_WAY_WHEN_CANCELLED) =>
                {
                    20
                }
                _ => return None,
            },
            _ => return None,
        };
        Some(Departure(number))
    }

    fn excuse_result(&self, number: usize, results: (&str, &str)) -> Option<Departure> {
        let call = self.scenario.all_calls().nth(number.checked_sub(1)?)?;
        let lets_a_task_go = call.tasks().iter().any(|task| self.was_let_go(&task.name));
        let drops_a_task = |cause| call.tasks().iter().any(|task| self.was_dropped(&task.name, cause));
        let is_invoke = matches!(call, Call::InvokeAll { .. } | Call::InvokeAny { .. });
        let was_accepted = results.1 == "ok" || is_invoke && matches!(results.1, BLOCKED | "timed out");
        let may_meet = |policy| self.policies_at(number).any(|possible| possible == policy);
        let has_synchronous_queue = self.scenario.pool.queue == Queue::Synchronous;
        let number = match (call, results) {
            (_, ("no handle", _)) => return self.excuse_missing_handle(call.uses_handle()?),
            (Call::Cancel { task, .. }, ("false", "true")) if self.was_let_go(task) => 5,
            (Call::Join { task, .. }, ("cancelled", BLOCKED | "timed out")) if self.was_let_go(task) => 5,
            (_, ("rejected (spawn failed)", "ok (no thread will run it)")) if self.got_no_thread(number) => 6,
            (_, ("rejected (shut down)", "ok"))
                if drops_a_task(Cause::OVERTAKEN_BY_SHUTDOWN) && self.was_cancelled_on_arrival(number, call) =>
            {
                3
            }
            (_, ("rejected (shut down)", _))
                if was_accepted
                    && drops_a_task(Cause::DROPPED_AFTER_SHUTDOWN)
                    && (may_meet(Policy::CallerRuns) || may_meet(Policy::DiscardOldest)) =>
            {
                7
            }
            // The JVM gives this result only if it saw the policy call itself.
            (_, ("rejected (saturated)" | "rejected (spawn failed)", "recursed without end"))
                if has_synchronous_queue && may_meet(Policy::DiscardOldest) =>
            {
                8
            }
            (_, (ours, BLOCKED | "timed out")) if is_invoke && lets_a_task_go && !ours.starts_with("rejected") => 5,
            (Call::ShutdownNow | Call::Purge | Call::Remove(_), (ours, "panicked"))
                if ours != BLOCKED
                    && breaks(self.scenario, Part::TerminatedHook)
                    && Cause::TERMINATED_HOOK_THREW.befell(number, self.theirs) =>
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

    /// The departure by which the two pools hold different work, now that this call has been made.
    pub fn parting(&self, number: usize) -> Option<Departure> {
        // Here the worker stays on, and there the pool is a thread short. The JVM counts the factory's refusals.
        let lost_a_worker = breaks(self.scenario, Part::Factory) && self.theirs.get("failed_replacements") != NONE;
        // Here the task comes straight back, and there the policy has it.
        let asked_the_policy = self.ours.get(Key::Call(number)) == "rejected (spawn failed)"
            && self.got_no_thread(number)
            && self.theirs.get("pool_size") == "0"
            && self.ours.get("rejected_count") != self.theirs.get("rejected_count");
        if lost_a_worker || asked_the_policy {
            return Some(Departure(6));
        }
        // Here a worker is kept for the pending timers, and there they wait for a busy one.
        let size = |side: &Observations| side.get("pool_size").parse::<usize>().ok();
        (size(self.ours) > size(self.theirs) && left_a_timer_unwatched(self.scenario, self.theirs))
            .then_some(Departure(19))
    }

    /// A batch ends here at its first rejection, while the JDK's policy goes on to drop each of its tasks.
    fn is_by_silent_drops(&self, our_count: &str, their_count: &str) -> bool {
        let calls = self.scenario.numbered_calls();
        let silent = calls.filter(|numbered| self.excuse(&Key::Call(numbered.number)) == Some(Departure(7)));
        let more = silent
            .flat_map(|numbered| numbered.call.tasks().iter().skip(1))
            .filter(|task| Cause::DROPPED_AFTER_SHUTDOWN.befell(&task.name, self.theirs))
            .count();
        our_count
            .parse::<usize>()
            .is_ok_and(|ours| their_count.parse() == Ok(ours + more))
    }

    fn is_one_for_each_throw(&self, repeats: &str) -> bool {
        let throws = Cause::AFTER_HOOK_THREW.victims(self.theirs);
        let throws = throws.filter(|name| self.scenario.tasks().any(|task| task.name == *name));
        breaks(self.scenario, Part::AfterHook) && repeats.parse() == Ok(throws.count())
    }

    fn is_one_for_each_cancel(&self, count: &str, cause: Cause) -> bool {
        let was_cancelled = |name: &&str| {
            self.scenario.numbered_calls().any(|numbered| {
                let result = self.theirs.get(Key::Call(numbered.number));
                match numbered.call {
                    Call::Cancel { task, .. } => task == name && result == "true",
                    // A batch call cancels what is left of its tasks when it ends.
                    Call::InvokeAll { tasks, .. } | Call::InvokeAny { tasks, .. } => {
                        tasks.iter().any(|task| task.name == *name) && result != BLOCKED
                    }
                    _ => false,
                }
            })
        };
        count.parse() == Ok(cause.victims(self.theirs).filter(was_cancelled).count())
    }

    fn is_a_huge_maximum_as_asked(&self, maximum: &str) -> bool {
        let was_asked_for = |maximum| {
            self.scenario.pool.maximum == maximum
                || self
                    .scenario
                    .all_calls()
                    .any(|call| *call == Call::SetMaximumPoolSize(maximum))
        };
        maximum
            .parse()
            .is_ok_and(|maximum| maximum > surepool::internals::MAX_WORKERS && was_asked_for(maximum))
    }

    /// The JDK's scheduler cancels a task that shutdown overtakes, where this one hands it back.
    fn was_cancelled_on_arrival(&self, number: usize, call: &Call) -> bool {
        let is_racing = number > self.scenario.calls.len();
        let is_cancelled = |task: &str| self.theirs.get(Key::Handle(task.to_owned())) == "cancelled";
        is_racing && self.scenario.pool.kind == Kind::Scheduler && call.gives_handle().is_none_or(is_cancelled)
    }

    /// Both pools dropped the task, and the JDK's did so in one of the ways that leave a future pending.
    fn was_let_go(&self, task: &str) -> bool {
        let ways = [
            Cause::DISCARDED,
            Cause::DROPPED_AFTER_SHUTDOWN,
            Cause::EVICTED,
            Cause::REMOVED,
            Cause::DRAINED,
            Cause::SKIPPED_BY_HOOK,
        ];
        ways.into_iter().any(|cause| self.was_dropped(task, cause))
    }

    fn was_dropped(&self, task: &str, cause: Cause) -> bool {
        let dropped_it = |side: &Observations| side.get(Key::Task(task.to_owned())).starts_with("dropped");
        dropped_it(self.ours) && dropped_it(self.theirs) && cause.befell(task, self.theirs)
    }

    fn got_no_thread(&self, number: usize) -> bool {
        breaks(self.scenario, Part::Factory) && Cause::GOT_NO_THREAD.befell(number, self.theirs)
    }

    /// The policies that a call can meet. In a race, any thread may have set one first.
    fn policies_at(&self, number: usize) -> impl Iterator<Item = Policy> {
        let Scenario { pool, calls, .. } = self.scenario;
        let settled = calls.iter().take(number).filter_map(Call::new_policy).next_back();
        let racing = self.scenario.all_calls().skip(calls.len());
        let racing = racing
            .filter(move |_| number > calls.len())
            .filter_map(Call::new_policy);
        racing.chain([settled.unwrap_or(pool.policy)])
    }
}

fn left_a_timer_unwatched(scenario: &Scenario, jdk: &Observations) -> bool {
    let is_unwatched =
        |name: &str| Cause::LEFT_UNWATCHED.befell(name, jdk) && jdk.get(Key::Task(name.to_owned())) == "waiting";
    scenario.pool.kind == Kind::Scheduler && scenario.tasks().any(|task| is_unwatched(&task.name))
}

fn breaks(scenario: &Scenario, part: Part) -> bool {
    scenario.all_calls().any(|call| *call == Call::Break(part))
}

/// The departure that caused an end of a race which the JDK reaches, and this pool cannot.
pub fn defect(scenario: &Scenario, jdk: &Observations) -> Option<Departure> {
    let tasks_that_are = |stand: &'static str| {
        let names = scenario.tasks().map(|task| task.name.as_str());
        names.filter(move |name| jdk.get(Key::Task((*name).to_owned())).starts_with(stand))
    };
    let queued: Vec<_> = tasks_that_are("waiting").collect();
    // A cancelled task counts as dropped, though it may still be queued.
    let cancelled = (scenario.tasks()).filter(|task| jdk.get(Key::Handle(task.name.clone())) == "cancelled");
    let is_accounted_for = |len| (queued.len()..=queued.len() + cancelled.count()).contains(&len);
    if jdk.is_stuck() || !jdk.get("queue_len").parse().is_ok_and(is_accounted_for) {
        return None;
    }
    let has_workers = jdk.get("pool_size") != "0";
    let stranded_by =
        |cause: Cause| !has_workers && !queued.is_empty() && queued.iter().all(|task| cause.befell(task, jdk));
    let lost_its_last_task = || {
        let is_idle = has_workers && queued.is_empty() && tasks_that_are("running").next().is_none();
        is_idle
            && scenario.policies().any(|policy| policy == Policy::DiscardOldest)
            && tasks_that_are("dropped").any(|task| Cause::EVICTED_AFTER_SHUTDOWN.befell(task, jdk))
    };
    let number = match (jdk.get("state"), scenario.pool.kind) {
        ("terminating", Kind::Pool)
            if scenario.tasks().count() > 1 && stranded_by(Cause::RELIED_ON_ABANDONED_THREAD) =>
        {
            1
        }
        ("terminating", Kind::Pool) if lost_its_last_task() => 2,
        ("terminated", Kind::Scheduler) if stranded_by(Cause::OVERTAKEN_BY_SHUTDOWN) => 3,
        ("running" | "terminating", _)
            if breaks(scenario, Part::Factory) && stranded_by(Cause::RELIED_ON_REFUSED_THREAD) =>
        {
            6
        }
        ("running" | "terminating", Kind::Scheduler) if has_workers && left_a_timer_unwatched(scenario, jdk) => 19,
        ("terminating" | "terminated", Kind::Scheduler)
            if tasks_that_are("dropped").any(|task| Cause::CANCELLED_ONCE_TAKEN.befell(task, jdk)) =>
        {
            22
        }
        _ => return None,
    };
    Some(Departure(number))
}
