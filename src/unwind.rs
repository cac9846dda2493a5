//! Keeps panics in users' code from unwinding through the pool.

use std::any::Any;

/// What a panic carries.
pub(crate) type Payload = Box<dyn Any + Send>;

/// Runs users' code. The pool holds no lock and no half-made change across it, so unwinding is safe.
#[inline]
pub(crate) fn catch<R>(user_code: impl FnOnce() -> R) -> Result<R, Payload> {
    crate::sync::catch_panic(user_code)
}

/// Runs users' code whose panic has nobody to go to. The panic hook has still reported it.
pub(crate) fn contain(user_code: impl FnOnce()) {
    if let Err(payload) = catch(user_code)
        && let Err(second) = catch(|| drop(payload))
    {
        // Each payload's destructor could throw another, for ever.
        std::mem::forget(second);
    }
}

/// Drops a value whose destructor is users' code.
pub(crate) fn discard<T>(value: T) {
    contain(|| drop(value));
}

/// The text of a panic, if it has one.
pub(crate) fn message(payload: &Payload) -> Option<&str> {
    let literal = payload.downcast_ref::<&str>().copied();
    literal.or_else(|| payload.downcast_ref::<String>().map(String::as_str))
}
