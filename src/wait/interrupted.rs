//! The error of every interruptible wait.

use std::error::Error;
use std::fmt;

/// A wait ended because its thread was interrupted. The flag has been cleared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "InterruptedException")]
pub struct Interrupted;

impl fmt::Display for Interrupted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the thread was interrupted while it waited")
    }
}

impl Error for Interrupted {}
