//! The steps by which a real thread sleeps and is woken, on loom's own atomics and `park`, with std's orderings.

#![cfg(loom)]

use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release, SeqCst};

use loom::sync::atomic::{AtomicBool, AtomicU64};
use loom::thread::{self, Thread};
use surepool::internals::{Instant, Parking};
use surepool_models::search::say;

use crate::visibility::unbounded_loom;

struct Signal {
    word: AtomicU64,
    /// With `owner`, what std's `OnceLock` is.
    has_owner: AtomicBool,
    owner: Thread,
}

impl Parking for Signal {
    fn exchange(&self, change: impl Fn(u64) -> Option<u64>) -> Option<u64> {
        self.word.fetch_update(AcqRel, Acquire, change).ok()
    }

    fn publish_owner(&self) {
        self.has_owner.store(true, Release);
    }

    fn unpark_owner(&self) {
        if self.has_owner.load(Acquire) {
            self.owner.unpark();
        }
    }

    fn park(&self, _: u64, _: Instant) -> bool {
        thread::park();
        true
    }
}

/// Each of the raisers sets a bit of its own, and the owner waits for them all. loom fails if it sleeps for ever.
fn check(raisers: u32) {
    let executions = Arc::new(std::sync::atomic::AtomicU64::new(0));
    let counted = executions.clone();
    unbounded_loom().check(move || {
        counted.fetch_add(1, SeqCst);
        let signal = Arc::new(Signal {
            word: AtomicU64::new(0),
            has_owner: AtomicBool::new(false),
            owner: thread::current(),
        });
        for raiser in 0..raisers {
            let signal = signal.clone();
            thread::spawn(move || signal.raise_bits(1 << raiser, 0));
        }
        let mut missing = (1 << raisers) - 1;
        while missing != 0 {
            let taken = signal.take_bits(u64::MAX, Instant::NEVER);
            assert!(taken != 0 && taken & !missing == 0, "a bit was taken twice, or none");
            missing &= !taken;
        }
    });
    let executions = executions.load(SeqCst);
    assert!(executions > 1);
    say(&format!(
        "model parking [{raisers} raising]: {executions} executions, exhaustive; no reductions"
    ));
}

#[test]
fn neither_the_first_wake_up_nor_a_later_one_is_lost() {
    check(1);
    check(2);
}
