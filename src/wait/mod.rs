//! How threads wait: each on its own [`Parker`], found by others through a [`WaitList`] or the queue.

mod interrupted;
mod list;
mod parker;
pub(crate) mod scope;

pub use interrupted::Interrupted;
pub(crate) use list::{Turn, WaitList};
pub use parker::{Parker, Wake};
