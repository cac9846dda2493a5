//! Measuring a whole process, which a test must then have to itself.

use std::alloc::System;
use std::process::Command;
use std::sync::Barrier;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, fs, thread};

use cap::Cap;

use crate::support::watch;

#[global_allocator]
static HEAP: Cap<System> = Cap::new(System, usize::MAX);

/// The bytes allocated and not yet freed.
pub fn heap() -> usize {
    HEAP.allocated()
}

/// How many threads the process has, on systems that list them.
pub fn threads() -> Option<usize> {
    fs::read_dir("/proc/self/task").ok().map(Iterator::count)
}

/// The most threads seen alive while `body` runs, looking every millisecond. 0 on systems that do not list them.
pub fn peak_of_threads(body: impl FnOnce()) -> usize {
    let (running, end) = mpsc::channel::<()>();
    let sampler = thread::spawn(move || {
        let mut peak = threads();
        while end.recv_timeout(Duration::from_millis(1)) == Err(RecvTimeoutError::Timeout) {
            peak = peak.max(threads());
        }
        peak.unwrap_or(0)
    });
    body();
    drop(running);
    sampler.join().unwrap()
}

/// More threads than a test of the heap has alive at once.
pub const MOST_THREADS: usize = 128;

/// Like [`alone`], for a test that compares the heap before and after.
///
/// parking_lot has one table for the whole process, which grows with the peak of threads that have waited for a lock
/// and is never freed. It is grown here for [`MOST_THREADS`], so that the comparison need not allow for it.
pub fn alone_with_steady_heap(body: impl FnOnce()) {
    alone(|| {
        let (lock, all_have_waited) = (parking_lot::Mutex::new(()), Barrier::new(MOST_THREADS));
        let wait = || {
            parking_lot::Condvar::new().wait_for(&mut lock.lock(), Duration::from_micros(1));
            all_have_waited.wait();
        };
        thread::scope(|scope| {
            let waiters = [(); MOST_THREADS].map(|()| scope.spawn(wait));
            waiters.into_iter().for_each(|waiter| waiter.join().unwrap());
        });
        body();
    });
}

/// Runs the calling test again in a process of its own, and there runs `body`.
pub fn alone(body: impl FnOnce()) {
    const MARK: &str = "SUREPOOL_TEST_IS_ALONE";
    if env::var_os(MARK).is_some() {
        watch();
        return body();
    }
    let child = Command::new(env::current_exe().unwrap())
        .args([
            thread::current().name().unwrap(),
            "--exact",
            "--include-ignored",
            "--nocapture",
        ])
        // With more threads, the harness allocates for its books while the test is already measuring.
        .arg("--test-threads=1")
        .env(MARK, "1")
        .output()
        .unwrap();
    eprint!("{}", String::from_utf8_lossy(&child.stderr));
    let report = String::from_utf8_lossy(&child.stdout);
    assert!(
        child.status.success() && report.contains(" 1 passed"),
        "{}{report}",
        child.status
    );
}
