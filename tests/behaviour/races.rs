//! The races behind the departures, repeated on real threads. The models cover every interleaving of them; these show
//! that the std back end keeps the same promises.

use std::sync::Barrier;

use surepool::{Queue, RejectionPolicy, TaskHandle, interrupt};

use crate::support::*;

const ROUNDS: usize = 100;

/// Starts all the calls as nearly at once as threads allow.
fn race(calls: &[&(dyn Fn() + Sync)]) {
    let start = Barrier::new(calls.len());
    thread::scope(|scope| {
        for call in calls {
            scope.spawn(|| {
                start.wait();
                call();
            });
        }
    });
}

#[test]
fn every_task_accepted_around_a_shutdown_runs_or_is_returned() {
    for round in 0..ROUNDS {
        let (pool, ran) = (sized(round % 2, 1).start(), Log::new());
        let (accepted, returned) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let execute = || {
            accepted.fetch_add(pool.execute(ran.task(())).is_ok().into(), SeqCst);
        };
        let stop = || match round % 4 < 2 {
            true => pool.shutdown(),
            false => returned.store(pool.shutdown_now().len(), SeqCst),
        };
        race(&[&execute, &execute, &stop]);
        assert_terminates(&pool);
        assert_eq!(ran.count() + returned.into_inner(), accepted.into_inner());
    }
}

#[test]
fn discard_oldest_racing_shutdown_leaves_the_pool_able_to_terminate() {
    for _ in 0..ROUNDS {
        let (pool, gate, _) = saturated(RejectionPolicy::DiscardOldest);
        race(&[&|| drop(pool.execute(nothing)), &|| pool.shutdown(), &|| gate.open()]);
        assert_terminates(&pool);
    }
}

#[test]
fn schedule_racing_shutdown_leaves_no_handle_pending() {
    for round in 0..ROUNDS {
        let (pool, handles) = (scheduler(round % 2), Log::new());
        let once = || handles.push(pool.schedule(Duration::ZERO, nothing).ok().map(|handle| handle.share()));
        let periodic = || {
            handles.push(
                pool.schedule_at_fixed_rate(HOUR, HOUR, nothing)
                    .ok()
                    .map(|handle| handle.share()),
            )
        };
        race(&[&once, &periodic, &|| pool.shutdown()]);
        assert_terminates(&pool);
        assert!(handles.entries().iter().flatten().all(|handle| handle.is_done()));
    }
}

#[test]
fn of_two_racing_setters_that_conflict_exactly_one_succeeds() {
    for _ in 0..ROUNDS {
        let (pool, log) = (sized(1, 4).start(), Log::new());
        race(&[&|| log.push(pool.set_core_pool_size(3).is_ok()), &|| {
            log.push(pool.set_maximum_pool_size(2).is_ok())
        }]);
        assert_ne!(log.entries()[0], log.entries()[1]);
        assert!(pool.core_pool_size() <= pool.maximum_pool_size());
    }
}

#[test]
fn a_cancel_racing_completion_never_interrupts_the_next_task() {
    let pool = fixed(1);
    for _ in 0..10 * ROUNDS {
        let first = pool.submit(nothing).unwrap();
        let next = pool.submit(interrupt::is_interrupted).unwrap();
        assert_eq!(first.cancel(true), first.join().is_err());
        assert!(!next.join().unwrap());
    }
}

#[test]
fn producers_keep_their_order_through_every_queue_while_some_tasks_are_removed() {
    for queue in [
        Queue::unbounded(),
        Queue::bounded(3),
        Queue::synchronous(),
        Queue::priority(),
    ] {
        let (pool, log) = (
            sized(1, 1)
                .queue(queue)
                .rejection_policy(RejectionPolicy::Block)
                .start(),
            Log::new(),
        );
        let kept = Log::new();
        let produce = |producer: usize| {
            for n in 0..3 * ROUNDS {
                let handle: TaskHandle<()> = pool.submit(log.task((producer, n))).unwrap();
                if n % 3 != 0 || !pool.remove(&handle) {
                    kept.push((producer, n));
                }
            }
        };
        race(&[&|| produce(0), &|| produce(1), &|| produce(2)]);
        pool.close();
        let by_producer = |mut entries: Vec<(usize, usize)>| {
            entries.sort_by_key(|entry| entry.0);
            entries
        };
        assert_eq!(by_producer(log.entries()), by_producer(kept.entries()));
    }
}
