//! A factory's thread between its start and `run`. No task runs on a thread whose set-up did not finish.

use std::io;
use std::panic::panic_any;
use std::sync::OnceLock;

use surepool::{Builder, JoinHandle, PoolHandle, RejectReason, RejectionPolicy, WorkerThread, executors};

use crate::support::*;

/// A factory whose threads call `set_up` before they run their worker.
fn setting_up(
    set_up: impl Fn() + Clone + Send + Sync + 'static,
) -> impl Fn(WorkerThread) -> io::Result<JoinHandle> + Send + Sync {
    move |worker| {
        let set_up = set_up.clone();
        thread::Builder::new().spawn(move || {
            set_up();
            worker.run();
        })
    }
}

/// Late enough that the factory has returned its thread.
fn fail_late() {
    thread::sleep(MOMENT);
    fail();
}

#[track_caller]
fn assert_hands_back(pool: &PoolHandle) {
    let log = Log::new();
    let rejected = pool.execute(log.task(())).unwrap_err();
    assert_eq!(rejected.reason(), RejectReason::SpawnFailed);
    assert_eq!((pool.largest_pool_size(), pool.queue_len(), log.count()), (0, 0, 0));
    rejected.into_task().run();
    assert_eq!(log.count(), 1);
}

#[test]
fn a_panic_in_the_set_up_is_a_failed_spawn() {
    for core in [0, 1] {
        for builder in fillable_variants(sized(core, 1), 1) {
            assert_hands_back(&builder.thread_factory(setting_up(fail_late)).start());
        }
    }
}

#[test]
fn a_panic_in_the_set_up_of_a_schedulers_thread_is_a_failed_spawn() {
    for core in [0, 1] {
        assert_hands_back(
            &executors::scheduled_builder(core)
                .thread_factory(setting_up(fail_late))
                .start(),
        );
    }
}

#[test]
fn a_thread_that_drops_its_worker_is_a_failed_spawn_that_close_outlasts() {
    let log = Log::new();
    let ended = log.task(());
    let builder = sized(1, 1).thread_factory(move |worker| {
        let ended = ended.clone();
        thread::Builder::new().spawn(move || {
            thread::sleep(MOMENT);
            drop(worker);
            thread::sleep(MOMENT);
            ended();
        })
    });
    let (factory, pool) = (Factory::default(), builder.start());
    assert!(!pool.prestart_core_thread());
    pool.set_thread_factory(factory.function());
    assert_eq!(pool.submit(|| 7).unwrap().join().unwrap(), 7);
    pool.close();
    assert_eq!((log.count(), factory.calls()), (1, 1));
}

#[test]
fn the_launching_call_waits_for_the_set_up() {
    let gate = Gate::closed();
    let pool = sized(1, 1).thread_factory(setting_up(gate.task())).start();
    let handle = pool.handle();
    let launcher = thread::spawn(move || handle.submit(|| 7));
    gate.await_arrivals(1);
    stays(|| !launcher.is_finished() && pool.pool_size() == 0);
    gate.open();
    assert_eq!(launcher.join().unwrap().unwrap().join().unwrap(), 7);
}

#[test]
fn while_a_worker_lives_a_failed_set_up_leaves_the_task_to_it() {
    let (pool, gate) = busy(sized(2, 2).thread_name_prefix("prepared"));
    pool.set_thread_factory(setting_up(fail_late));
    let queued = pool.submit(thread_name).unwrap();
    assert_eq!((pool.queue_len(), pool.largest_pool_size()), (1, 1));
    gate.open();
    assert_eq!(queued.join().unwrap(), "prepared-1");
}

#[test]
fn a_dying_worker_stays_on_if_the_set_up_of_its_replacement_fails() {
    for shuts_down in [false, true] {
        let (pool, gate) = busy(sized(1, 1));
        pool.set_thread_factory(setting_up(fail_late));
        let before = pool.submit(this_thread).unwrap();
        pool.execute(fail).unwrap();
        let after = pool.submit(this_thread).unwrap();
        if shuts_down {
            pool.shutdown();
        }
        gate.open();
        assert_eq!(before.join().unwrap(), after.join().unwrap());
    }
}

/// Asserts that a pool's first launch succeeds, and that a submission made where `place` puts it is refused.
#[track_caller]
fn assert_submission_during_launch_fails(place: fn(Builder, Arc<dyn Fn() + Send + Sync>) -> Builder) {
    for policy in [RejectionPolicy::Abort, RejectionPolicy::Block] {
        for builder in fillable_variants(sized(1, 1).rejection_policy(policy), 1) {
            let (slot, log) = (Arc::new(OnceLock::<PoolHandle>::new()), Log::new());
            let (own, note) = (slot.clone(), log.writer());
            let submit = move || {
                note(
                    own.get()
                        .unwrap()
                        .execute(nothing)
                        .map_err(|rejected| rejected.reason()),
                )
            };
            let pool = place(builder, Arc::new(submit)).start();
            slot.set(pool.handle()).unwrap();
            assert_eq!(pool.submit(|| 7).unwrap().join().unwrap(), 7);
            let reason = match pool.queue_capacity() {
                0 => RejectReason::Saturated,
                _ => RejectReason::SpawnFailed,
            };
            assert_eq!(log.entries(), [Err(reason)], "{pool:?}");
        }
    }
}

#[test]
fn a_submission_from_the_factory_of_the_first_worker_is_refused() {
    assert_submission_during_launch_fails(|builder, submit| {
        builder.thread_factory(move |worker| {
            submit();
            worker.spawn()
        })
    });
}

#[test]
fn a_submission_from_the_set_up_of_the_first_worker_is_refused() {
    assert_submission_during_launch_fails(|builder, submit| builder.thread_factory(setting_up(move || submit())));
}

#[test]
fn a_submission_from_a_factory_or_a_set_up_never_waits_for_room() {
    let ((pool, _gate, _), refusals) = (saturated(RejectionPolicy::Block), Log::new());
    let (own, note) = (pool.handle(), refusals.writer());
    let submit = move || note(own.execute(nothing).is_err());
    pool.set_maximum_pool_size(2).unwrap();
    let spawn = setting_up(submit.clone());
    pool.set_thread_factory(move |worker| {
        submit();
        spawn(worker)
    });
    pool.submit(nothing).unwrap().join().unwrap();
    assert_eq!(refusals.entries(), [true, true]);
}

#[test]
fn the_payload_of_a_failed_set_up_can_call_the_pool_as_it_is_dropped() {
    let (pool, sizes) = (fixed(1), Log::new());
    let (own, note) = (pool.handle(), sizes.writer());
    let call_pool = move || note(own.pool_size());
    let spawn = setting_up(move || panic_any(on_drop(call_pool.clone())));
    pool.set_thread_factory(move |worker| {
        let thread = spawn(worker)?;
        // The payload now belongs to the handle.
        eventually(|| thread.is_finished());
        Ok(thread)
    });
    assert!(!pool.prestart_core_thread());
    pool.close();
    assert_eq!(sizes.entries(), [0]);
}
