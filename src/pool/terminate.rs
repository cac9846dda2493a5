//! Shutting down, and the relay of interrupts that ends in termination.

use std::ops::ControlFlow::{Break, Continue};
use std::panic::resume_unwind;
use std::thread::panicking;
use std::time::Duration;

use super::{Pool, PoolHandle, RunState};
use crate::interrupt::{self, Interrupted};
use crate::sync::{self, Opaque};
use crate::task::Task;
use crate::unwind::{self, Payload};
use crate::wait::Parker;

impl PoolHandle {
    /// Stops accepting tasks. Those accepted still run, and none is interrupted. Does not wait.
    ///
    /// # Panics
    /// If this call runs the [termination hook](crate::Builder::terminated) and that panics.
    pub fn shutdown(&self) {
        self.0.shutdown().pass_on();
    }

    /// Stops accepting tasks, interrupts the running ones, and returns those still queued, in the queue's order. Does
    /// not wait.
    ///
    /// A task that a worker already holds is not returned: it runs, interrupted from the start.
    #[doc(alias = "shutdownNow")]
    pub fn shutdown_now(&self) -> Vec<Task> {
        self.0.shutdown_now()
    }

    /// Waits at most `timeout` for the pool to terminate, and says whether it has. Does not shut it down.
    ///
    /// # Errors
    /// If this thread is interrupted while it has to wait.
    #[doc(alias = "awaitTermination")]
    pub fn await_termination(&self, timeout: Duration) -> Result<bool, Interrupted> {
        self.0.await_termination(timeout)
    }

    /// Whether the pool has stopped accepting tasks.
    #[doc(alias = "isShutdown")]
    pub fn is_shutdown(&self) -> bool {
        self.0.ctl.is_at_least(RunState::ShutDown)
    }

    /// Whether the pool is shut down and not yet terminated.
    #[doc(alias = "isTerminating")]
    pub fn is_terminating(&self) -> bool {
        self.0
            .ctl
            .read(|ctl| !ctl.is_running() && ctl.state() < RunState::Terminated)
    }

    /// Whether every worker has left and the termination hook has run.
    #[doc(alias = "isTerminated")]
    pub fn is_terminated(&self) -> bool {
        self.0.ctl.is_at_least(RunState::Terminated)
    }
}

/// The termination hook's panic, if it ran and had one. Dropping this contains it, for callers with a task to lose.
#[derive(Debug, Default, Hash)]
pub(super) struct HookPanic(Option<Opaque<Payload>>);

impl HookPanic {
    fn pass_on(mut self) {
        if let Some(payload) = self.0.take_if(|_| !panicking()) {
            resume_unwind(payload.into_inner());
        }
    }
}

impl Drop for HookPanic {
    fn drop(&mut self) {
        unwind::discard(self.0.take());
    }
}

/// Which idle workers to interrupt.
#[derive(Clone, Copy)]
pub(super) enum Whom {
    All,
    OnlyOne,
}

impl Pool {
    fn shutdown(&self) -> HookPanic {
        sync::traced("shutdown", || {
            self.ctl.advance_run_state(RunState::ShutDown);
            self.interrupt_idle_workers(Whom::All);
            self.room.notify_one();
            if let Some(on_shutdown) = &self.settings.on_shutdown {
                on_shutdown(self);
            }
            self.try_terminate()
        })
    }

    fn shutdown_now(&self) -> Vec<Task> {
        sync::traced("shutdown_now", || {
            self.ctl.advance_run_state(RunState::Stop);
            // Drained first, so that a worker set free by its interrupt cannot end the pool with tasks still queued.
            let never_started = self.queue.remove_where(|_| true);
            self.interrupt_workers();
            self.after_departure();
            never_started
        })
    }

    /// Follows every change that could be the last thing that someone waits for: a task leaving the queue other than by
    /// a take (D2), or a worker leaving the pool.
    pub(super) fn after_departure(&self) {
        self.room.notify_one();
        self.report_if_idle();
        self.try_terminate();
    }

    /// Terminates the pool if it is shut down with no work and no worker. If only workers remain, wakes one.
    fn try_terminate(&self) -> HookPanic {
        sync::repeat("try_terminate", (), |()| {
            let ctl = self.ctl.get();
            let has_work = || ctl.state() == RunState::ShutDown && !self.queue.is_empty();
            if ctl.is_running() || ctl.state() >= RunState::Tidying || has_work() {
                return Break(HookPanic::default());
            }
            if ctl.workers() > 0 {
                // Against workers that saw a task queued after `shutdown`, lost it to another, and went to sleep. One
                // is enough, even a busy one: it leaves in its turn, and calls this again (G5).
                self.interrupt_idle_workers(Whom::OnlyOne);
                return Break(HookPanic::default());
            }
            // Against another thread that ends the pool, and against a late worker (G4).
            match self.ctl.compare_and_begin_tidying(ctl) {
                true => Break(self.tidy_up()),
                false => Continue(()),
            }
        })
    }

    fn tidy_up(&self) -> HookPanic {
        let hook = self.settings.terminated.as_ref();
        let panic = hook.and_then(|hook| self.serve(|| unwind::catch(|| hook())).err());
        self.ctl.advance_run_state(RunState::Terminated);
        self.termination.notify_all();
        HookPanic(panic.map(Opaque::new))
    }

    /// Makes waiting workers look at the run state and the limits again.
    pub(super) fn interrupt_idle_workers(&self, whom: Whom) {
        sync::traced("interrupt_idle_workers", || {
            self.first_workers(whom).iter().for_each(Parker::interrupt_if_idle);
        });
    }

    fn interrupt_workers(&self) {
        sync::traced("interrupt_workers", || {
            self.first_workers(Whom::All).iter().for_each(Parker::interrupt);
        });
    }

    /// A copy, so that the workers woken do not meet a held main lock. One that joins later reads the new state anyway.
    fn first_workers(&self, whom: Whom) -> Vec<Parker> {
        let count = match whom {
            Whom::All => usize::MAX,
            Whom::OnlyOne => 1,
        };
        self.main.lock(|registry| {
            registry
                .workers
                .values()
                .take(count)
                .map(|entry| entry.parker.clone())
                .collect()
        })
    }

    fn await_termination(&self, timeout: Duration) -> Result<bool, Interrupted> {
        self.termination
            .wait_for(timeout, |_| self.ctl.is_at_least(RunState::Terminated))
    }

    pub(super) fn close(&self) {
        let hook_panic = self.shutdown();
        // A worker would wait for itself, and a panicking thread perhaps for tasks that wait for it (D11).
        if !self.is_served_by_this_thread() && !panicking() {
            self.await_exit_of_threads();
        }
        hook_panic.pass_on();
    }

    fn await_exit_of_threads(&self) {
        let mut was_interrupted = false;
        while self.await_termination(Duration::MAX).is_err() {
            was_interrupted = true;
            self.shutdown_now().into_iter().for_each(unwind::discard);
        }
        self.join_threads();
        if was_interrupted {
            interrupt::interrupt_self();
        }
    }
}
