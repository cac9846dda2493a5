//! A pool with nothing to do leaves the processor alone.

use surepool::internals::{self, observe_sleeps};

use crate::support::*;

#[test]
fn after_a_burst_every_worker_stops_lingering_and_sleeps_with_no_timer() {
    static ASLEEP_FOR_GOOD: AtomicUsize = AtomicUsize::new(0);
    static TIMED_SLEEPS: AtomicUsize = AtomicUsize::new(0);
    let observer = |sleep| match sleep {
        Some((_, internals::Instant::NEVER)) => _ = ASLEEP_FOR_GOOD.fetch_add(1, SeqCst),
        Some(_) => _ = TIMED_SLEEPS.fetch_add(1, SeqCst),
        None => _ = ASLEEP_FOR_GOOD.fetch_sub(1, SeqCst),
    };
    let observed = move |worker: surepool::WorkerThread| {
        thread::Builder::new().spawn(move || {
            observe_sleeps(observer);
            worker.run();
        })
    };
    let pool = sized(4, 4).thread_factory(observed).start();
    (0..10_000).for_each(|_| pool.execute(nothing).unwrap());
    settle(&pool);
    eventually(|| ASLEEP_FOR_GOOD.load(SeqCst) == 4);
    stays(|| TIMED_SLEEPS.load(SeqCst) == 0);
}
