//! `add_worker`: its CAS retry, and spawns that fail.

use std::assert_matches;

use surepool::{Builder, Queue, RejectReason};
use surepool_models::lab::{Does, Fate, Lab, flaky_factory};
use surepool_models::search::{What, fail, model, reached, watch};

use crate::{panic_at_gate, sized, spawn_execute};

pub fn two_callers(builder: Builder) -> Lab {
    let lab = Lab::new(builder);
    lab.begin();
    spawn_execute(&lab, "a", Does::Return);
    lab.execute("b", Does::Return).ok();
    lab
}

#[test]
fn two_callers_share_one_core_slot() {
    model("")
        .must_reach(&["CAS lost to a new count", "a accepted", "b accepted"])
        .check(|| {
            two_callers(sized(1, 2)).finish_after(|lab| {
                if lab.largest_pool_size() != 1 {
                    fail("G3", "two callers both took the one core slot");
                }
                assert!(lab.has_ended("a") && lab.has_ended("b"));
            });
        });
}

pub fn two_callers_behind_a_full_queue() {
    let lab = Lab::new(sized(1, 2).queue(Queue::bounded(1)));
    let gate = lab.gate(1);
    lab.execute("busy", Does::WaitAt(gate)).unwrap();
    lab.execute("queued", Does::Return).unwrap();
    lab.begin();
    spawn_execute(&lab, "a", Does::WaitAt(gate));
    lab.execute("b", Does::WaitAt(gate)).ok();
    lab.finish_after(|lab| assert_eq!((lab.pool_size(), lab.rejected_count()), (2, 1)));
}

#[test]
fn two_callers_share_the_last_slot_behind_a_full_queue() {
    model("")
        .prepared("one busy worker and a full queue")
        .must_reach(&[
            "CAS lost to a new count",
            "a rejected: Saturated",
            "b rejected: Saturated",
        ])
        .check(two_callers_behind_a_full_queue);
}

/// D1: on the JDK, `a` reserves the one slot, `b` is queued in reliance on it, and `a` backs out after the shutdown.
#[test]
fn execute_racing_execute_then_shutdown_strands_nothing() {
    model("")
        .must_reach(&[
            "CAS lost to a new count",
            "CAS lost to a new state",
            "a accepted",
            "a rejected: ShutDown",
        ])
        .check(|| {
            let lab = two_callers(sized(1, 1));
            lab.shutdown();
            lab.finish_after(|lab| assert!(lab.has_ended("b")));
        });
}

/// The other half of D1's cure.
#[test]
fn a_slot_reserved_before_shutdown_keeps_its_task() {
    model("").must_reach(&["reserved", "a rejected: ShutDown"]).check(|| {
        let lab = Lab::new(sized(1, 1));
        let has_reserved = std::rc::Rc::new(std::cell::Cell::new(false));
        let seen = has_reserved.clone();
        watch(move |event| {
            if event.function == "reserve_slot" && matches!(event.what, What::Update { after: Some(_), .. }) {
                reached("reserved");
                seen.set(true);
            }
        });
        lab.begin();
        lab.spawn(|lab| lab.shutdown());
        if lab.execute("a", Does::Return).is_err() && has_reserved.get() {
            fail(
                "D1",
                "a caller reserved a slot while the pool was running, and backed out after shutdown",
            );
        }
        lab.finish();
    });
}

#[test]
fn a_failed_spawn_hands_the_task_back() {
    for core in [0, 1] {
        model(&format!("core {core}, racing shutdown"))
            .must_reach(&["a rejected: SpawnFailed", "a rejected: ShutDown"])
            .check(move || {
                let lab = Lab::new(sized(core, 1).thread_factory(flaky_factory(|_| true)));
                lab.begin();
                lab.spawn(|lab| lab.shutdown());
                lab.execute("a", Does::Return).unwrap_err();
                lab.finish();
            });
    }
}

/// D6: the caller that only queued must not rely on the other's reservation.
#[test]
fn an_ok_holds_despite_another_callers_failed_spawn() {
    model("every spawn fails")
        .must_reach(&["a rejected: SpawnFailed", "b rejected: SpawnFailed"])
        .check(|| {
            let lab = two_callers(sized(1, 1).thread_factory(flaky_factory(|_| true)));
            lab.finish_after(|lab| assert_eq!([lab.fate("a"), lab.fate("b")], [Some(Fate::HandedBack); 2]));
        });
    model("the first spawn fails")
        .must_reach(&["a rejected: SpawnFailed", "a ran on a worker", "b ran on a worker"])
        .check(|| two_callers(sized(0, 1).thread_factory(flaky_factory(|call| call == 0))).finish());
}

#[test]
fn a_worker_whose_replacement_fails_stays_on() {
    model("after a panic")
        .must_reach(&["spawn failed", "a ran on a worker"])
        .check(|| {
            let lab = Lab::new(sized(1, 1).thread_factory(flaky_factory(|call| call > 0)));
            lab.begin();
            lab.execute("doomed", Does::Panic).unwrap();
            lab.execute("a", Does::Return).ok();
            lab.finish();
        });
    model("after expiry")
        .prepared("an idle worker")
        .expiries(1)
        .must_reach(&["a rejected: SpawnFailed", "a ran on a worker"])
        .check(|| {
            let lab = Lab::new(sized(0, 1).thread_factory(flaky_factory(|call| call > 0)));
            lab.execute("warm-up", Does::Return).unwrap();
            lab.begin();
            let answer = lab.execute("a", Does::Return);
            assert_matches!(answer, Ok(()) | Err(RejectReason::SpawnFailed));
            lab.finish();
        });
}

/// The dying worker finds its slot taken by a launch that then fails, while an older task is still queued.
#[test]
fn a_leaving_worker_does_not_rely_on_a_reservation() {
    model("")
        .prepared("a worker about to panic, and a queued task")
        .must_reach(&["spawn failed", "prestart failed"])
        .check(|| {
            let lab = Lab::new(sized(1, 1).thread_factory(flaky_factory(|call| call > 0)));
            let gate = panic_at_gate(&lab);
            lab.execute("a", Does::Return).unwrap();
            lab.begin();
            gate.open();
            if !lab.prestart_core_thread() {
                reached("prestart failed");
            }
            lab.finish_after(|lab| assert!(lab.has_ended("a")));
        });
}

#[test]
fn a_factory_that_fails_after_starting_its_thread_runs_the_task_at_most_once() {
    model("")
        .must_reach(&["a rejected: SpawnFailed", "a ran on a worker"])
        .check(|| {
            let lab = Lab::new(sized(1, 1).queue(Queue::synchronous()).thread_factory(|worker| {
                worker.spawn()?;
                Err(std::io::ErrorKind::Other.into())
            }));
            lab.begin();
            lab.execute("a", Does::Return).ok();
            lab.finish();
        });
}
