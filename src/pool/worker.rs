//! A worker's life: `run_worker`, `get_task` and `process_worker_exit`.

use std::cell::Cell;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;
use std::time::Duration;

use super::execute::{Bound, Refusal};
use super::launch::Claim;
use super::{Growth, Pool, RunState};
use crate::queue::{Take, Taker};
use crate::sync;
use crate::task::{Ending, SpentBox, Task, TaskId, employer};
use crate::unwind;

/// Why a worker stopped taking tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Exit {
    /// `get_task` dismissed it, and gave back its slot.
    Dismissed,
    /// A task or hook panicked. The slot is still held.
    Abrupt,
}

/// What `get_task` does next.
#[derive(Debug, Hash)]
enum Next {
    Leave,
    LookAgain,
    Take { may_expire: bool },
}

impl Pool {
    /// Everything that a worker's thread does for the pool.
    pub(super) fn work(self: &Arc<Self>, worker: Taker) {
        let thread = worker.number;
        sync::repeat("work", worker, |worker| {
            let exit = employer::work_for(self.clone(), || worker.parker.adopt(|| self.run_worker(&worker)));
            let has_died = exit == Some(Exit::Abrupt);
            if has_died {
                self.begin_dying();
            }
            let successor = exit.and_then(|exit| self.process_worker_exit(worker, exit));
            // Those dismissed after shutdown are no more than the pool had, and are left to `close`.
            let is_running = || sync::traced("retire", || !self.ctl.is_at_least(RunState::ShutDown));
            if successor.is_none() && (has_died || is_running()) {
                self.retire(thread);
            }
            if has_died {
                self.end_dying();
            }
            successor.map_or(Break(()), Continue)
        });
    }

    /// `None` if the worker never was one, because its launch was rolled back.
    fn run_worker(self: &Arc<Self>, worker: &Taker) -> Option<Exit> {
        let spent = Cell::new(None);
        sync::repeat("run_worker", true, |is_new| {
            // The task stays here from the queue to its end: each move would cost as much as taking a lock.
            let mut task = None;
            if is_new {
                match self.claim(worker.number) {
                    Claim::FirstTask(first_task) => task = Some(first_task),
                    Claim::NoTask => return Continue(false),
                    Claim::RolledBack => return Break(None),
                }
            } else if self.get_task(worker, &mut task, &spent).is_none() {
                return Break(Some(Exit::Dismissed));
            }
            worker.parker.lock_for_task();
            // Locking against `shutdown_now`: the flag that was just cleared may have been its interrupt (G6).
            if self.ctl.is_at_least(RunState::Stop) {
                worker.parker.interrupt();
            }
            let survived = sync::traced("run_task", || self.run_between_hooks(&mut task));
            worker.parker.unlock_after_task();
            spent.set(Task::take_spent_box(&mut task));
            if survived {
                Continue(false)
            } else {
                Break(Some(Exit::Abrupt))
            }
        })
    }

    /// False if a panic came out of the task or a hook.
    #[inline]
    pub(super) fn run_between_hooks(&self, task: &mut Option<Task>) -> bool {
        if let Some(hook) = &self.settings.before_execute
            && let Err(payload) = unwind::catch(|| task.iter().for_each(&**hook))
        {
            unwind::discard(payload);
            unwind::discard(task.take());
            return false;
        }
        let ending = unwind::catch(|| Task::run_from(task));
        if !matches!(ending, Ok(Ending::Returned)) {
            self.panicked.update(|count| Some(count + 1));
        }
        let mut panic = ending.err();
        // A scheduler wraps every task, as the JDK's does, so there a panic reaches no hook and costs no thread.
        unwind::discard(panic.take_if(|_| self.is_scheduler()));
        // Called once, even if it panics (D10).
        let hook = self.settings.after_execute.as_ref();
        let hook_panic = hook.and_then(|hook| unwind::catch(|| hook(panic.as_deref())).err());
        let survived = panic.is_none() && hook_panic.is_none();
        if !survived {
            unwind::discard(panic);
            unwind::discard(hook_panic);
        }
        survived
    }

    /// Waits for a task and moves it to `slot`. `None` means that the worker is to leave, and is no longer counted.
    #[inline]
    fn get_task(
        self: &Arc<Self>,
        worker: &Taker,
        slot: &mut Option<Task>,
        spent: &Cell<Option<SpentBox>>,
    ) -> Option<TaskId> {
        sync::repeat("get_task", (false, slot), |(timed_out, slot)| {
            let may_expire = match self.stay_or_leave(timed_out) {
                Next::Leave => return Break(None),
                Next::LookAgain => return Continue((timed_out, slot)),
                Next::Take { may_expire } => may_expire,
            };
            let patience = || {
                if may_expire {
                    self.limits.keep_alive()
                } else {
                    Duration::MAX
                }
            };
            let kept = (may_expire && timed_out).then(|| Taker {
                is_kept: true,
                ..worker.clone()
            });
            let worker = kept.as_ref().unwrap_or(worker);
            let on_idle = || self.after_going_idle();
            match self.queue.take(worker, slot, spent.take(), patience, on_idle) {
                Take::Task(task) => {
                    self.room.notify_one();
                    self.pass_on_the_watch();
                    Break(Some(task))
                }
                Take::TimedOut => Continue((true, slot)),
                // The run state or a limit has changed.
                Take::Interrupted => Continue((false, slot)),
            }
        })
    }

    #[inline]
    fn stay_or_leave(&self, timed_out: bool) -> Next {
        sync::traced("stay_or_leave", || {
            let ctl = self.ctl.get();
            if ctl.state() >= RunState::Stop || !ctl.is_running() && self.queue.is_empty() {
                self.ctl.decrement_worker_count();
                return Next::Leave;
            }
            let (is_surplus, may_expire) = self.limits.read(|limits| {
                (
                    ctl.workers() > limits.maximum,
                    ctl.workers() > limits.permanent_workers(),
                )
            });
            // The last worker stays while tasks are queued, which spares `process_worker_exit` replacing it.
            if (is_surplus || may_expire && timed_out)
                && (ctl.workers() > 1 || self.queue.is_empty())
                && !self.is_needed_on_watch(ctl)
            {
                // Expiry against expiry: workers that all saw the same count must not all leave.
                return match self.ctl.compare_and_decrement_worker_count(ctl) {
                    true => Next::Leave,
                    false => Next::LookAgain,
                };
            }
            Next::Take { may_expire }
        })
    }

    fn after_going_idle(&self) {
        // A blocked submitter can now hand its task over.
        self.room.notify_one();
        self.report_if_idle();
    }

    /// Takes the worker out of the pool. Returns its successor if that has to run on this same thread.
    fn process_worker_exit(self: &Arc<Self>, worker: Taker, exit: Exit) -> Option<Taker> {
        sync::traced("process_worker_exit", || {
            if exit == Exit::Abrupt {
                self.ctl.decrement_worker_count();
            }
            self.main.lock(|registry| {
                registry.completed_by_departed += worker.parker.progress().1;
                registry.remove(worker.number);
            });
            // This passes on the interrupt that `try_terminate` sent to one worker only (G5).
            self.after_departure();
            let successor = sync::repeat("replace_worker", (), |()| match self.replace_if_needed(exit) {
                true => Break(None),
                false => self.stay_on(),
            });
            self.leave_the_watch();
            // The others may have stalled, and been left alone because this worker could still come back (G9).
            self.review_stalls();
            successor
        })
    }

    /// False if a replacement is needed and no thread can be had.
    fn replace_if_needed(self: &Arc<Self>, exit: Exit) -> bool {
        let ctl = self.ctl.get();
        if ctl.state() >= RunState::Stop {
            return true;
        }
        let is_needed = exit == Exit::Abrupt
            || self.limits.read(|limits| ctl.workers() < limits.permanent_workers())
            // Expiry against offer: the submitter queued because it still saw this worker fill the last slot.
            || self.settings.growth == Growth::ThreadsFirst && !self.queue.is_empty();
        if is_needed {
            match self.add_worker(&mut None, Bound::Maximum) {
                Ok(()) | Err(Refusal::ShutDown) => return true,
                Err(Refusal::SpawnFailed(_)) => return false,
                Err(Refusal::AtLimit) => {}
            }
        }
        // Exit against offer: the submitter's recheck still counted this worker (G2).
        ctl.has_started_worker() || self.queue.is_empty() || self.ensure_worker().is_ok()
    }

    /// Becomes the replacement that could not be started (D6).
    fn stay_on(&self) -> ControlFlow<Option<Taker>> {
        match self.reserve_slot(false, Bound::Maximum) {
            Ok(()) => Break(Some(self.main.lock(|registry| registry.add(None, None)))),
            Err(Refusal::ShutDown) => Break(None),
            // Another launch took the slot, and may fail as well.
            Err(_) => Continue(()),
        }
    }
}
