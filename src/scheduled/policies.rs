//! Which scheduled tasks outlive `shutdown`.

use crate::pool::{Pool, RunState};
use crate::sync::{self, Word};
use crate::task::Timing;

/// A kind of task that a policy can keep.
#[derive(Clone, Copy)]
pub(super) enum Kept {
    Delayed = 1,
    Periodic = 2,
}

pub(super) struct AfterShutdown(Word);

impl AfterShutdown {
    pub(super) fn new(delayed: bool, periodic: bool) -> Self {
        let kept = u64::from(delayed) * Kept::Delayed as u64 + u64::from(periodic) * Kept::Periodic as u64;
        Self(Word::new("after_shutdown", kept))
    }

    pub(super) fn keeps(&self, kind: Kept) -> bool {
        self.0.read(|kept| kept & kind as u64 != 0)
    }

    pub(super) fn set(&self, kind: Kept, keep: bool) {
        self.0.update(|kept| {
            Some(if keep {
                kept | kind as u64
            } else {
                kept & !(kind as u64)
            })
        });
    }

    pub(super) fn keep_nothing(&self) {
        self.0.store(0);
    }

    /// Whether a periodic task may be queued again: the JDK's `canRunInCurrentRunState`.
    pub(super) fn may_repeat(&self, pool: &Pool) -> bool {
        sync::traced("may_repeat", || match pool.ctl.read(|ctl| ctl.state()) {
            RunState::Running => true,
            RunState::ShutDown => self.keeps(Kept::Periodic),
            _ => false,
        })
    }

    /// Cancels the queued tasks that the policies do not keep.
    pub(super) fn on_shutdown(&self, pool: &Pool) {
        pool.discard_where(|task| task.timing().is_some_and(|timing| !self.outlives_shutdown(timing)));
    }

    fn outlives_shutdown(&self, timing: Timing) -> bool {
        match timing.is_periodic {
            true => self.keeps(Kept::Periodic),
            false => self.keeps(Kept::Delayed) || timing.due.has_passed(),
        }
    }
}
