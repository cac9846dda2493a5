//! What the pool holds on the heap, and that it gives it back.

use std::hint::black_box;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use surepool::{CompletionService, Queue, RejectionPolicy, Task};

use crate::process::{alone_with_steady_heap, heap};
use crate::support::*;

/// Room for the few buffers that a pool keeps for reuse.
const SLACK: usize = 16 << 10;

/// Asserts that after a first round, many more leave the heap no larger.
#[track_caller]
fn assert_leaves_nothing(rounds: usize, slack: usize, mut round: impl FnMut()) {
    round();
    let before = heap();
    for _ in 0..rounds {
        watch();
        round();
    }
    eventually(|| heap() <= before + slack);
}

#[test]
fn a_queued_task_of_24_bytes_takes_at_most_48_and_a_drained_million_are_returned() {
    const TASKS: usize = 1_000_000;
    alone_with_steady_heap(|| {
        let (pool, gate) = busy(sized(1, 1));
        let before = heap();
        for n in 0..TASKS as u64 {
            let data = [n; 3];
            let task = move || _ = black_box(data);
            assert_eq!(size_of_val(&task), 24);
            pool.execute(task).unwrap();
        }
        let backlog = heap() - before;
        assert!(backlog <= 48 * TASKS, "{backlog} bytes");
        gate.open();
        settle(&pool);
        eventually(|| heap() <= before + SLACK);
        eprintln!("{:.1} bytes a queued task", backlog as f64 / TASKS as f64);
    });
}

#[test]
fn a_backlog_is_returned_in_every_ordering_whether_it_is_run_or_purged() {
    alone_with_steady_heap(|| {
        for queue in [Queue::unbounded(), Queue::priority(), Queue::custom(|_| ())] {
            for purges in [false, true] {
                let (pool, gate) = busy(sized(1, 1).queue(queue.clone()));
                let before = heap();
                for _ in 0..20_000 {
                    let handle = pool.submit(nothing).unwrap();
                    assert!(!purges || handle.cancel(false));
                }
                pool.purge();
                gate.open();
                // A backlog this short may leave a few segments for the next.
                eventually(|| heap() <= before + 6 * SLACK);
            }
        }
    });
}

#[test]
fn the_boxes_of_large_closures_do_not_pile_up_while_a_backlog_drains_nor_stay_after() {
    alone_with_steady_heap(|| {
        let (pool, gate) = busy(sized(1, 1));
        let (before, last, captured) = (heap(), Gate::closed(), Arc::new([0_u8; 8]));
        for _ in 0..20_000 {
            let data = ([0_u8; 1000], captured.clone());
            pool.execute(move || _ = black_box(&data)).unwrap();
        }
        pool.execute(last.task()).unwrap();
        gate.open();
        last.await_arrivals(1);
        assert_eq!(Arc::strong_count(&captured), 1);
        assert!(heap() <= before + (1 << 20) + 6 * SLACK, "{} bytes", heap() - before);
        last.open();
        eventually(|| heap() <= before + 7 * SLACK);
    });
}

#[test]
fn a_huge_bound_allocates_nothing_up_front() {
    alone_with_steady_heap(|| {
        let before = heap();
        for capacity in [1 << 30, usize::MAX - 1, usize::MAX] {
            let (pool, _gate) = busy(sized(1, usize::MAX).queue(Queue::bounded(capacity)));
            pool.execute(nothing).unwrap();
            assert!(heap() <= before + SLACK && pool.queue_capacity() == capacity);
        }
    });
}

#[test]
fn waits_that_time_out_leave_nothing_behind() {
    alone_with_steady_heap(|| {
        let instant = Duration::from_nanos(1);
        let (pool, _gate, queued) = saturated(RejectionPolicy::BlockFor(instant));
        assert_leaves_nothing(2000, 1024, || {
            assert_eq!(queued.wait_timeout(instant), Ok(false));
            assert_eq!(
                (pool.await_idle(instant), pool.await_termination(instant)),
                (Ok(false), Ok(false))
            );
            pool.execute(nothing).unwrap_err();
        });
    });
}

#[test]
fn tasks_removed_or_evicted_behind_a_stuck_worker_leave_nothing_behind() {
    alone_with_steady_heap(|| {
        let (pool, _gate) = busy(sized(1, 1));
        pool.execute(nothing).unwrap();
        assert_leaves_nothing(10_000, 2 * SLACK, || {
            assert!(pool.remove(&pool.submit(nothing).unwrap()))
        });

        let (pool, _gate, _) = saturated(RejectionPolicy::DiscardOldest);
        assert_leaves_nothing(10_000, 2 * SLACK, || pool.execute(nothing).unwrap());
    });
}

#[test]
fn cancelled_timers_and_collected_results_leave_nothing_behind() {
    alone_with_steady_heap(|| {
        let pool = scheduler(1);
        assert_leaves_nothing(2000, 2048, || {
            assert!(pool.schedule(HOUR, nothing).unwrap().cancel(false))
        });
        let mut service = CompletionService::new(&pool);
        assert_leaves_nothing(2000, 2048, || {
            service.submit(nothing).unwrap();
            service.next().unwrap().unwrap();
        });
    });
}

#[test]
fn threads_that_come_and_go_or_never_start_leave_nothing_behind() {
    alone_with_steady_heap(|| {
        let factory = Factory::default();
        let builder = sized(0, 1).keep_alive_time(Duration::ZERO);
        let pool = builder.thread_factory(factory.function()).start();
        // Ended threads are joined in batches, so a few handles may be left.
        assert_leaves_nothing(400, 4096, || {
            pool.submit(nothing).unwrap().join().unwrap();
            eventually(|| pool.pool_size() == 0);
        });
        factory.set_failing(true);
        assert_leaves_nothing(5000, SLACK, || drop(pool.execute(nothing)));
    });
}

#[test]
fn pools_that_are_dropped_with_work_pending_leave_nothing_behind() {
    alone_with_steady_heap(|| {
        assert_leaves_nothing(200, 1024, || {
            let (pool, timers) = (fixed(2), scheduler(1));
            let (own, own_timers) = (pool.handle(), timers.handle());
            pool.execute_task(Task::new(nothing).with_tag(own)).unwrap();
            timers
                .schedule_at_fixed_rate(HOUR, HOUR, move || own_timers.purge())
                .unwrap();
        });
    });
}

#[test]
fn threads_that_die_while_a_shutdown_drains_the_queue_do_not_pile_up() {
    alone_with_steady_heap(|| {
        let (pool, gate) = busy(sized(1, 1));
        let (before, last) = (heap(), Gate::closed());
        (0..1000).for_each(|_| pool.execute(|| resume_unwind(Box::new(()))).unwrap());
        pool.execute(last.task()).unwrap();
        pool.shutdown();
        gate.open();
        last.await_arrivals(1);
        // A thread that is not joined keeps its stack as well as its handle. The queue may keep its segments.
        eventually(|| heap() <= before + 4 * SLACK);
    });
}

#[test]
fn threads_that_die_in_a_running_pool_leave_nothing_behind() {
    alone_with_steady_heap(|| {
        let pool = fixed(2);
        assert_leaves_nothing(1000, SLACK, || {
            pool.execute(|| resume_unwind(Box::new(()))).unwrap();
            settle(&pool);
        });
    });
}

#[test]
fn a_large_closure_whose_destructor_panics_leaves_nothing_behind() {
    fn closure() -> impl FnOnce() + Send {
        holding(([0_u8; 4096], on_drop(|| resume_unwind(Box::new(())))))
    }
    let ends: [fn(); 4] = [
        || drop(Task::new(closure())),
        || drop(Task::new(closure()).with_priority(1)),
        || drop(Task::with_handle(closure())),
        || Task::new(closure()).run(),
    ];
    alone_with_steady_heap(|| {
        for end in ends {
            assert_leaves_nothing(100, 1024, || drop(catch_unwind(end)));
        }
        let (pool, _gate) = busy(sized(1, 1));
        assert_leaves_nothing(100, 2 * SLACK, || {
            let handle = pool.submit(closure()).unwrap();
            drop(catch_unwind(AssertUnwindSafe(|| handle.cancel(false))));
            pool.purge();
        });
    });
}

#[test]
fn a_handle_does_not_keep_the_room_of_a_large_closure() {
    alone_with_steady_heap(|| {
        let (pool, before) = (fixed(1), heap());
        let handles = Vec::from_iter((0..100).map(|_| pool.submit(holding([0_u8; 16 << 10])).unwrap()));
        settle(&pool);
        assert!(heap() < before + handles.len() * 1024);
    });
}
