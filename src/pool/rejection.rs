//! What becomes of a task that admission refused.

use std::fmt;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;
use std::time::Duration;

use super::execute::{Admission, Refusal, Terms};
use super::rejected::Figures;
use super::{Pool, PoolHandle, RejectReason, Rejected, RunState};
use crate::queue::Kind;
use crate::sync::{self, Instant};
use crate::task::{Submission, Task};
use crate::wait::{Turn, Wake};

/// What to do with a task when the pool is saturated or shut down. It runs on the submitter, with no lock held.
///
/// After shutdown every policy gives an error with the task, except `Discard` and a custom one. A pool that has no
/// thread and cannot start one gives [`RejectReason::SpawnFailed`] without asking its policy.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[doc(alias = "RejectedExecutionHandler")]
pub enum RejectionPolicy {
    /// Give an error that has the task.
    #[default]
    Abort,
    /// Run the task on the submitter, without the hooks and the counters. A task that submits the next then runs that
    /// inside itself, so a long chain of them can overflow the stack.
    CallerRuns,
    /// Drop the task and return `Ok`.
    Discard,
    /// Drop the task that would run next, and try again. With a synchronous queue this is `Abort`.
    DiscardOldest,
    /// Wait for room, in order of arrival. Shutdown or an interrupt ends the wait with an error. A task that blocks on
    /// its own pool holds a worker meanwhile, and if all are held, one gets [`RejectReason::Saturated`].
    Block,
    /// Like `Block`, giving up with [`RejectReason::Saturated`] after this long.
    BlockFor(Duration),
    /// See [`RejectionPolicy::custom`].
    Custom(CustomPolicy),
}

type PolicyFunction = dyn Fn(Rejected, &PoolHandle) -> Result<(), Rejected> + Send + Sync;

/// The function given to [`RejectionPolicy::custom`].
#[derive(Clone)]
pub struct CustomPolicy(Arc<PolicyFunction>);

impl RejectionPolicy {
    /// Calls `policy` with what `Abort` would return. Its result is that of `execute`.
    ///
    /// ```
    /// use surepool::{RejectionPolicy, executors};
    ///
    /// let overflow = executors::single();
    /// let spill = overflow.handle();
    /// let pool = executors::fixed_builder(1)
    ///     .rejection_policy(RejectionPolicy::custom(move |rejected, _pool| spill.execute_task(rejected.into_task())))
    ///     .build()?;
    /// pool.shutdown();
    /// assert_eq!(pool.submit(|| "ran elsewhere")?.join()?, "ran elsewhere");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn custom(policy: impl Fn(Rejected, &PoolHandle) -> Result<(), Rejected> + Send + Sync + 'static) -> Self {
        Self::Custom(CustomPolicy(Arc::new(policy)))
    }

    fn may_lose_a_task(&self) -> bool {
        !matches!(self, Self::CallerRuns | Self::Block | Self::BlockFor(_))
    }
}

impl fmt::Debug for CustomPolicy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl Pool {
    #[cold]
    pub(super) fn reject(
        self: &Arc<Self>,
        task: &mut Option<Task>,
        refusal: Refusal,
        terms: Terms,
    ) -> Result<(), Rejected> {
        let Err(refusal) = self.displace_cancelled(task, Err(refusal), terms) else {
            return Ok(());
        };
        if self.is_hopeless(&refusal) {
            return Err(self.rejected(task, refusal));
        }
        let policy = self.policy.lock(|policy| policy.clone()).into_inner();
        let deadline = match Submission::current() {
            Submission::Retriable(deadline) if policy.may_lose_a_task() && !matches!(refusal, Refusal::ShutDown) => {
                return self.block(task, deadline);
            }
            Submission::By(deadline) => deadline,
            _ => Instant::NEVER,
        };
        self.count_rejection();
        let retried = match (policy, refusal) {
            (RejectionPolicy::Custom(CustomPolicy(policy)), refusal) => {
                return policy(self.rejected(task, refusal), &PoolHandle(self.clone()));
            }
            (RejectionPolicy::Discard, _) => Ok(()),
            // The JDK's CallerRuns and DiscardOldest drop the task in silence after shutdown (D7).
            (RejectionPolicy::Abort, refusal) | (_, refusal @ Refusal::ShutDown) => Err(refusal),
            (RejectionPolicy::CallerRuns, _) => {
                task.take().into_iter().for_each(Task::run);
                Ok(())
            }
            // With nothing to evict, the JDK recurses without end (D8).
            (RejectionPolicy::DiscardOldest, refusal) if matches!(self.queue.kind(), Kind::Synchronous) => Err(refusal),
            (RejectionPolicy::DiscardOldest, _) => self.replace_oldest(task),
            (RejectionPolicy::Block, _) => return self.block(task, deadline),
            (RejectionPolicy::BlockFor(timeout), _) => return self.block(task, Instant::after(timeout).min(deadline)),
        };
        retried.map_err(|refusal| self.rejected(task, refusal))
    }

    /// Repeats an admission that has failed, for as long as cancelled tasks may be what is in its way.
    fn displace_cancelled(
        self: &Arc<Self>,
        task: &mut Option<Task>,
        mut admission: Admission,
        terms: Terms,
    ) -> Admission {
        while !self.is_final(&admission) && self.discard_cancelled(terms.reserved) {
            admission = self.admit(task, terms);
        }
        admission
    }

    /// With no worker there will never be room, and nothing should hide that no thread can be started (D6).
    fn is_hopeless(&self, refusal: &Refusal) -> bool {
        matches!(refusal, Refusal::SpawnFailed(_)) && self.ctl.read(|ctl| !ctl.has_started_worker())
    }

    /// Whether trying again could give another answer.
    fn is_final(&self, admission: &Admission) -> bool {
        match admission {
            Ok(_) | Err(Refusal::ShutDown) => true,
            Err(refusal) => self.is_hopeless(refusal),
        }
    }

    fn count_rejection(&self) {
        self.rejected.update(|count| Some(count + 1));
    }

    fn replace_oldest(self: &Arc<Self>, task: &mut Option<Task>) -> Admission {
        loop {
            if self.ctl.is_at_least(RunState::ShutDown) {
                return Err(Refusal::ShutDown);
            }
            // One task out for one in, even if the queue holds more than a lowered capacity.
            let min_capacity = self.discard_oldest().unwrap_or(0);
            let admission = self.admit(
                task,
                Terms {
                    min_capacity,
                    ..Terms::default()
                },
            );
            if self.is_final(&admission) {
                return admission;
            }
            self.count_rejection();
        }
    }

    /// Waits in line, and once first repeats the whole admission whenever something has changed that could let it succeed.
    fn block(self: &Arc<Self>, task: &mut Option<Task>, deadline: Instant) -> Result<(), Rejected> {
        let attempt = |(mut task, mut terms): (_, Terms), turn: Turn| {
            if turn.is_first {
                let admission = self.admit(&mut task, terms);
                // Giving back the slot of a failed spawn is such a change too, so trying again would never sleep.
                terms.shuns_spawning |= matches!(admission, Err(Refusal::SpawnFailed(_)));
                let admission = self.displace_cancelled(&mut task, admission, terms);
                if self.is_final(&admission) {
                    return Break((task, admission));
                }
            }
            // A launch holds up its launcher, which may be first in line or the worker that would make room.
            if self.ctl.read(|ctl| ctl.starting() > 0) && self.is_inside_launch() {
                return Break((task, Err(Refusal::AtLimit)));
            }
            Continue((task, terms))
        };
        let wait = |me: &_| self.wait_for_room(me, deadline);
        match self
            .room
            .retry(deadline, (task.take(), Terms::default()), attempt, wait)
        {
            Ok((mut task, admission)) => admission.map_err(|refusal| self.rejected(&mut task, refusal)),
            Err((Wake::Interrupted, (mut task, _))) => Err(self.hand_back(&mut task, RejectReason::Interrupted, None)),
            Err((_, (mut task, _))) => Err(self.rejected(&mut task, Refusal::AtLimit)),
        }
    }

    fn rejected(&self, task: &mut Option<Task>, refusal: Refusal) -> Rejected {
        match refusal {
            Refusal::ShutDown => self.hand_back(task, RejectReason::ShutDown, None),
            Refusal::AtLimit => self.hand_back(task, RejectReason::Saturated, None),
            Refusal::SpawnFailed(cause) => self.hand_back(task, RejectReason::SpawnFailed, Some(cause.into_inner())),
        }
    }

    fn hand_back(&self, task: &mut Option<Task>, reason: RejectReason, cause: Option<std::io::Error>) -> Rejected {
        let task = task.take().expect("a task that is refused is still the submitter's");
        let Figures(pool) = sync::traced("statistics", || Figures(self.statistics()));
        Rejected::new(task, reason).by_pool(pool, cause)
    }
}
