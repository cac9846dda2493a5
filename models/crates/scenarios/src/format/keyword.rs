//! The format's fixed words.

use std::fmt;

/// One of a fixed set of words.
pub trait Keyword: Copy + 'static {
    const ALL: &[Self];

    fn word(self) -> &'static str;

    /// Reads a word, however it is capitalised or joined: `shutdown_now`, `shutdownNow` and `SHUTDOWN-NOW` are one.
    fn find(text: &str) -> Result<Self, String> {
        let letters = |word: &str| word.replace(['_', '-', ' '], "").to_lowercase();
        let found = Self::ALL
            .iter()
            .find(|keyword| letters(keyword.word()) == letters(text));
        found.copied().ok_or_else(|| {
            let words: Vec<_> = Self::ALL.iter().map(|keyword| keyword.word()).collect();
            format!("expected one of {}; found {text:?}", words.join(", "))
        })
    }
}

macro_rules! keywords {
    ($($(#[$doc:meta])* $visibility:vis enum $name:ident { $($variant:ident = $word:literal,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        $visibility enum $name {
            $($variant,)*
        }

        impl Keyword for $name {
            const ALL: &[Self] = &[$(Self::$variant,)*];

            fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.word())
            }
        }
    )*};
}

keywords! {
    pub(super) enum FileKey {
        Version = "version",
        Description = "description",
        Pool = "pool",
        Calls = "calls",
        Threads = "threads",
    }

    pub(super) enum PoolKey {
        Kind = "kind",
        Core = "core",
        Maximum = "maximum",
        KeepAlive = "keep_alive",
        CoreTimeOut = "core_time_out",
        Queue = "queue",
        Policy = "policy",
        Growth = "growth",
    }

    pub(super) enum QueueName {
        Unbounded = "unbounded",
        Synchronous = "synchronous",
        Priority = "priority",
    }

    pub(super) enum Truth {
        True = "true",
        False = "false",
    }

    pub enum Kind {
        Pool = "pool",
        Scheduler = "scheduler",
    }

    pub enum Policy {
        Abort = "abort",
        CallerRuns = "caller_runs",
        Discard = "discard",
        DiscardOldest = "discard_oldest",
        Block = "block",
    }

    pub enum Growth {
        QueueFirst = "queue_first",
        ThreadsFirst = "threads_first",
    }

    /// Users' code that a scenario can make fail.
    pub enum Part {
        Factory = "factory",
        BeforeHook = "before_hook",
        AfterHook = "after_hook",
        TerminatedHook = "terminated_hook",
    }

    /// The first word of a call.
    pub enum Verb {
        Execute = "execute",
        Submit = "submit",
        Schedule = "schedule",
        ScheduleAtFixedRate = "schedule_at_fixed_rate",
        ScheduleWithFixedDelay = "schedule_with_fixed_delay",
        InvokeAll = "invoke_all",
        InvokeAny = "invoke_any",
        Open = "open",
        Cancel = "cancel",
        Join = "join",
        Remove = "remove",
        Purge = "purge",
        Shutdown = "shutdown",
        ShutdownNow = "shutdown_now",
        AwaitTermination = "await_termination",
        PrestartCoreThread = "prestart_core_thread",
        PrestartAllCoreThreads = "prestart_all_core_threads",
        SetCorePoolSize = "set_core_pool_size",
        SetMaximumPoolSize = "set_maximum_pool_size",
        Resize = "resize",
        SetQueueCapacity = "set_queue_capacity",
        SetKeepAliveTime = "set_keep_alive_time",
        AllowCoreThreadTimeOut = "allow_core_thread_time_out",
        SetRejectionPolicy = "set_rejection_policy",
        KeepDelayed = "set_execute_existing_delayed_tasks_after_shutdown",
        KeepPeriodic = "set_continue_existing_periodic_tasks_after_shutdown",
        Break = "break",
        Mend = "mend",
    }
}
