//! The lock of the std back end, which the models take on trust.

use surepool::internals::Mutex;

use crate::support::*;

/// Long enough that those who wait for the lock have stopped spinning.
const LONG_SECTION: Duration = Duration::from_millis(2);

#[test]
fn a_thread_that_locks_again_at_once_starves_nobody() {
    watch();
    let visits = Mutex::new("visits", 0);
    let has_begun = AtomicBool::new(false);
    let long_section = |visits: &mut u32| {
        has_begun.store(true, SeqCst);
        thread::sleep(LONG_SECTION);
        *visits
    };
    thread::scope(|scope| {
        scope.spawn(|| while visits.lock(long_section) < 8 {});
        eventually(|| has_begun.load(SeqCst));
        for _ in 0..4 {
            scope.spawn(|| visits.lock(|visits| *visits += 1));
            scope.spawn(|| visits.lock_often(|visits| *visits += 1));
        }
    });
    assert_eq!(visits.lock(|visits| *visits), 8);
}

#[test]
fn a_crowd_gets_through_short_long_and_panicking_sections() {
    watch();
    let total = &Mutex::new("total", 0_u32);
    let section = |round: u32, total: &mut u32| {
        *total += 1;
        match round {
            100 => thread::sleep(LONG_SECTION),
            200 => std::panic::resume_unwind(Box::new(())),
            _ => {}
        }
    };
    let visit = |round| std::panic::AssertUnwindSafe(move || total.lock_often(|total| section(round, total)));
    thread::scope(|scope| {
        for _ in 0..16 {
            scope.spawn(|| (0..2000).for_each(|round| _ = std::panic::catch_unwind(visit(round))));
        }
    });
    assert_eq!(total.lock(|total| *total), 16 * 2000);
}

#[test]
fn a_loop_of_purges_over_a_long_queue_starves_no_submitter() {
    let (pool, _gate) = busy(sized(1, 1));
    let handles = Vec::from_iter((0..300_000).map(|_| pool.submit(nothing).unwrap()));
    let (passes, is_over) = (AtomicUsize::new(0), AtomicBool::new(false));
    let passes_during_a_call = |_| {
        // So that the call finds the loop in full swing.
        let earlier = passes.load(SeqCst);
        eventually(|| passes.load(SeqCst) > earlier);
        let before = passes.load(SeqCst);
        pool.execute(nothing).unwrap();
        passes.load(SeqCst) - before
    };
    let mut waits = thread::scope(|scope| {
        scope.spawn(|| {
            for handle in handles.iter().take_while(|_| !is_over.load(SeqCst)) {
                handle.cancel(false);
                pool.purge();
                passes.fetch_add(1, SeqCst);
            }
        });
        // A crowd, since a lock may serve one waiter well and leave the others behind.
        let submitters = [(); 16].map(|()| scope.spawn(move || Vec::from_iter((0..5).map(passes_during_a_call))));
        let waits = submitters.map(|submitter| submitter.join());
        is_over.store(true, SeqCst);
        Vec::from_iter(waits.into_iter().flat_map(Result::unwrap))
    });
    waits.sort_unstable();
    eprintln!("calls waited for {waits:?} passes");
    // The worst tenth is left out: a thread that has lost its processor misses passes whatever the lock does.
    assert!(waits[waits.len() * 9 / 10] <= 3);
}
