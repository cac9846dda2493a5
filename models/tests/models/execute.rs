//! `execute` and its recheck.

use surepool::{Queue, Task};
use surepool_models::lab::{Does, Lab};
use surepool_models::search::{fail, live_threads, model, reached};

use crate::{sized, spawn_execute};

const BOTH_ANSWERS: &[&str] = &["a accepted", "a rejected: ShutDown", "a ran on a worker"];

pub fn execute_racing_shutdown(core: usize, is_prestarted: bool, now: bool) {
    let lab = Lab::new(sized(core, 1));
    if is_prestarted {
        lab.prestart_core_thread();
    }
    lab.begin();
    spawn_execute(&lab, "a", Does::Return);
    if now {
        lab.shutdown_now();
    } else {
        lab.shutdown();
    }
    lab.finish();
}

#[test]
fn racing_shutdown_runs_or_rejects() {
    model("core 0")
        .must_reach(BOTH_ANSWERS)
        .check(|| execute_racing_shutdown(0, false, false));
    model("core 1")
        .must_reach(BOTH_ANSWERS)
        .check(|| execute_racing_shutdown(1, false, false));
    model("core 1")
        .prepared("an idle worker")
        .must_reach(BOTH_ANSWERS)
        .check(|| execute_racing_shutdown(1, true, false));
}

#[test]
fn racing_shutdown_now_runs_rejects_or_drains() {
    let reaching = |variant| model(variant).must_reach(BOTH_ANSWERS).must_reach(&["a interrupted"]);
    reaching("core 0")
        .must_reach(&["drained"])
        .check(|| execute_racing_shutdown(0, false, true));
    reaching("core 1").check(|| execute_racing_shutdown(1, false, true));
    reaching("core 1")
        .prepared("an idle worker")
        .must_reach(&["drained"])
        .check(|| execute_racing_shutdown(1, true, true));
}

pub fn execute_racing_expiry(core: usize) {
    let lab = Lab::new(sized(core, 1).allow_core_thread_time_out(true));
    lab.execute("warm-up", Does::Return).unwrap();
    lab.begin();
    lab.execute("a", Does::Return).unwrap();
    lab.finish_after(|lab| {
        let workers = live_threads();
        reached(&format!("left: {:?}", &workers[1..]));
        assert!(lab.has_ended("a"));
    });
}

#[test]
fn racing_the_last_workers_expiry_strands_nothing() {
    for core in [0, 1] {
        model(&format!("core {core}"))
            .prepared("an idle worker")
            .expiries(2)
            .must_reach(&["left: [Worker(1)]", "left: [Worker(2)]", "left: []"])
            .check(move || execute_racing_expiry(core));
    }
}

#[test]
fn racing_a_workers_panic_strands_nothing() {
    for core in [0, 1] {
        model(&format!("core {core}"))
            .must_reach(&["a ran on a worker"])
            .check(move || {
                let lab = Lab::new(sized(core, 1));
                lab.begin();
                lab.execute("doomed", Does::Panic).unwrap();
                lab.execute("a", Does::Return).unwrap();
                lab.finish_after(|lab| assert_eq!(lab.pool_size(), 1));
            });
    }
}

#[test]
fn racing_a_panic_and_followed_by_shutdown_strands_nothing() {
    model("").must_reach(&["a ran on a worker"]).check(|| {
        let lab = Lab::new(sized(1, 1));
        lab.begin();
        lab.execute("doomed", Does::Panic).unwrap();
        lab.execute("a", Does::Return).unwrap();
        lab.shutdown();
        lab.finish();
    });
}

#[test]
fn a_task_that_shuts_its_pool_down_is_not_interrupted() {
    model("").must_reach(&["a accepted", "a rejected: ShutDown"]).check(|| {
        let lab = Lab::new(sized(1, 1));
        let pool = lab.clone();
        lab.begin();
        lab.execute("closer", Does::Call(Box::new(move || pool.shutdown())))
            .unwrap();
        lab.execute("a", Does::Return).ok();
        lab.finish();
    });
}

#[test]
fn ranked_queues_racing_shutdown_run_or_reject_in_order() {
    let queues = [
        ("priority", Queue::priority()),
        ("custom", Queue::custom(|task| -task.priority())),
    ];
    for (variant, queue) in queues {
        model(variant)
            .prepared("one busy worker and a queued task")
            .must_reach(&["urgent overtook", "urgent rejected: ShutDown"])
            .check(move || {
                let lab = Lab::new(sized(1, 1).queue(queue.clone()));
                let gate = lab.gate(1);
                lab.execute("busy", Does::WaitAt(gate)).unwrap();
                lab.execute("usual", Does::Return).unwrap();
                let inside = lab.clone();
                let note_order = move || match inside.fate("usual") {
                    None => reached("urgent overtook"),
                    Some(_) => fail("G7", "a task ran before a more urgent one that was queued with it"),
                };
                let urgent = Task::new(lab.task("urgent", Does::Call(Box::new(note_order))));
                lab.begin();
                lab.spawn(|lab| lab.shutdown());
                lab.execute_task("urgent", urgent.with_priority(1)).ok();
                gate.open();
                lab.finish();
            });
    }
}
