//! Points in time, with arithmetic that saturates (D4).

use std::time::Duration;

/// Nanoseconds since the clock's start. Anything past about 584 years is [`Instant::NEVER`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instant(pub u64);

impl Instant {
    /// No later than any reading of the clock.
    pub const START: Self = Self(0);
    /// A deadline that does not come.
    pub const NEVER: Self = Self(u64::MAX);

    /// The time `delay` from now. Waiting for ever does not read the clock.
    #[track_caller]
    pub fn after(delay: Duration) -> Self {
        match Self::START.plus(delay) {
            Self::NEVER => Self::NEVER,
            _ => super::now().plus(delay),
        }
    }

    /// This time, `delay` later.
    pub fn plus(self, delay: Duration) -> Self {
        let nanos = u64::try_from(delay.as_nanos()).unwrap_or(u64::MAX);
        Self(self.0.saturating_add(nanos))
    }

    /// How long after `earlier` this is: zero if it is not, and `Duration::MAX` if it never comes.
    pub fn since(self, earlier: Self) -> Duration {
        match self {
            Self::NEVER => Duration::MAX,
            _ => Duration::from_nanos(self.0.saturating_sub(earlier.0)),
        }
    }

    /// Whether the clock has reached this time.
    #[track_caller]
    pub fn has_passed(self) -> bool {
        self != Self::NEVER && self <= super::now()
    }

    /// The time left until then.
    #[track_caller]
    pub fn remaining(self) -> Duration {
        self.since(super::now())
    }
}
