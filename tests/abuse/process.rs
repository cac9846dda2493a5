//! Measuring a whole process, which a test must then have to itself.

use std::alloc::System;
use std::process::Command;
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
