//! Turns ideas into a scenario: names the tasks, aims the calls, and leaves out calls that race with their own effects,
//! since the JDK itself gives those more than one answer.

use std::collections::BTreeSet;
use std::time::Duration;

use scenarios::format::{Behaviour, Call, Kind, Part, Pool, Queue, SHORT, Scenario, Task};

use super::ideas::Idea;

pub(super) fn write(pool: Pool, ideas: &[Idea]) -> Scenario {
    let mut writer = Writer {
        now: pool.clone(),
        ..Writer::default()
    };
    let mut calls: Vec<_> = ideas.iter().filter_map(|idea| writer.adapt(idea.clone())).collect();
    if calls.is_empty() {
        calls.push(Call::Shutdown);
    }
    Scenario {
        pool,
        calls,
        ..Scenario::default()
    }
}

#[derive(Default)]
struct Writer {
    /// The settings in force.
    now: Pool,
    broken: BTreeSet<Part>,
    tasks: usize,
    handles: Vec<String>,
    closed_gates: Vec<String>,
    has_waiting_task: bool,
    has_distant_task: bool,
    has_had_several_workers: bool,
    is_shut_down: bool,
}

impl Writer {
    fn adapt(&mut self, Idea(mut call, pick): Idea) -> Option<Call> {
        self.has_had_several_workers |= self.now.core > 1;
        if self.is_racy(&call) {
            return None;
        }
        match &mut call {
            Call::Execute(task) | Call::Submit(task) => self.christen(task, self.now.queue == Queue::Priority),
            Call::Schedule { task, after, period } => {
                if period.is_some_and(|period| period.length() <= SHORT) {
                    // Behind a busy worker, the place of a second run among other tasks would depend on the clock.
                    let run = if self.has_waiting_task { 1 } else { 1 + pick % 3 };
                    task.behaviour = Behaviour::Panics { run };
                }
                self.has_distant_task |= *after > SHORT || period.is_some_and(|period| period.length() > SHORT);
                self.christen(task, false);
            }
            Call::InvokeAll { tasks, .. } | Call::InvokeAny { tasks, .. } => {
                tasks.iter_mut().for_each(|task| self.christen(task, false));
            }
            Call::Cancel { task, .. } | Call::Join { task, .. } | Call::Remove(task) => {
                task.clone_from(&self.handles[pick.checked_rem(self.handles.len())?]);
            }
            Call::Open(gate) => *gate = self.closed_gates.remove(pick.checked_rem(self.closed_gates.len())?),
            Call::SetCorePoolSize(core) => {
                // Of several new threads, the first may empty the queue before the next is started.
                *core = (*core).min(self.now.core + 1);
                if *core <= self.now.maximum {
                    self.now.core = *core;
                }
            }
            Call::SetMaximumPoolSize(maximum) if *maximum >= self.now.core.max(1) => self.now.maximum = *maximum,
            Call::SetKeepAliveTime(time) if !(time.is_zero() && self.now.core_time_out) => self.now.keep_alive = *time,
            Call::AllowCoreThreadTimeOut(allow) if !self.now.keep_alive.is_zero() => self.now.core_time_out = *allow,
            Call::Shutdown => self.is_shut_down = true,
            Call::Break(part) => self.broken.extend([*part]),
            Call::Mend(part) => self.broken.take(part).map(drop)?,
            _ => {}
        }
        self.handles.extend(call.gives_handle().map(str::to_owned));
        Some(call)
    }

    /// Each waiting task has a gate of its own, so that one worker is set free at a time.
    fn christen(&mut self, task: &mut Task, keeps_priority: bool) {
        self.tasks += 1;
        task.name = format!("t{}", self.tasks);
        self.has_waiting_task |= task.waits();
        if !keeps_priority {
            task.priority = 0;
        }
        if let Behaviour::WaitsAt(gate) = &mut task.behaviour {
            *gate = format!("g{}", self.tasks);
            self.closed_gates.push(gate.clone());
        }
    }

    fn is_racy(&self, call: &Call) -> bool {
        let is_scheduler = self.now.kind == Kind::Scheduler;
        let workers_expire = self.now.keep_alive <= SHORT;
        let is_short = |within: &Option<Duration>| within.is_some_and(|time| time <= SHORT);
        let may_leave_a_worker_idle = self.has_distant_task && self.has_waiting_task;
        match call {
            // When the last distant task goes after shutdown, any one worker is told, and a busy one passes it on later.
            Call::Shutdown => may_leave_a_worker_idle && self.has_had_several_workers,
            Call::SetCorePoolSize(_) => may_leave_a_worker_idle && self.is_shut_down,
            // The first of the new threads may expire before the last is started.
            Call::PrestartAllCoreThreads => workers_expire && self.now.core_time_out,
            // A scheduler's last worker spins if it has no keep-alive, and meets a longer one at any point of its wait.
            Call::SetKeepAliveTime(time) if is_scheduler && (time.is_zero() || workers_expire) => true,
            // Each scheduled task adds a core thread, while the one before it expires.
            Call::SetKeepAliveTime(time) => is_scheduler && *time <= SHORT && self.now.core_time_out,
            Call::AllowCoreThreadTimeOut(allow) => is_scheduler && workers_expire && *allow,
            // The hook ends a worker at once, and the call may see the gap before its replacement and add one more.
            Call::Execute(_) | Call::Submit(_) | Call::Schedule { .. } => {
                let may_add_one = is_scheduler || self.now.core <= 1 && self.now.maximum > 1;
                may_add_one && self.broken.contains(&Part::BeforeHook)
            }
            // A batch is submitted while its first tasks run, and a short limit may end before any has begun.
            Call::InvokeAll { tasks, within } => {
                let has_room = matches!(self.now.queue, Queue::Unbounded | Queue::Priority) && !is_scheduler;
                let is_steady = tasks.len() < 2 || has_room && !workers_expire;
                !is_steady || !self.broken.is_empty() || is_short(within) && *within != Some(Duration::ZERO)
            }
            Call::InvokeAny { within, .. } => !self.broken.is_empty() || is_short(within),
            _ => false,
        }
    }
}
