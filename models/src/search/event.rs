//! What a scenario can watch: every shared operation and every marked call.

use std::fmt;

use surepool::internals::monitor::{Name, Object, Site, Value};

/// A thread of a scenario.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ThreadName {
    /// A thread that runs no worker. Number 0 runs the scenario itself.
    Caller(u64),
    /// The thread that was started for the worker with this number.
    Worker(u64),
}

impl fmt::Display for ThreadName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Caller(0) => f.write_str("main"),
            Self::Caller(number) => write!(f, "caller {number}"),
            Self::Worker(number) => write!(f, "worker {number}"),
        }
    }
}

/// Something that a thread has just done.
#[derive(Debug)]
pub struct Event<'a> {
    pub thread: ThreadName,
    /// The innermost marked call.
    pub function: &'static str,
    /// The thread's latest shared operation, if it has had one.
    pub site: Option<Site>,
    pub what: What<'a>,
}

/// The kinds of event. A missing result means a panic.
#[derive(Debug)]
pub enum What<'a> {
    Read {
        word: Name,
        value: u64,
    },
    /// There is no `after` if the change was declined, as a lost CAS is.
    Update {
        word: Name,
        before: u64,
        after: Option<u64>,
    },
    /// The end of a wait on a signal. No bits means that it timed out.
    Woke {
        word: Name,
        bits: u64,
    },
    Lock {
        lock: Name,
    },
    Unlock {
        lock: Name,
        result: Option<&'a dyn Value>,
    },
    Enter,
    Round {
        state: &'a dyn Value,
    },
    Leave {
        result: Option<&'a dyn Value>,
    },
    Spawn(ThreadName),
    Join(ThreadName),
    Exit,
}

/// What a replay tells its narrator about the running thread: the events, and what else a reader needs.
#[derive(Clone, Copy)]
pub(crate) enum Remark<'a> {
    Event(&'a Event<'a>),
    /// The next event is about this object.
    Uses(Object),
    Enters(&'static str, Site),
    /// It goes through an open gate.
    Passes(Site),
    /// Why another thread runs next.
    Stops(&'a str, Option<Site>),
    Makes(Object),
    MakesTask(u64),
    NamesTasks(&'a str),
    NamesThread(ThreadName, &'a str),
    Note(&'a str),
    BeginsExploring,
    EndsExploring,
}
