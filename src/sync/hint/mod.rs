//! Short spins and yields on real threads. They change when things happen, never what can happen.

mod account;
mod linger;
mod traffic;
mod turnstile;

use std::hint::spin_loop;
use std::time::Duration;

pub use linger::expect_soon;
pub(super) use linger::linger_before_sleep;
pub(super) use traffic::Traffic;
pub use traffic::{await_traffic, let_work_gather};
pub(super) use turnstile::Turnstile;

use super::{Instant, now, parallelism};

/// False at once on a single core, where nothing can change meanwhile.
fn spin_until(end: Instant, mut ready: impl FnMut() -> bool) -> bool {
    while parallelism() > 1 && !end.has_passed() {
        if ready() {
            return true;
        }
        spin_loop();
    }
    false
}

fn pause(time: Duration) {
    spin_until(now().plus(time), || false);
}
