//! Turns a hang into a failure that names the test.

use std::io::{self, Write};
use std::sync::{Arc, LazyLock, Mutex, Weak};
use std::time::{Duration, Instant};
use std::{env, process, thread};

use super::MOMENT;

/// How long a test may wait: a minute, or `SUREPOOL_PATIENCE_MS`.
pub fn patience() -> Duration {
    static PATIENCE: LazyLock<Duration> = LazyLock::new(|| {
        let parse = |text: String| text.parse().expect("SUREPOOL_PATIENCE_MS is a number of milliseconds");
        Duration::from_millis(env::var("SUREPOOL_PATIENCE_MS").map_or(60_000, parse))
    });
    *PATIENCE
}

struct Watched {
    test: String,
    last_seen: Mutex<Instant>,
}

static WATCHED: LazyLock<Mutex<Vec<Weak<Watched>>>> = LazyLock::new(|| {
    thread::spawn(patrol);
    Mutex::default()
});

thread_local! {
    static THIS_THREAD: Arc<Watched> = {
        let test = thread::current().name().unwrap_or("a thread").to_owned();
        let watched = Arc::new(Watched { test, last_seen: Mutex::new(Instant::now()) });
        WATCHED.lock().unwrap().push(Arc::downgrade(&watched));
        watched
    };
}

/// Ends the process unless this thread exits or calls this again in time. Every helper that builds a pool calls it.
pub fn watch() {
    THIS_THREAD.with(|watched| *watched.last_seen.lock().unwrap() = Instant::now());
}

fn patrol() {
    loop {
        thread::sleep(patience() / 10);
        for watched in WATCHED.lock().unwrap().iter().filter_map(Weak::upgrade) {
            // Later than `eventually` gives up, since that can say where.
            if watched.last_seen.lock().unwrap().elapsed() > patience().mul_f32(1.5) {
                // Not `eprintln!`, which the test harness would hold back.
                writeln!(io::stderr(), "\n{} hangs", watched.test).ok();
                process::exit(101);
            }
        }
    }
}

/// Waits until `condition` holds.
#[track_caller]
pub fn eventually(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < patience(), "the condition never came to hold");
        thread::sleep(Duration::from_micros(200) + start.elapsed() / 8);
    }
}

/// Asserts that `condition` holds now and a moment later. A slow machine can hide a fault from this, not invent one.
#[track_caller]
pub fn stays(mut condition: impl FnMut() -> bool) {
    assert!(condition(), "the condition does not hold");
    thread::sleep(MOMENT);
    assert!(condition(), "the condition stopped holding");
}
