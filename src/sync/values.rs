//! Small value types that are the same on every back end.

use std::fmt::{self, Debug};
use std::hash::{Hash, Hasher};
use std::num::NonZeroU64;
use std::sync::PoisonError;
use std::sync::atomic::{AtomicU64, Ordering};

/// A result that the checkers can remember and show.
pub trait Observable: Hash + Debug {}

impl<T: Hash + Debug> Observable for T {}

/// A value that the protocol carries but never looks into, so the checkers need not tell two apart.
#[derive(Clone, Default)]
pub struct Opaque<T>(pub T);

impl<T> Hash for Opaque<T> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl<T> Debug for Opaque<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

/// Makes a `Send` value `Sync` by giving no access to it through a shared reference. It is never locked.
pub(crate) struct Exclusive<T>(std::sync::Mutex<T>);

impl<T> Exclusive<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(std::sync::Mutex::new(value))
    }

    pub(crate) fn into_inner(self) -> T {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A number that this process has not handed out before.
pub(crate) fn unique_number() -> NonZeroU64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NonZeroU64::MIN.saturating_add(NEXT.fetch_add(1, Ordering::SeqCst))
}
