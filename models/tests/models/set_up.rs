//! A user's thread between its start and `run`, and threads between their leaving and their end.

use std::io;
use std::time::Duration;

use surepool::internals::monitor::Name;
use surepool::internals::{self, JoinHandle, with_unjoined_threads};
use surepool::{Queue, RejectReason, RejectionPolicy, WorkerThread};
use surepool_models::lab::{Does, Fate, Lab};
use surepool_models::search::{ThreadName, What, fail, live_threads, model, watch};

use crate::{panic_at_gate, sized, spawn_execute};

/// Starts the worker's thread, which runs it if `set_up` succeeds.
fn spawn_with(worker: WorkerThread, set_up: impl FnOnce() -> bool + Send + 'static) -> io::Result<JoinHandle> {
    let name = worker.name();
    let number = name.rsplit('-').next().and_then(|number| number.parse().ok());
    internals::spawn(number, name, None, move || {
        if set_up() {
            worker.run();
        }
    })
}

fn failing_set_up(worker: WorkerThread) -> io::Result<JoinHandle> {
    spawn_with(worker, || false)
}

#[test]
fn a_failed_set_up_hands_the_task_back() {
    for core in [0, 1] {
        model(&format!("core {core}, racing shutdown"))
            .must_reach(&["a rejected: SpawnFailed", "a rejected: ShutDown"])
            .check(move || {
                let lab = Lab::new(sized(core, 1).thread_factory(failing_set_up));
                lab.begin();
                lab.spawn(|lab| lab.shutdown());
                if lab.execute("a", Does::Return).is_ok() {
                    fail("G2", "a task was accepted for a thread that never runs it");
                }
                lab.finish();
            });
    }
}

#[test]
fn a_worker_stays_on_if_the_set_up_of_its_replacement_fails() {
    model("racing shutdown")
        .prepared("a worker about to panic, and a queued task")
        .must_reach(&["a ran on a worker"])
        .check(|| {
            let lab = Lab::new(sized(1, 1));
            let gate = panic_at_gate(&lab);
            lab.execute("a", Does::Return).unwrap();
            lab.set_thread_factory(failing_set_up);
            lab.begin();
            gate.open();
            lab.shutdown();
            lab.finish();
        });
}

#[test]
fn a_call_from_inside_the_first_launch_is_refused() {
    for is_from_set_up in [false, true] {
        model(if is_from_set_up {
            "by the set-up"
        } else {
            "by the factory"
        })
        .must_reach(&["inner rejected: SpawnFailed", "outer ran on a worker"])
        .check(move || {
            let lab = Lab::new(sized(1, 1));
            let inside = lab.clone();
            lab.set_thread_factory(move |worker| {
                let inside = inside.clone();
                let submit = move || inside.execute("inner", Does::Return) == Err(RejectReason::SpawnFailed);
                match is_from_set_up {
                    true => spawn_with(worker, submit),
                    false => submit().then(|| worker.spawn()).expect("it is refused"),
                }
            });
            lab.begin();
            lab.execute("outer", Does::Return).unwrap();
            lab.set_thread_factory(WorkerThread::spawn);
            lab.finish();
        });
    }
}

#[test]
fn a_set_up_does_not_wait_for_room() {
    model("").must_reach(&["inner rejected: Saturated"]).check(|| {
        let builder = sized(0, 1).queue(Queue::synchronous());
        let lab = Lab::new(builder.rejection_policy(RejectionPolicy::Block));
        let inside = lab.clone();
        lab.set_thread_factory(move |worker| {
            let inside = inside.clone();
            spawn_with(worker, move || inside.execute("inner", Does::Return).is_err())
        });
        lab.begin();
        lab.execute("outer", Does::Return).unwrap();
        lab.set_thread_factory(WorkerThread::spawn);
        lab.finish_after(|lab| assert_eq!(lab.fate("outer"), Some(Fate::Ran)));
    });
}

/// The first thread's code after `run` stands for a destructor that waits for a later thread's.
#[test]
fn a_leaving_thread_waits_for_no_other() {
    model("").prepared("a thread that has left and not ended").check(|| {
        let lab = Lab::new(with_unjoined_threads(sized(0, 1).keep_alive_time(Duration::ZERO), 1));
        let both_have_left = lab.gate(2);
        lab.set_thread_factory(move |worker| {
            internals::spawn(None, worker.name(), None, move || {
                worker.run();
                both_have_left.count_down();
                both_have_left.wait();
            })
        });
        surepool::PoolHandle::execute(&lab, || ()).unwrap();
        lab.begin();
        surepool::PoolHandle::execute(&lab, || ()).unwrap();
        lab.finish();
    });
}

/// The first worker's replacement dies too, perhaps before the first has got any further.
#[test]
fn no_more_workers_are_dying_than_the_maximum() {
    model("")
        .prepared("a worker about to panic, and a queued task that panics")
        .check(|| {
            let lab = Lab::new(sized(1, 1));
            let gate = panic_at_gate(&lab);
            lab.execute("second", Does::Panic).unwrap();
            lab.shutdown();
            watch(|event| {
                if let What::Update {
                    word: Name::Other("dying"),
                    after: Some(2..),
                    ..
                } = event.what
                {
                    fail("threads", "more workers are on their way out than the pool may have");
                }
            });
            lab.begin();
            gate.open();
            lab.finish();
        });
}

/// D12. The second thread to leave starts a reaper for the first.
#[test]
fn close_outlasts_a_reaper() {
    model("")
        .prepared("a thread that has ended, and a worker about to panic")
        .check(|| {
            let lab = Lab::new(with_unjoined_threads(sized(1, 1), 1));
            lab.execute("first", Does::Panic).unwrap();
            lab.settle();
            let gate = panic_at_gate(&lab);
            lab.settle();
            lab.shutdown();
            lab.begin();
            gate.open();
            lab.close();
            if live_threads() != [ThreadName::Caller(0)] {
                fail("D12", "close has returned while one of the pool's threads lives");
            }
            lab.finish();
        });
}

#[test]
fn an_ok_holds_despite_another_callers_failed_set_up() {
    model("").must_reach(&["a rejected: SpawnFailed"]).check(|| {
        let lab = Lab::new(sized(1, 1));
        let in_set_up = lab.gate(1);
        lab.set_thread_factory(move |worker| match worker.name().ends_with("-1") {
            true => spawn_with(worker, move || {
                in_set_up.wait();
                false
            }),
            false => Err(io::ErrorKind::OutOfMemory.into()),
        });
        lab.spawn(|lab| assert!(!lab.prestart_core_thread()));
        lab.begin();
        spawn_execute(&lab, "a", Does::Return);
        in_set_up.open();
        lab.finish();
    });
}
