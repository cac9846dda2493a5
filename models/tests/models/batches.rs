//! The calls that run many tasks.

use std::assert_matches;
use std::time::Duration;

use surepool::{CompletionService, InvokeError, PoolHandle, Queue, RejectionPolicy};
use surepool_models::lab::{Does, Fate, Lab, TaskName};
use surepool_models::search::{fail, model, reached};

use crate::sized;

const LIMIT: Duration = Duration::from_secs(1);

/// Tasks that the call may cancel and interrupt.
fn tasks<const N: usize>(lab: &Lab, names: [TaskName; N]) -> [impl FnOnce() + Send + use<N>; N] {
    names.map(|name| {
        lab.allow_cancel(name);
        lab.task(name, Does::Return)
    })
}

fn idle_worker(lab: Lab) -> Lab {
    lab.prestart_core_thread();
    lab
}

#[test]
fn invoke_all_gives_handles_that_are_done_whenever_its_time_runs_out() {
    model("")
        .prepared("an idle worker")
        .expiries(1)
        .must_reach(&["[false, false]", "[false, true]", "[true, true]"])
        .check(|| {
            let lab = idle_worker(Lab::new(sized(1, 1)));
            lab.begin();
            let handles = lab.invoke_all_timeout(tasks(&lab, ["a", "b"]), LIMIT).unwrap();
            if !handles.iter().all(|handle| handle.is_done()) {
                fail("G8", "invoke_all has returned a handle that is pending");
            }
            reached(&format!("{:?}", [0, 1].map(|index| handles[index].is_cancelled())));
            lab.finish();
        });
}

#[test]
fn invoke_all_racing_shutdown_now_is_rejected_or_cancelled() {
    model("")
        .prepared("a busy worker")
        .must_reach(&["rejected", "cancelled"])
        .check(|| {
            let lab = Lab::new(sized(1, 1));
            lab.execute("busy", Does::WaitAt(lab.gate(1))).unwrap();
            lab.begin();
            lab.spawn(|lab| drop(PoolHandle::shutdown_now(lab)));
            match lab.invoke_all(tasks(&lab, ["a", "b"])) {
                Ok(handles) if handles.iter().all(|handle| handle.is_cancelled()) => reached("cancelled"),
                Err(InvokeError::Rejected(_)) => reached("rejected"),
                other => fail("G8", format!("invoke_all gave {other:?}")),
            }
            lab.finish();
        });
}

#[test]
fn a_timed_invoke_any_gives_a_value_or_cancels() {
    model("")
        .prepared("an idle worker")
        .expiries(1)
        .must_reach(&["won", "timed out"])
        .check(|| {
            let lab = idle_worker(Lab::new(sized(1, 1)));
            lab.begin();
            match lab.invoke_any_timeout(tasks(&lab, ["a"]), LIMIT) {
                Ok(()) => reached("won"),
                Err(error) => {
                    assert_matches!(error, InvokeError::TimedOut);
                    reached("timed out");
                }
            }
            lab.finish();
        });
}

#[test]
fn a_completion_service_gives_each_result_once() {
    model("")
        .prepared("an idle worker")
        .must_reach(&["1 cancelled", "0 cancelled"])
        .check(|| {
            let lab = idle_worker(Lab::new(sized(1, 1)));
            lab.begin();
            let mut service = CompletionService::new(&*lab);
            let [_, second] = tasks(&lab, ["a", "b"]).map(|task| service.submit(task).unwrap());
            lab.spawn(move |_| _ = second.cancel(false));
            let results = Vec::from_iter(service.map(|result| result.is_err()));
            if results.len() != 2 {
                fail("G8", format!("two tasks gave {} results", results.len()));
            }
            reached(&format!(
                "{} cancelled",
                results.iter().filter(|is_error| **is_error).count()
            ));
            lab.finish();
        });
}

#[test]
fn map_loses_no_input_to_a_pool_smaller_than_its_window() {
    let pools = [
        ("a queue of one", Queue::bounded(1), RejectionPolicy::Abort),
        ("no queue, and Discard", Queue::synchronous(), RejectionPolicy::Discard),
    ];
    for (variant, queue, policy) in pools {
        model(variant).prepared("an idle worker").check(move || {
            let lab = idle_worker(Lab::new(
                sized(1, 1).queue(queue.clone()).rejection_policy(policy.clone()),
            ));
            lab.begin();
            let results = Vec::from_iter(
                lab.map(tasks(&lab, ["a", "b"]), 2, |task| task())
                    .map(|result| result.is_ok()),
            );
            if results != [true; 2] || [lab.fate("a"), lab.fate("b")] != [Some(Fate::Ran); 2] {
                fail("map", "an input was lost to a rejection that the window caused");
            }
            lab.finish();
        });
    }
}
