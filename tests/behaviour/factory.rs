//! Thread factories, and what happens when they fail (D6).

use std::error::Error;
use std::io;
use std::sync::mpsc;

use surepool::{Builder, Growth, Queue, RejectReason, RejectionPolicy};

use crate::support::*;

/// Asserts that the pool hands a task back with `cause`, keeps nothing of it, and still terminates.
#[track_caller]
fn assert_spawn_fails(builder: Builder, cause: &str) {
    let (pool, log) = (builder.start(), Log::new());
    let rejected = pool.execute(log.task(())).unwrap_err();
    assert_eq!(rejected.reason(), RejectReason::SpawnFailed);
    assert_mentions(&rejected, &["thread"]);
    assert_mentions(
        rejected.source().unwrap().downcast_ref::<io::Error>().unwrap(),
        &[cause],
    );
    assert_eq!(
        (pool.largest_pool_size(), pool.task_count(), pool.rejected_count()),
        (0, 0, 0)
    );
    pool.close();
    assert_eq!(log.count(), 0);
    rejected.into_task().run();
    assert_eq!(log.count(), 1);
}

#[test]
fn threads_are_numbered_after_the_prefix() {
    for prefix in ["io", "", "größe {0} %s", &"long".repeat(100)] {
        let pool = sized(2, 2).thread_name_prefix(prefix).start();
        let names = [(); 2].map(|()| pool.submit(thread_name).unwrap().join().unwrap());
        assert_eq!(names, [format!("{prefix}-1"), format!("{prefix}-2")]);
    }
}

#[test]
fn default_names_tell_pools_apart() {
    let [one, other] = [(); 2].map(|()| fixed(1).submit(thread_name).unwrap().join().unwrap());
    assert!(one.starts_with("surepool-") && one != other, "{one}, {other}");
}

#[test]
fn threads_get_the_stack_size_asked_for() {
    let pool = sized(1, 1).stack_size(64 << 20).start();
    let deep = pool.submit(|| std::hint::black_box(&[std::hint::black_box(0u8); 4 << 20]).len());
    assert_eq!(deep.unwrap().join().unwrap(), 4 << 20);
}

#[test]
fn a_stack_size_of_zero_gets_the_least_that_works() {
    let pool = sized(1, 1).stack_size(0).start();
    assert_eq!(pool.submit(|| 1).unwrap().join().unwrap(), 1);
}

#[test]
#[cfg(target_pointer_width = "64")]
fn a_stack_that_cannot_be_had_is_a_failed_spawn() {
    for bytes in [1 << 60, usize::MAX / 2] {
        assert_spawn_fails(sized(1, 1).stack_size(bytes), "os error");
    }
}

#[test]
fn a_factory_can_make_its_own_thread() {
    let log = Log::new();
    let write = log.writer();
    let builder = sized(1, 1).thread_name_prefix("io").stack_size(1 << 20);
    let builder = builder.thread_factory(move |worker| {
        assert_eq!(worker.stack_size(), Some(1 << 20));
        assert_mentions(format!("{worker:?}"), &["io-1"]);
        let write = write.clone();
        thread::Builder::new()
            .name(format!("my-{}", worker.name()))
            .spawn(move || {
                write("set up");
                worker.run();
                write("torn down");
            })
    });
    let pool = builder.start();
    assert_eq!(pool.submit(thread_name).unwrap().join().unwrap(), "my-io-1");
    pool.close();
    assert_eq!(log.entries(), ["set up", "torn down"]);
}

#[test]
fn with_no_thread_to_be_had_the_task_comes_back_whatever_the_policy() {
    use RejectionPolicy::{Abort, CallerRuns, Discard, DiscardOldest};
    for (core, policy) in [
        (0, Abort),
        (1, Abort),
        (0, Discard),
        (1, CallerRuns),
        (1, DiscardOldest),
    ] {
        for queue in [
            Queue::unbounded(),
            Queue::synchronous(),
            Queue::priority(),
            Queue::custom(|_| ()),
        ] {
            for growth in [Growth::QueueFirst, Growth::ThreadsFirst] {
                let builder = sized(core, 1).queue(queue.clone()).growth(growth);
                let builder = builder.rejection_policy(policy.clone());
                assert_spawn_fails(builder.thread_factory(Factory::failing().function()), "out of threads");
            }
        }
    }
}

#[test]
fn a_panicking_factory_is_a_failed_spawn() {
    assert_spawn_fails(sized(1, 1).thread_factory(|_| panic!("no luck")), "no luck");
    assert_spawn_fails(sized(1, 1).thread_factory(|w| panic!("{}", w.name())), "surepool-");
    assert_spawn_fails(sized(1, 1).thread_factory(|_| std::panic::panic_any(1)), "panicked");
}

#[test]
fn a_factory_that_drops_its_worker_is_a_failed_spawn() {
    assert_spawn_fails(sized(1, 1).thread_factory(|_| Ok(thread::spawn(nothing))), "dropped");
}

#[test]
fn a_worker_run_after_its_factory_failed_does_nothing() {
    let (keep, kept) = mpsc::channel();
    let builder = sized(1, 1).thread_factory(move |worker| {
        keep.send(worker).unwrap();
        Err(io::Error::other("out of threads"))
    });
    let (pool, log) = (builder.start(), Log::new());
    assert_eq!(reason(pool.execute(log.task(()))), RejectReason::SpawnFailed);
    kept.recv().unwrap().run();
    kept.try_iter().for_each(drop);
    assert_eq!((log.count(), pool.largest_pool_size()), (0, 0));
}

#[test]
fn a_worker_that_ran_counts_even_if_its_factory_then_fails() {
    let ran = Arc::new(Log::new());
    let for_factory = ran.clone();
    let builder = sized(1, 1).thread_factory(move |worker| {
        worker.spawn()?;
        eventually(|| for_factory.count() == 1);
        Err(io::Error::other("too late to fail"))
    });
    let pool = builder.start();
    pool.execute(ran.task(())).unwrap();
    pool.close();
    assert_eq!(ran.count(), 1);
}

#[test]
fn a_factory_runs_with_its_slot_reserved_and_can_submit_to_a_pool_that_has_a_worker() {
    let ((pool, gate), log) = (busy(sized(2, 2)), Log::new());
    let (own, inner) = (pool.handle(), log.task("inner"));
    pool.set_thread_factory(move |worker| {
        assert!(!own.prestart_core_thread() && own.pool_size() == 1);
        own.execute(inner.clone()).unwrap();
        worker.spawn()
    });
    pool.execute(log.task("outer")).unwrap();
    eventually(|| log.count() == 2);
    assert_eq!(log.entries(), ["outer", "inner"]);
    gate.open();
}

#[test]
fn the_pool_recovers_when_threads_can_be_had_again() {
    let factory = Factory::failing();
    let pool = sized(1, 1).thread_factory(factory.function()).start();
    assert!(pool.execute(nothing).is_err() && !pool.prestart_core_thread());
    factory.set_failing(false);
    assert_eq!(pool.submit(|| 1).unwrap().join().unwrap(), 1);
}

#[test]
fn while_a_worker_lives_a_failed_spawn_means_the_queue_and_then_the_policy() {
    let (pool, gate) = busy(sized(2, 3).queue(Queue::bounded(1)));
    pool.set_thread_factory(Factory::failing().function());
    let queued = pool.submit(|| 1).unwrap();
    assert_eq!(reason(pool.execute(nothing)), RejectReason::SpawnFailed);
    pool.set_rejection_policy(RejectionPolicy::CallerRuns);
    assert!(pool.submit(nothing).unwrap().is_done());
    gate.open();
    assert_eq!((queued.join().unwrap(), pool.rejected_count()), (1, 2));
}

#[test]
fn a_dead_worker_that_cannot_be_replaced_stays_on() {
    for shuts_down in [false, true] {
        let (pool, gate) = busy(sized(1, 1));
        pool.set_thread_factory(Factory::failing().function());
        let before = pool.submit(this_thread).unwrap();
        (0..3).for_each(|_| pool.execute(fail).unwrap());
        let after = pool.submit(this_thread).unwrap();
        if shuts_down {
            pool.shutdown();
        }
        gate.open();
        assert_eq!(before.join().unwrap(), after.join().unwrap());
    }
}

#[test]
fn a_submitter_does_not_rely_on_a_spawn_that_may_yet_fail() {
    for recovers in [false, true] {
        let (in_factory, factory) = (Gate::closed(), Factory::failing());
        let (pause, spawn, is_first) = (in_factory.task(), factory.function(), AtomicBool::new(true));
        let builder = sized(1, 1).thread_factory(move |worker| {
            let spawned = spawn(worker);
            is_first.swap(false, SeqCst).then(&pause);
            spawned
        });
        let pool = builder.start();
        thread::scope(|scope| {
            scope.spawn(|| assert!(!pool.prestart_core_thread()));
            in_factory.await_arrivals(1);
            let submitter = scope.spawn(|| pool.submit(nothing).map(|handle| handle.join().unwrap()));
            eventually(|| pool.queue_len() == 1);
            stays(|| !submitter.is_finished());
            factory.set_failing(!recovers);
            in_factory.open();
            assert_eq!(submitter.join().unwrap().is_ok(), recovers);
        });
    }
}

#[test]
fn prestart_works_after_shutdown_only_while_tasks_are_queued() {
    let factory = Factory::default();
    let (pool, _gate) = busy(sized(2, 2).thread_factory(factory.function()));
    factory.set_failing(true);
    let queued = pool.submit(nothing).unwrap();
    pool.shutdown();
    factory.set_failing(false);
    assert!(pool.prestart_core_thread());
    queued.join().unwrap();
    eventually(|| pool.pool_size() == 1);
    assert!(!pool.prestart_core_thread());
}
