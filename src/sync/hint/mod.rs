//! Short spins and yields on real threads. They change when things happen, never what can happen.

mod account;
mod linger;
mod traffic;

use std::hint::spin_loop;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

pub use linger::expect_soon;
pub(super) use linger::linger_before_sleep;
pub(super) use traffic::Traffic;
pub use traffic::{await_traffic, let_work_gather};

use super::{Instant, now, parallelism};

static HAS_SEVERAL_CORES: AtomicBool = AtomicBool::new(false);

/// Called by whoever builds a pool. A worker cannot find this out for itself, since it may be pinned to one core.
pub fn count_cores() {
    if !HAS_SEVERAL_CORES.load(Relaxed) && parallelism() > 1 {
        HAS_SEVERAL_CORES.store(true, Relaxed);
    }
}

/// False at once on a single core, where nothing can change meanwhile.
fn spin_until(end: Instant, mut ready: impl FnMut() -> bool) -> bool {
    while HAS_SEVERAL_CORES.load(Relaxed) && !end.has_passed() {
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
