//! What `jdk-audit/java/Audit.java` saw happen in a run, beyond the state in which the run ended.

use crate::transcript::{Key, Observations};

/// The cause of a departure. Each is noted for the tasks, or the numbers of the calls, that it befell.
#[derive(Clone, Copy)]
pub struct Cause(&'static str);

impl Cause {
    /// `DiscardPolicy` was given the task.
    pub const DISCARDED: Self = Self("discarded");
    /// `CallerRunsPolicy` or `DiscardOldestPolicy` was given the task, and found the pool shut down.
    pub const DROPPED_AFTER_SHUTDOWN: Self = Self("dropped_after_shutdown");
    /// `DiscardOldestPolicy` took the task from the queue.
    pub const EVICTED: Self = Self("evicted");
    /// It did so in a pool that had been shut down.
    pub const EVICTED_AFTER_SHUTDOWN: Self = Self("evicted_after_shutdown");
    /// `remove` took the task from the queue.
    pub const REMOVED: Self = Self("removed");
    /// `shutdownNow` took the task from the queue.
    pub const DRAINED: Self = Self("drained");
    /// `beforeExecute` threw for the task.
    pub const SKIPPED_BY_HOOK: Self = Self("skipped_by_hook");
    /// `afterExecute` threw for a run of the task that had not thrown itself. Noted once for each such run.
    pub const AFTER_HOOK_THREW: Self = Self("after_hook_threw");
    /// The timer was still queued, though cancelled, once the pool was quiet.
    pub const LEFT_QUEUED_WHEN_CANCELLED: Self = Self("left_queued_when_cancelled");
    /// The task was queued, though cancelled, when another was refused for want of room.
    pub const IN_THE_WAY_WHEN_CANCELLED: Self = Self("in_the_way_when_cancelled");
    /// The timer was pending while every worker was busy, in a scheduler that had shrunk below its core size.
    pub const LEFT_UNWATCHED: Self = Self("left_unwatched");
    /// A worker had taken the task, and cancelled it unrun because of a shutdown.
    pub const CANCELLED_ONCE_TAKEN: Self = Self("cancelled_once_taken");
    /// While it took the task, the scheduler found itself running, and then shut down.
    pub const OVERTAKEN_BY_SHUTDOWN: Self = Self("overtaken_by_shutdown");
    /// The task was queued, or lost its last worker, during another call that had a thread made and never started it.
    pub const RELIED_ON_ABANDONED_THREAD: Self = Self("relied_on_abandoned_thread");
    /// The task was queued, or lost its last worker, during a call or a worker's exit that the factory refused a thread.
    pub const RELIED_ON_REFUSED_THREAD: Self = Self("relied_on_refused_thread");
    /// The factory refused the call a thread.
    pub const GOT_NO_THREAD: Self = Self("got_no_thread");
    /// `terminated` threw during the call.
    pub const TERMINATED_HOOK_THREW: Self = Self("terminated_hook_threw");

    /// The tasks or calls that it befell.
    pub fn victims(self, jdk: &Observations) -> impl Iterator<Item = &str> {
        let list = jdk.0.get(&Key::Evidence(self.0.to_owned()));
        list.into_iter().flat_map(|list| list.split(", "))
    }

    pub fn befell(self, victim: impl ToString, jdk: &Observations) -> bool {
        let victim = victim.to_string();
        self.victims(jdk).any(|noted| noted == victim)
    }
}
