//! `await_idle`.

use std::time::Duration;

use surepool_models::lab::{Does, Lab};
use surepool_models::search::{fail, model, reached};

use crate::{sized, spawn_execute};

fn await_idle_after(lab: &Lab, task: &'static str) {
    assert_eq!(lab.await_idle(Duration::MAX), Ok(true));
    if !lab.has_ended(task) {
        fail(
            "await_idle",
            format!("it returned true before task {task}, accepted earlier, had ended"),
        );
    }
}

#[test]
fn racing_execute_it_returns_only_when_earlier_tasks_are_over() {
    for core in [0, 1] {
        model(&format!("core {core}"))
            .must_reach(&["b ended first", "b came later"])
            .check(move || {
                let lab = Lab::new(sized(core, 1));
                lab.begin();
                lab.execute("a", Does::Return).unwrap();
                spawn_execute(&lab, "b", Does::Return);
                await_idle_after(&lab, "a");
                reached(if lab.has_ended("b") {
                    "b ended first"
                } else {
                    "b came later"
                });
                lab.finish();
            });
    }
}

#[test]
fn it_waits_for_a_task_that_a_task_submits() {
    for (variant, threads) in [("it starts a worker", 2), ("it is queued", 1)] {
        model(variant).check(move || {
            let lab = Lab::new(sized(threads, threads));
            let inside = lab.clone();
            lab.begin();
            let parent = move || inside.execute("child", Does::Return).unwrap();
            lab.execute("parent", Does::Call(Box::new(parent))).unwrap();
            await_idle_after(&lab, "child");
            lab.finish();
        });
    }
}

/// The next task never ends, so the waiter must have caught the moment in between.
#[test]
fn a_moment_of_idleness_counts_even_if_more_arrives() {
    model("")
        .prepared("one busy worker and a waiter")
        .must_reach(&["saw the moment"])
        .check(|| {
            let lab = Lab::new(sized(1, 1));
            let gate = lab.gate(1);
            lab.execute("a", Does::WaitAt(gate)).unwrap();
            lab.spawn(|lab| await_idle_after(lab, "a"));
            lab.begin();
            gate.open();
            if lab.completed_task_count() == 1 {
                reached("saw the moment");
                lab.execute("endless", Does::WaitAt(lab.gate(1))).unwrap();
            }
            lab.finish();
        });
}

#[test]
fn it_wakes_when_the_last_task_ends_with_its_worker() {
    model("").check(|| {
        let lab = Lab::new(sized(1, 1));
        lab.begin();
        lab.execute("a", Does::Return).unwrap();
        lab.spawn(|lab| await_idle_after(lab, "a"));
        lab.shutdown();
        lab.finish();
    });
}
