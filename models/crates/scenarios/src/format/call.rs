//! The calls that a scenario can make.

use std::slice;
use std::time::Duration;

use super::{Part, Policy, Verb};

#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    pub name: String,
    pub behaviour: Behaviour,
    pub priority: i32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Behaviour {
    Returns,
    /// Panics on this run, counted from 1, and returns from earlier ones.
    Panics {
        run: usize,
    },
    /// Waits until the gate opens. An interrupt is noted, and does not end the wait.
    WaitsAt(String),
    /// Waits until it is interrupted.
    Sleeps,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Period {
    FixedRate(Duration),
    FixedDelay(Duration),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Call {
    Execute(Task),
    Submit(Task),
    Schedule {
        task: Task,
        after: Duration,
        period: Option<Period>,
    },
    InvokeAll {
        tasks: Vec<Task>,
        within: Option<Duration>,
    },
    InvokeAny {
        tasks: Vec<Task>,
        within: Option<Duration>,
    },
    Open(String),
    Cancel {
        task: String,
        interrupting: bool,
    },
    Join {
        task: String,
        within: Option<Duration>,
    },
    Remove(String),
    Purge,
    Shutdown,
    ShutdownNow,
    AwaitTermination {
        within: Option<Duration>,
    },
    PrestartCoreThread,
    PrestartAllCoreThreads,
    SetCorePoolSize(usize),
    SetMaximumPoolSize(usize),
    Resize {
        core: usize,
        maximum: usize,
    },
    SetQueueCapacity(usize),
    SetKeepAliveTime(Duration),
    AllowCoreThreadTimeOut(bool),
    SetRejectionPolicy(Policy),
    KeepDelayed(bool),
    KeepPeriodic(bool),
    Break(Part),
    Mend(Part),
}

impl Period {
    pub fn length(self) -> Duration {
        let (Self::FixedRate(length) | Self::FixedDelay(length)) = self;
        length
    }
}

impl Task {
    pub fn waits(&self) -> bool {
        matches!(self.behaviour, Behaviour::WaitsAt(_) | Behaviour::Sleeps)
    }
}

impl Call {
    pub fn verb(&self) -> Verb {
        match self {
            Self::Execute(_) => Verb::Execute,
            Self::Submit(_) => Verb::Submit,
            Self::Schedule { period, .. } => match period {
                None => Verb::Schedule,
                Some(Period::FixedRate(_)) => Verb::ScheduleAtFixedRate,
                Some(Period::FixedDelay(_)) => Verb::ScheduleWithFixedDelay,
            },
            Self::InvokeAll { .. } => Verb::InvokeAll,
            Self::InvokeAny { .. } => Verb::InvokeAny,
            Self::Open(_) => Verb::Open,
            Self::Cancel { .. } => Verb::Cancel,
            Self::Join { .. } => Verb::Join,
            Self::Remove(_) => Verb::Remove,
            Self::Purge => Verb::Purge,
            Self::Shutdown => Verb::Shutdown,
            Self::ShutdownNow => Verb::ShutdownNow,
            Self::AwaitTermination { .. } => Verb::AwaitTermination,
            Self::PrestartCoreThread => Verb::PrestartCoreThread,
            Self::PrestartAllCoreThreads => Verb::PrestartAllCoreThreads,
            Self::SetCorePoolSize(_) => Verb::SetCorePoolSize,
            Self::SetMaximumPoolSize(_) => Verb::SetMaximumPoolSize,
            Self::Resize { .. } => Verb::Resize,
            Self::SetQueueCapacity(_) => Verb::SetQueueCapacity,
            Self::SetKeepAliveTime(_) => Verb::SetKeepAliveTime,
            Self::AllowCoreThreadTimeOut(_) => Verb::AllowCoreThreadTimeOut,
            Self::SetRejectionPolicy(_) => Verb::SetRejectionPolicy,
            Self::KeepDelayed(_) => Verb::KeepDelayed,
            Self::KeepPeriodic(_) => Verb::KeepPeriodic,
            Self::Break(_) => Verb::Break,
            Self::Mend(_) => Verb::Mend,
        }
    }

    /// The tasks that this call brings to the pool.
    pub fn tasks(&self) -> &[Task] {
        match self {
            Self::Execute(task) | Self::Submit(task) | Self::Schedule { task, .. } => slice::from_ref(task),
            Self::InvokeAll { tasks, .. } | Self::InvokeAny { tasks, .. } => tasks,
            _ => &[],
        }
    }

    /// The task whose handle this call returns.
    pub fn gives_handle(&self) -> Option<&str> {
        match self {
            Self::Submit(task) | Self::Schedule { task, .. } => Some(&task.name),
            _ => None,
        }
    }

    /// The task whose handle this call needs.
    pub fn uses_handle(&self) -> Option<&str> {
        match self {
            Self::Cancel { task, .. } | Self::Join { task, .. } | Self::Remove(task) => Some(task),
            _ => None,
        }
    }

    pub fn new_policy(&self) -> Option<Policy> {
        match self {
            Self::SetRejectionPolicy(policy) => Some(*policy),
            _ => None,
        }
    }
}
