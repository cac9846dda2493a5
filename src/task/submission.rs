//! What a batch call needs of the pool that gets its task.
//!
//! It goes with the thread and not with the call, so that it reaches the pool through any executor in between.

use std::mem;

use crate::sync::{self, Instant};

/// How the submission in progress is to meet a saturated pool.
#[derive(Clone, Copy, Default, Hash)]
pub(crate) enum Submission {
    /// As the policy says.
    #[default]
    Plain,
    /// As the policy says, but waiting for room no later than this.
    By(Instant),
    /// The submitter will try again. So a policy that might lose a task gives way to a wait for room, until this time.
    Retriable(Instant),
}

sync::per_thread! {
    fn with_submission() -> Submission;
}

impl Submission {
    pub(crate) fn current() -> Self {
        with_submission(|submission| *submission).unwrap_or_default()
    }

    /// Makes this hold for what `call` submits.
    pub(crate) fn during<R>(self, call: impl FnOnce() -> R) -> R {
        let _outer = Restore(with_submission(|submission| mem::replace(submission, self)).unwrap_or_default());
        call()
    }
}

struct Restore(Submission);

impl Drop for Restore {
    fn drop(&mut self) {
        with_submission(|submission| *submission = self.0);
    }
}
