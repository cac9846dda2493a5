//! G9: workers that wait for their own pool.

use std::assert_matches;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use surepool::{CompletionService, Queue, RejectReason, RejectionPolicy, Task, TaskHandle, executors};
use surepool_models::lab::{Does, Fate, Lab, TaskName, flaky_factory};
use surepool_models::search::{Latch, advance_clock, end_exploring, fail, model, quiesce, reached};

use crate::{sized, spawn_execute};

/// Starts a task that makes calls on its own pool once the gate opens.
fn start(lab: &Lab, name: TaskName, gate: Latch, calls: impl FnOnce(&Lab) + Send + 'static) {
    let inside = lab.clone();
    let body = move || {
        gate.wait();
        calls(&inside);
    };
    lab.execute(name, Does::Call(Box::new(body))).unwrap();
}

fn join(name: TaskName, handle: TaskHandle<()>) -> impl FnOnce(&Lab) + Send {
    move |lab| {
        handle.join().unwrap();
        assert!(lab.has_ended(name));
    }
}

fn expect_ended(names: &[TaskName]) -> impl FnOnce(&Lab) {
    move |lab| {
        if let Some(name) = names.iter().find(|name| !lab.has_ended(name)) {
            fail("G9", format!("task {name} waits for ever, for its own pool"));
        }
    }
}

/// A task that is not queued yet, and its handle.
fn child(lab: &Lab, name: TaskName) -> (Task, TaskHandle<()>) {
    Task::with_handle(lab.task(name, Does::Return))
}

#[test]
fn the_only_worker_runs_the_task_that_it_joins() {
    model("racing shutdown")
        .prepared("a busy worker")
        .must_reach(&["child ran in place", "child rejected: ShutDown"])
        .check(|| {
            let lab = Lab::new(sized(1, 1));
            let gate = lab.gate(1);
            start(&lab, "parent", gate, |lab| {
                if let Ok(handle) = lab.submit("child", Does::Return) {
                    join("child", handle)(lab);
                }
            });
            lab.begin();
            gate.open();
            lab.shutdown();
            lab.finish_after(expect_ended(&["parent"]));
        });
}

#[test]
fn a_task_run_in_place_racing_shutdown_now_is_interrupted() {
    model("")
        .prepared("a worker that waits for a task")
        .must_reach(&["child ran on a worker", "child interrupted"])
        .check(|| {
            let lab = Lab::new(sized(1, 1));
            let (task, handle) = child(&lab, "child");
            surepool::PoolHandle::execute(&lab, move || _ = handle.wait()).unwrap();
            lab.begin();
            lab.execute_task("child", task).unwrap();
            lab.shutdown_now();
            lab.finish_after(|lab| assert!(lab.is_terminated()));
        });
}

#[test]
fn two_workers_that_stall_together_both_get_on() {
    model("")
        .prepared("two busy workers and two queued tasks")
        .must_reach(&["a ran in place", "b ran in place"])
        .check(|| {
            let lab = Lab::new(sized(2, 2));
            let (gate, (a, of_a), (b, of_b)) = (lab.gate(1), child(&lab, "a"), child(&lab, "b"));
            start(&lab, "left", gate, join("a", of_a));
            start(&lab, "right", gate, join("b", of_b));
            lab.execute_task("a", a).unwrap();
            lab.execute_task("b", b).unwrap();
            lab.begin();
            gate.open();
            lab.finish_after(expect_ended(&["left", "right"]));
        });
}

#[test]
fn nothing_runs_in_place_while_a_worker_can_come_back() {
    for (variant, is_waiting) in [("it is busy", false), ("it waits for a task run elsewhere", true)] {
        model(variant)
            .prepared("two busy workers and a queued task")
            .check(move || {
                let lab = Lab::new(sized(2, 2));
                let (gate, never, (task, handle)) = (lab.gate(1), lab.gate(1), child(&lab, "child"));
                let (elsewhere, of_elsewhere) = Task::with_handle(move || never.wait());
                let other = move || match is_waiting {
                    true => _ = of_elsewhere.wait(),
                    false => never.wait(),
                };
                lab.spawn(move |_| elsewhere.run());
                lab.execute("other", Does::Call(Box::new(other))).unwrap();
                start(&lab, "parent", gate, move |_| _ = handle.wait());
                lab.execute_task("child", task).unwrap();
                lab.begin();
                gate.open();
                lab.settle();
                if lab.fate("child").is_some() {
                    fail(
                        "G9",
                        "a task ran in place while a worker could still come back to the queue",
                    );
                }
                end_exploring();
                never.open();
                lab.finish();
            });
    }
}

#[test]
fn a_task_that_is_queued_after_the_wait_began_still_runs() {
    model("")
        .prepared("a busy worker")
        .must_reach(&["child ran in place"])
        .check(|| {
            let lab = Lab::new(sized(1, 1));
            let (gate, (task, handle)) = (lab.gate(1), child(&lab, "child"));
            start(&lab, "parent", gate, join("child", handle));
            lab.begin();
            gate.open();
            lab.execute_task("child", task).unwrap();
            lab.finish_after(expect_ended(&["parent"]));
        });
}

#[test]
fn the_last_free_worker_relieves_the_others_as_it_leaves() {
    model("")
        .prepared("two busy workers, a queued task and a lowered maximum")
        .must_reach(&["child ran in place"])
        .check(|| {
            let lab = Lab::new(sized(2, 2));
            let (gate, (task, handle)) = (lab.gate(1), child(&lab, "child"));
            start(&lab, "parent", gate, join("child", handle));
            lab.execute("surplus", Does::WaitAt(gate)).unwrap();
            lab.execute_task("child", task).unwrap();
            lab.resize(1, 1).unwrap();
            lab.begin();
            gate.open();
            lab.finish_after(expect_ended(&["parent"]));
        });
}

#[test]
fn a_failed_spawn_relieves_the_workers_that_counted_on_it() {
    model("")
        .prepared("a busy worker and a queued task")
        .must_reach(&["spawn failed", "child ran in place"])
        .check(|| {
            let lab = Lab::new(sized(2, 2).thread_factory(flaky_factory(|call| call > 0)));
            let (gate, (task, handle)) = (lab.gate(1), child(&lab, "child"));
            start(&lab, "parent", gate, join("child", handle));
            lab.execute_task("child", task).unwrap();
            lab.begin();
            gate.open();
            lab.prestart_core_thread();
            lab.finish_after(expect_ended(&["parent"]));
        });
}

#[test]
fn a_cancel_racing_a_run_in_place_has_one_winner() {
    model("")
        .prepared("a busy worker and a queued task")
        .must_reach(&["child ran in place", "child dropped", "child interrupted"])
        .check(|| {
            let lab = Lab::new(sized(1, 1));
            let (gate, (task, handle)) = (lab.gate(1), child(&lab, "child"));
            lab.record_handle("child", &handle);
            start(&lab, "parent", gate, move |_| handle.wait().unwrap());
            lab.execute_task("child", task).unwrap();
            lab.begin();
            gate.open();
            lab.cancel("child", true);
            lab.finish_after(expect_ended(&["parent"]));
        });
}

#[test]
fn a_worker_runs_the_timer_that_it_joins_once_that_is_due() {
    const TICK: Duration = Duration::from_secs(1);
    model("")
        .prepared("a busy worker")
        .must_reach(&["child ran in place"])
        .check(|| {
            let lab = Lab::scheduled(executors::scheduled_builder(1));
            let gate = lab.gate(1);
            start(&lab, "parent", gate, |lab| {
                join("child", lab.schedule("child", TICK, Does::Return).unwrap().into())(lab);
            });
            lab.begin();
            gate.open();
            advance_clock(TICK);
            lab.settle();
            advance_clock(TICK);
            lab.finish_after(expect_ended(&["parent"]));
        });
}

/// The service's oldest task starts on the other worker, and then waits for the task that takes from the service.
#[test]
fn a_wait_for_any_task_runs_one_that_is_still_queued() {
    model("")
        .prepared("one busy worker, and one that waits for two queued tasks")
        .must_reach(&["younger ran in place"])
        .check(|| {
            let lab = Lab::new(sized(2, 2));
            let (gate, own_handle) = (lab.gate(1), Arc::new(OnceLock::<TaskHandle<()>>::new()));
            let (inside, of_parent) = (lab.clone(), own_handle.clone());
            let take_one = move || {
                let mut service = CompletionService::new(&*inside);
                let older = Does::Call(Box::new(move || of_parent.get().unwrap().wait().unwrap()));
                service.submit(inside.task("older", older)).unwrap();
                service.submit(inside.task("younger", Does::Return)).unwrap();
                service.next().unwrap().unwrap();
            };
            let (parent, handle) = Task::with_handle(lab.task("parent", Does::Call(Box::new(take_one))));
            own_handle.set(handle).unwrap();
            lab.execute("busy", Does::WaitAt(gate)).unwrap();
            lab.execute_task("parent", parent).unwrap();
            lab.begin();
            gate.open();
            lab.finish_after(expect_ended(&["parent", "older"]));
        });
}

fn full(workers: usize) -> Lab {
    let builder = sized(workers, workers).queue(Queue::bounded(1));
    Lab::new(builder.rejection_policy(RejectionPolicy::Block))
}

fn submit_to_own_pool(name: TaskName) -> impl FnOnce(&Lab) + Send {
    move |lab| assert_matches!(lab.execute(name, Does::Return), Ok(()) | Err(RejectReason::Saturated))
}

#[test]
fn of_two_workers_blocked_for_room_only_one_gives_up() {
    model("")
        .prepared("two busy workers and a full queue")
        .must_reach(&["a rejected: Saturated", "b rejected: Saturated"])
        .check(|| {
            let lab = full(2);
            let gate = lab.gate(1);
            start(&lab, "left", gate, submit_to_own_pool("a"));
            start(&lab, "right", gate, submit_to_own_pool("b"));
            lab.execute("queued", Does::WaitAt(lab.gate(1))).unwrap();
            lab.begin();
            gate.open();
            lab.finish_after(|lab| {
                expect_ended(&["left", "right"])(lab);
                if lab.fate("a") == lab.fate("b") {
                    fail("G9", "both workers gave up, or neither had to");
                }
            });
        });
}

/// Room for one has been made, and goes to a caller that is ahead in line.
#[test]
fn a_worker_behind_a_blocked_caller_gives_up_exactly_if_no_room_is_left() {
    for places in [1, 2] {
        model(&format!("room for {places}"))
            .prepared("a busy worker, a full queue and a blocked caller")
            .must_reach(&["second"])
            .check(move || {
                let lab = full(1);
                let (gate, hold) = (lab.gate(1), lab.gate(1));
                start(&lab, "parent", gate, move |lab| {
                    lab.set_queue_capacity(1 + places).unwrap();
                    submit_to_own_pool("child")(lab);
                    reached("second");
                    hold.wait();
                });
                lab.execute("queued", Does::Return).unwrap();
                spawn_execute(&lab, "first", Does::Return);
                lab.begin();
                gate.open();
                lab.finish_after(|lab| {
                    if (lab.fate("child") == Some(Fate::HandedBack)) != (places == 1) {
                        fail(
                            "G9",
                            "the worker gave up though there was room, or waits though there is none",
                        );
                    }
                });
            });
    }
}

/// The second caller's look in vain is the last event.
#[test]
fn a_worker_behind_two_blocked_callers_gives_up() {
    model("")
        .prepared("a busy worker, a full queue and two blocked callers")
        .must_reach(&["child rejected: Saturated"])
        .check(|| {
            let lab = full(1);
            let gate = lab.gate(1);
            let inside = lab.clone();
            let parent = move || {
                gate.wait();
                inside.set_queue_capacity(2).unwrap();
                submit_to_own_pool("child")(&inside);
                inside.shutdown();
            };
            lab.execute("parent", Does::Call(Box::new(parent))).unwrap();
            lab.execute("queued", Does::WaitAt(lab.gate(1))).unwrap();
            spawn_execute(&lab, "first", Does::Return);
            lab.settle();
            spawn_execute(&lab, "second", Does::Return);
            lab.begin();
            gate.open();
            quiesce();
            expect_ended(&["parent"])(&lab);
            lab.finish();
        });
}
