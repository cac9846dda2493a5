//! Settings that a pool refuses.

use std::error::Error;
use std::fmt;

/// A setting breaks a rule. Nothing was changed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "IllegalArgumentException")]
pub enum ConfigError {
    /// The maximum pool size is 0.
    ZeroMaximum,
    /// The core size is above the maximum size.
    CoreAboveMaximum {
        /// The core size asked for or in force.
        core: usize,
        /// The maximum size asked for or in force.
        maximum: usize,
    },
    /// Core threads may time out, and the keep-alive time is zero.
    ZeroKeepAliveWithCoreTimeOut,
    /// A queue that holds tasks was given no room for any.
    ZeroQueueCapacity,
    /// A capacity was given to a synchronous queue or a scheduler's.
    QueueHasNoCapacity {
        /// The capacity asked for.
        capacity: usize,
    },
    /// A single-thread preset was given another size.
    SingleThreaded {
        /// The core size asked for.
        core: usize,
        /// The maximum size asked for.
        maximum: usize,
    },
    /// The thread name prefix contains a NUL byte.
    NulInThreadName {
        /// The prefix asked for.
        prefix: String,
    },
    /// The stack size is more than any allocation can be.
    StackTooLarge {
        /// The size asked for.
        bytes: usize,
    },
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ZeroMaximum => write!(f, "the maximum pool size is 0, but must be at least 1"),
            Self::CoreAboveMaximum { core, maximum } => write!(
                f,
                "the core pool size ({core}) must not be above the maximum pool size ({maximum}); \
                 on a running pool, resize(core, maximum) changes both at once"
            ),
            Self::ZeroKeepAliveWithCoreTimeOut => write!(
                f,
                "the keep-alive time is 0, but must be above zero when core threads may time out"
            ),
            Self::ZeroQueueCapacity => write!(
                f,
                "the queue capacity is 0, but must be at least 1; for direct hand-off use Queue::synchronous()"
            ),
            Self::QueueHasNoCapacity { capacity } => write!(
                f,
                "cannot set a capacity of {capacity}: a synchronous queue holds nothing and a scheduler's has no limit"
            ),
            Self::SingleThreaded { core, maximum } => write!(
                f,
                "a single-thread executor cannot be resized (core {core}, maximum {maximum}); \
                 one made with a size of 1, such as fixed(1), can"
            ),
            Self::NulInThreadName { prefix } => {
                write!(f, "the thread name prefix {prefix:?} must not contain a NUL byte")
            }
            Self::StackTooLarge { bytes } => {
                write!(
                    f,
                    "the stack size ({bytes} bytes) must not be above {} bytes",
                    isize::MAX
                )
            }
        }
    }
}

impl Error for ConfigError {}
