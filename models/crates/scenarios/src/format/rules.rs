//! The rules that a call must keep with the pool and with the other calls.

use super::{Behaviour, Call, Kind, Numbered, Queue, SHORT, Scenario, Task, limits};

/// Says why a call cannot be made.
pub type Rule = fn(&Call) -> Result<(), String>;

/// On failure, the number of the first call that breaks a rule, and the rule.
pub(super) fn check(scenario: &Scenario, tools_rule: Rule) -> Result<(), (usize, String)> {
    let calls: Vec<_> = scenario.numbered_calls().collect();
    let mut names = Vec::new();
    for (index, numbered) in calls.iter().enumerate() {
        let call = numbered.call;
        let checked = check_call(scenario, &calls[..index], numbered)
            .and_then(|()| tools_rule(call))
            .and_then(|()| {
                call.tasks()
                    .iter()
                    .try_for_each(|task| check_task(scenario, call, task, &mut names))
            });
        checked.map_err(|rule| (numbered.number, format!("in \"{call}\": {rule}")))?;
    }
    Ok(())
}

fn check_call(scenario: &Scenario, earlier: &[Numbered<'_>], this: &Numbered<'_>) -> Result<(), String> {
    if this.number > limits::CALLS {
        return Err(format!("a scenario has at most {} calls", limits::CALLS));
    }
    if let Some(task) = this.call.uses_handle() {
        let mut before = earlier
            .iter()
            .filter(|other| other.thread.is_none() || other.thread == this.thread);
        if !before.any(|other| other.call.gives_handle() == Some(task)) {
            return Err(format!(
                "expected a task with a handle: submit or schedule {task} earlier, in `calls` or in the same thread"
            ));
        }
    }
    let is_waited_at = |gate: &str| {
        scenario
            .tasks()
            .any(|task| task.behaviour == Behaviour::WaitsAt(gate.to_owned()))
    };
    match (this.call, scenario.pool.kind) {
        (Call::Open(gate), _) if !is_waited_at(gate) => Err(format!("expected a gate, but no task waits at {gate}")),
        (Call::Schedule { .. } | Call::KeepDelayed(_) | Call::KeepPeriodic(_), Kind::Pool) => {
            Err("expected a pool with kind = \"scheduler\"".to_owned())
        }
        _ => Ok(()),
    }
}

fn check_task<'a>(scenario: &Scenario, call: &Call, task: &'a Task, names: &mut Vec<&'a str>) -> Result<(), String> {
    if names.contains(&&*task.name) {
        return Err(format!(
            "expected a new name, but there is a task {} already",
            task.name
        ));
    }
    names.push(&task.name);
    if names.len() > limits::TASKS {
        return Err(format!("a scenario has at most {} tasks", limits::TASKS));
    }
    let takes_priority = scenario.pool.queue == Queue::Priority && matches!(call, Call::Execute(_) | Call::Submit(_));
    if task.priority != 0 && !takes_priority {
        return Err("a priority needs queue = \"priority\", and `execute` or `submit`".to_owned());
    }
    let period = match call {
        Call::Schedule { period, .. } => period.map(|period| period.length()),
        _ => None,
    };
    match (&task.behaviour, period) {
        (Behaviour::Panics { run: 2.. }, None) => Err("only a periodic task runs more than once".to_owned()),
        (Behaviour::Panics { .. }, _) => Ok(()),
        (_, Some(period)) if !period.is_zero() && period <= SHORT => {
            Err("expected `panics on run N`: with a short period and no end, the pool is never quiet".to_owned())
        }
        _ => Ok(()),
    }
}
