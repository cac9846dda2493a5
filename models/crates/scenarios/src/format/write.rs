//! The one spelling of each call and scenario. The Java side reads calls in this form.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use super::{Behaviour, Call, Kind, Pool, Queue, Scenario, Task, VERSION};

/// A time in the largest unit that divides it.
struct Time(Duration);

impl Display for Time {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let millis = self.0.as_millis();
        let mut larger_units = [(3_600_000, "h"), (1000, "s")].into_iter();
        let unit = larger_units.find(|(size, _)| millis > 0 && millis.is_multiple_of(*size));
        let (size, name) = unit.unwrap_or((1, "ms"));
        write!(f, "{}{name}", millis / size)
    }
}

impl Display for Task {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        match &self.behaviour {
            Behaviour::Returns => Ok(()),
            Behaviour::Panics { run: 1 } => f.write_str(" panics"),
            Behaviour::Panics { run } => write!(f, " panics on run {run}"),
            Behaviour::WaitsAt(gate) => write!(f, " waits at {gate}"),
            Behaviour::Sleeps => f.write_str(" sleeps"),
        }?;
        match self.priority {
            0 => Ok(()),
            priority => write!(f, " priority {priority}"),
        }
    }
}

impl Display for Call {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.verb())?;
        for (index, task) in self.tasks().iter().enumerate() {
            write!(f, "{} {task}", if index > 0 { "," } else { "" })?;
        }
        if let Some(task) = self.uses_handle() {
            write!(f, " {task}")?;
        }
        match self {
            Self::Schedule { after, period, .. } => {
                write!(f, " after {}", Time(*after))?;
                period.map_or(Ok(()), |period| write!(f, " every {}", Time(period.length())))
            }
            Self::InvokeAll { within, .. }
            | Self::InvokeAny { within, .. }
            | Self::Join { within, .. }
            | Self::AwaitTermination { within } => within.map_or(Ok(()), |time| write!(f, " within {}", Time(time))),
            Self::Open(gate) => write!(f, " {gate}"),
            Self::Cancel { interrupting: true, .. } => f.write_str(" interrupting"),
            Self::SetCorePoolSize(size) | Self::SetMaximumPoolSize(size) | Self::SetQueueCapacity(size) => {
                write!(f, " {size}")
            }
            Self::Resize { core, maximum } => write!(f, " {core} {maximum}"),
            Self::SetKeepAliveTime(time) => write!(f, " {}", Time(*time)),
            Self::AllowCoreThreadTimeOut(truth) | Self::KeepDelayed(truth) | Self::KeepPeriodic(truth) => {
                write!(f, " {truth}")
            }
            Self::SetRejectionPolicy(policy) => write!(f, " {policy}"),
            Self::Break(part) | Self::Mend(part) => write!(f, " {part}"),
            _ => Ok(()),
        }
    }
}

impl Pool {
    /// Every setting that this kind of pool has, with its value as TOML.
    pub fn settings(&self) -> Vec<(&'static str, String)> {
        let quoted = |value: &dyn Display| format!("\"{value}\"");
        let queue = match self.queue {
            Queue::Unbounded => quoted(&"unbounded"),
            Queue::Bounded(capacity) => capacity.to_string(),
            Queue::Synchronous => quoted(&"synchronous"),
            Queue::Priority => quoted(&"priority"),
        };
        let mut settings = vec![("kind", quoted(&self.kind)), ("core", self.core.to_string())];
        if self.kind == Kind::Pool {
            settings.extend([
                ("maximum", self.maximum.to_string()),
                ("queue", queue),
                ("growth", quoted(&self.growth)),
            ]);
        }
        settings.extend([
            ("keep_alive", quoted(&Time(self.keep_alive))),
            ("core_time_out", self.core_time_out.to_string()),
            ("policy", quoted(&self.policy)),
        ]);
        settings
    }
}

/// A file that reads back as this scenario, less its description.
impl Display for Scenario {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let defaults = Pool {
            kind: Kind::Pool,
            ..Pool::of(self.pool.kind)
        }
        .settings();
        let settings = self.pool.settings().into_iter();
        let shown = settings.filter(|setting| matches!(setting.0, "core" | "maximum") || !defaults.contains(setting));
        let shown: Vec<_> = shown.map(|(key, value)| format!("{key} = {value}")).collect();
        writeln!(f, "version = {VERSION}\npool = {{ {} }}", shown.join(", "))?;
        write_calls(f, "calls", &self.calls)?;
        if self.is_racing() {
            writeln!(f, "\n[threads]")?;
        }
        self.threads
            .iter()
            .try_for_each(|thread| write_calls(f, &format!("\"{}\"", thread.name), &thread.calls))
    }
}

fn write_calls(f: &mut Formatter<'_>, key: &str, calls: &[Call]) -> fmt::Result {
    writeln!(f, "{key} = [")?;
    calls.iter().try_for_each(|call| writeln!(f, "    \"{call}\","))?;
    writeln!(f, "]")
}
