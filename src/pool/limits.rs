//! The settings that can change while workers read them.

use std::time::Duration;

use super::ConfigError;
use super::ctl::MAX_WORKERS;
use crate::sync::{Instant, Observable, Word};

/// The sizes and the core time-out, which share a word so that no reader sees a core above the maximum (D9).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Limits {
    /// The core size.
    pub core: usize,
    /// The maximum size.
    pub maximum: usize,
    /// Whether keep-alive applies at or below the core size too.
    pub core_times_out: bool,
}

impl Limits {
    /// Checks the JDK's rules. A size past the largest possible counts as the largest (D9).
    pub(super) fn checked(self, keep_alive: Duration) -> Result<Self, ConfigError> {
        let (core, maximum) = (self.core.min(MAX_WORKERS), self.maximum.min(MAX_WORKERS));
        if maximum == 0 {
            Err(ConfigError::ZeroMaximum)
        } else if core > maximum {
            Err(ConfigError::CoreAboveMaximum {
                core: self.core,
                maximum: self.maximum,
            })
        } else if self.core_times_out && keep_alive.is_zero() {
            Err(ConfigError::ZeroKeepAliveWithCoreTimeOut)
        } else {
            Ok(Self { core, maximum, ..self })
        }
    }

    /// How many workers stay however long they are idle.
    #[inline]
    pub(super) fn permanent_workers(self) -> usize {
        if self.core_times_out { 0 } else { self.core }
    }

    fn pack(self) -> u64 {
        self.core as u64 | (self.maximum as u64) << 32 | u64::from(self.core_times_out) << 63
    }

    /// Decodes the word named `limits`.
    #[inline]
    pub fn unpack(word: u64) -> Self {
        Self {
            core: word as usize & MAX_WORKERS,
            maximum: (word >> 32) as usize & MAX_WORKERS,
            core_times_out: word >> 63 != 0,
        }
    }
}

pub(super) struct SharedLimits {
    sizes: Word,
    keep_alive_nanos: Word,
}

impl SharedLimits {
    pub(super) fn new(limits: Limits, keep_alive: Duration) -> Self {
        Self {
            sizes: Word::new("limits", limits.pack()),
            keep_alive_nanos: Word::new("keep_alive", Instant::START.plus(keep_alive).0),
        }
    }

    #[inline]
    #[track_caller]
    pub(super) fn read<R: Observable>(&self, view: impl FnOnce(Limits) -> R) -> R {
        self.sizes.read(|word| view(Limits::unpack(word)))
    }

    #[inline]
    #[track_caller]
    pub(super) fn get(&self) -> Limits {
        self.read(|limits| limits)
    }

    #[track_caller]
    pub(super) fn set(&self, limits: Limits) {
        self.sizes.store(limits.pack());
    }

    #[track_caller]
    pub(super) fn keep_alive(&self) -> Duration {
        Instant(self.keep_alive_nanos.load()).since(Instant::START)
    }

    #[track_caller]
    pub(super) fn set_keep_alive(&self, keep_alive: Duration) {
        self.keep_alive_nanos.store(Instant::START.plus(keep_alive).0);
    }
}
