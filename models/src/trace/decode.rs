//! Raw words and `Debug` output, as a person would put them.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::time::Duration;

use regex_lite::{Captures, Regex};
use surepool::internals::monitor::Value;
use surepool::internals::{Limits, Snapshot};

// The bits of a thread's signal, as src/wait/parker.rs lays them out.
const INTERRUPTED: u64 = 1;
const NOTIFIED: u64 = 1 << 1;
const BUSY: u64 = 1 << 2;

/// A longer result says more about types than about the race.
const LONGEST_RESULT: usize = 40;

pub(super) fn word(name: &str, value: u64) -> String {
    match (name, value) {
        ("ctl", _) => format!("{:?}", Snapshot(value)),
        ("limits", _) => {
            let limits = Limits::unpack(value);
            let time_out = if limits.core_times_out { ", core times out" } else { "" };
            format!("core {}, maximum {}{time_out}", limits.core, limits.maximum)
        }
        ("clock" | "due" | "keep_alive", _) => time(value),
        ("gate", 0) => "open".to_owned(),
        ("gate", _) => format!("{value} to go"),
        ("handle", 0) => "unresolved".to_owned(),
        ("handle", 1 | 2) => "finished".to_owned(),
        ("handle", 3) => "cancelled".to_owned(),
        ("handle", 4) => "cancelled and interrupted".to_owned(),
        ("room" | "launches" | "deaths" | "idleness" | "termination", 0) => "nobody waits".to_owned(),
        ("room" | "launches" | "deaths" | "idleness" | "termination", _) => "somebody waits".to_owned(),
        _ => value.to_string(),
    }
}

fn time(nanos: u64) -> String {
    match nanos {
        0 => "0s".to_owned(),
        u64::MAX => "never".to_owned(),
        _ => format!("{:?}", Duration::from_nanos(nanos)),
    }
}

pub(super) fn flags(value: u64) -> String {
    let busy = if value & BUSY != 0 { "busy" } else { "idle" };
    let not = if value & INTERRUPTED != 0 { "" } else { "not " };
    format!("{busy}, {not}interrupted")
}

/// What an update of the signal of `owner` does. There is no `after` if it was declined.
pub(super) fn signal_change(owner: &str, is_own: bool, before: u64, after: Option<u64>) -> String {
    let whom = if is_own { "itself" } else { owner };
    let Some(after) = after else {
        return match is_own && before & BUSY == 0 {
            true => "is not interrupted".to_owned(),
            false => format!("leaves {whom} alone: {}", flags(before)),
        };
    };
    let (raised, cleared) = (after & !before, before & !after);
    let locks = raised & BUSY != 0 || is_own && before & after & BUSY != 0 && raised == 0;
    match () {
        () if cleared & BUSY != 0 => "becomes idle".to_owned(),
        () if locks && cleared & INTERRUPTED != 0 => "becomes busy, clearing its interrupt".to_owned(),
        () if locks => "becomes busy".to_owned(),
        () if cleared & INTERRUPTED != 0 => "clears its interrupt".to_owned(),
        () if raised & INTERRUPTED != 0 => format!("interrupts {whom}"),
        () if raised & NOTIFIED != 0 => format!("notifies {whom}"),
        () => format!("signals {whom} again"),
    }
}

pub(super) fn wake(bits: u64) -> &'static str {
    match bits {
        0 => "its wait times out",
        NOTIFIED => "wakes, notified",
        _ => "wakes, interrupted",
    }
}

/// A result, with tasks by name. `None` if it tells a reader nothing.
pub(super) fn result(value: &dyn Value, task_names: &HashMap<u64, String>) -> Option<String> {
    static PARTS: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"\bTask\(Task #(?<taken>\d+)\)|Task #(?<task>\d+)|Ticket \{[^}]*\}|Instant\((?<time>\d+)\)";
        Regex::new(pattern).expect("a valid pattern")
    });
    let text = format!("{value:?}");
    let is_plumbing = ["..", "Parker", "HookPanic", "Figures"]
        .iter()
        .any(|part| text.contains(part));
    if is_plumbing && !text.contains("SpawnFailed") || ["()", "Ok(())", "[]"].contains(&text.as_str()) {
        return None;
    }
    let mut names_length = 0;
    let text = PARTS.replace_all(&text, |found: &Captures<'_>| {
        let number = |group| found.name(group).and_then(|digits| digits.as_str().parse().ok());
        match (
            number("task").or(number("taken")).map(|task| task_names.get(&task)),
            number("time"),
        ) {
            (Some(Some(name)), _) => {
                names_length += name.len();
                format!("task {name}")
            }
            (Some(None), _) => "a task".to_owned(),
            (_, Some(nanos)) => time(nanos),
            _ => "ticket".to_owned(),
        }
    });
    (text.len() <= LONGEST_RESULT + names_length).then(|| text.into_owned())
}
