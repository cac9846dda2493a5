//! Small value types that are the same on every back end.

use std::fmt::{self, Debug};
use std::hash::{Hash, Hasher};
use std::num::NonZeroU64;
use std::ops::Deref;
use std::sync::PoisonError;
use std::sync::atomic::{AtomicU64, Ordering};

use super::Identity;

/// A result that the checkers can remember and show.
pub trait Observable: Hash + Debug {}

impl<T: Hash + Debug> Observable for T {}

/// A value that cannot be hashed, such as a closure or a task's result. The checkers know it by its [`Identity`], so it
/// cannot be changed once it is in here.
#[derive(Clone)]
pub struct Opaque<T>(T, Identity);

impl<T> Opaque<T> {
    /// Known by what this thread has seen so far, which is all that the value can depend on.
    #[inline(always)]
    pub fn new(value: T) -> Self {
        if size_of::<T>() == 0 {
            return Self::known_as((), value);
        }
        Self(value, Identity::fresh())
    }

    /// For a value that follows from `name`, whoever made it and when.
    #[inline(always)]
    pub fn known_as(name: impl Hash, value: T) -> Self {
        Self(value, Identity::of(name))
    }

    /// Gives the value back.
    #[inline(always)]
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl<T> Deref for Opaque<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Hash for Opaque<T> {
    /// The identity stands for the value.
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.1.hash(hasher);
    }
}

impl<T> Debug for Opaque<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

/// Says whether to call a [`hint`](super::hint), and must decide nothing else.
#[derive(Debug, Default)]
pub(crate) struct HintFlag(pub(crate) bool);

impl Hash for HintFlag {
    /// On a checker a hint does nothing.
    fn hash<H: Hasher>(&self, _: &mut H) {}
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
