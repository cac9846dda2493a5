//! Interrupts: a flag on each thread that also wakes this crate's own blocking calls.
//!
//! Rust cannot interrupt a thread, so a long task has to look at the flag, or wait through [`sleep`] or a
//! [`TaskHandle`](crate::TaskHandle). [`shutdown_now`](crate::PoolHandle::shutdown_now) and
//! [`cancel(true)`](crate::TaskHandle::cancel) set it.
//!
//! A cancel's interrupt reaches its own task and no other code: neither the thread that ran the task in place, nor a
//! task that runs inside it. Any other interrupt is seen by a task that runs in place, and is still there for its caller
//! afterwards.
//!
//! ```
//! use std::time::Duration;
//! use surepool::{executors, interrupt};
//!
//! let pool = executors::single();
//! let nap = pool.submit(|| interrupt::sleep(Duration::MAX))?;
//! pool.shutdown_now();
//! assert!(nap.join()?.is_err());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::time::Duration;

use crate::sync::Instant;
pub use crate::wait::Interrupted;
use crate::wait::{Parker, Wake, scope};

/// Whether this thread has been interrupted. Leaves the flag as it is.
#[doc(alias = "isInterrupted")]
pub fn is_interrupted() -> bool {
    Parker::current().is_interrupted()
}

/// Whether this thread has been interrupted. Clears the flag.
pub fn interrupted() -> bool {
    Parker::current().clear_interrupt()
}

/// Sets this thread's flag: the way to pass on an [`Interrupted`] that cannot be returned.
pub fn interrupt_self() {
    scope::interrupt_self();
}

/// Sleeps for `duration`.
///
/// # Errors
/// At once if this thread is or becomes interrupted, clearing the flag.
pub fn sleep(duration: Duration) -> Result<(), Interrupted> {
    let deadline = Instant::after(duration);
    let me = Parker::current();
    loop {
        match me.wait(deadline) {
            Wake::Notified => {}
            Wake::TimedOut => return Ok(()),
            Wake::Interrupted => return Err(Interrupted),
        }
    }
}
