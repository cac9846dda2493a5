//! `TaskHandle`: cancel, join and await.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use surepool::internals::{Instant, Parker};
use surepool::{TaskError, TaskHandle, interrupt};
use surepool_models::lab::{Does, Fate, Lab};
use surepool_models::search::{fail, model, reached};

use crate::sized;

struct Unpark(Parker);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.notify();
    }
}

/// The smallest runtime. It polls again only when its waker is called.
fn block_on(mut handle: TaskHandle<()>) -> Result<(), TaskError> {
    let me = Parker::current();
    let waker = Waker::from(Arc::new(Unpark(me.clone())));
    loop {
        if let Poll::Ready(result) = Pin::new(&mut handle).poll(&mut Context::from_waker(&waker)) {
            return result;
        }
        me.wait(Instant::NEVER);
    }
}

type Wait = fn(TaskHandle<()>) -> Result<(), TaskError>;
const WAYS_TO_WAIT: [(&str, Wait); 2] = [("join", TaskHandle::join), ("await", block_on)];

fn expect_agreement(lab: &Lab, result: &Result<(), TaskError>, was_cancelled: bool) {
    let is_right = match result {
        Ok(()) => !was_cancelled && lab.has_ended("a"),
        Err(error) => was_cancelled && error.is_cancelled(),
    };
    if !is_right {
        fail(
            "G8",
            format!("the handle gave {result:?}, and cancelled is {was_cancelled}"),
        );
    }
}

pub fn cancel_racing_the_task(may_interrupt: bool) {
    let lab = Lab::new(sized(1, 1));
    lab.begin();
    let handle = lab.submit("a", Does::Return).unwrap();
    let was_cancelled = lab.cancel("a", may_interrupt);
    let fate_at_cancel = lab.fate("a");
    assert!(!lab.cancel("a", may_interrupt), "only the first cancel counts");
    expect_agreement(&lab, &handle.join(), was_cancelled);
    if was_cancelled && fate_at_cancel == Some(Fate::Ran) {
        reached("cancelled while running");
    }
    lab.finish();
}

#[test]
fn cancel_racing_run_and_completion_resolves_once() {
    let outcomes = ["a dropped", "cancelled while running", "a cancel: false"];
    model("no interrupt")
        .must_reach(&outcomes)
        .check(|| cancel_racing_the_task(false));
    model("interrupt")
        .must_reach(&outcomes)
        .must_reach(&["a interrupted"])
        .check(|| cancel_racing_the_task(true));
}

#[test]
fn two_cancels_have_one_winner() {
    model("").must_reach(&["a dropped", "a interrupted"]).check(|| {
        let lab = Lab::new(sized(1, 1));
        let winners = lab.gate(2);
        lab.begin();
        lab.submit("a", Does::WaitForInterrupt).unwrap();
        let cancel = move |lab: &Lab| {
            if lab.cancel("a", true) {
                winners.count_down();
            }
        };
        lab.spawn(cancel);
        cancel(&lab);
        lab.finish_after(|lab| {
            if winners.count() != 1 || lab.active_count() != 0 {
                fail("G8", format!("{} cancels succeeded", 2 - winners.count()));
            }
        });
    });
}

#[test]
fn a_cancels_interrupt_never_reaches_the_next_task() {
    model("")
        .must_reach(&["a interrupted", "a cancel: false", "next ran on a worker"])
        .check(|| {
            let lab = Lab::new(sized(1, 1));
            lab.begin();
            lab.submit("a", Does::Return).unwrap();
            lab.execute("next", Does::Return).unwrap();
            lab.cancel("a", true);
            lab.finish();
        });
}

#[test]
fn a_waiter_racing_completion_gets_the_result() {
    for (way, wait) in WAYS_TO_WAIT {
        model(way).must_reach(&["a ran on a worker"]).check(move || {
            let lab = Lab::new(sized(1, 1));
            lab.begin();
            let result = wait(lab.submit("a", Does::Return).unwrap());
            expect_agreement(&lab, &result, false);
            assert!(wait(lab.submit("doomed", Does::Panic).unwrap()).unwrap_err().is_panic());
            lab.finish_after(|lab| assert_eq!(lab.largest_pool_size(), 1));
        });
    }
}

/// D5.
#[test]
fn a_waiter_racing_a_drop_unrun_is_cancelled() {
    for (way, wait) in WAYS_TO_WAIT {
        model(way).must_reach(&["drained", "a ran on a worker"]).check(move || {
            let lab = Lab::new(sized(0, 1));
            lab.begin();
            let handle = lab.submit("a", Does::Return).unwrap();
            lab.spawn(move |lab| {
                let result = wait(handle);
                expect_agreement(lab, &result, lab.fate("a") == Some(Fate::HandedBack));
            });
            lab.shutdown_now();
            lab.finish();
        });
    }
}

#[test]
fn a_timed_or_interrupted_wait_loses_neither_result_nor_interrupt() {
    model("")
        .expiries(1)
        .must_reach(&["Ok(true)", "Ok(false)", "Err(Interrupted)"])
        .check(|| {
            let lab = Lab::new(sized(1, 1));
            let (waiter, sent) = (Parker::current(), lab.gate(1));
            lab.begin();
            let handle = lab.submit("a", Does::Return).unwrap();
            lab.spawn(move |_| {
                waiter.interrupt();
                sent.open();
            });
            let answer = handle.wait_timeout(Duration::from_secs(1));
            reached(&format!("{answer:?}"));
            sent.wait();
            assert_eq!(
                interrupt::interrupted(),
                answer.is_ok(),
                "an interrupt is reported or stays pending"
            );
            handle.join().unwrap();
            lab.finish();
        });
}

#[test]
fn every_joiner_of_a_shared_handle_wakes() {
    model("").check(|| {
        let lab = Lab::new(sized(1, 1));
        lab.begin();
        let shared = lab.submit("a", Does::Return).unwrap().share();
        let other = shared.clone();
        lab.spawn(move |lab| expect_agreement(lab, &other.join(), false));
        expect_agreement(&lab, &shared.join(), false);
        lab.finish();
    });
}

#[test]
fn invoke_any_wakes_for_the_first_value() {
    model("")
        .must_reach(&["doomed ran on a worker", "a ran on a worker"])
        .check(|| {
            let lab = Lab::new(sized(1, 1));
            lab.begin();
            lab.invoke_any([lab.task("doomed", Does::Panic), lab.task("a", Does::Return)])
                .unwrap();
            assert!(lab.has_ended("a"));
            lab.finish();
        });
}

#[test]
fn a_handle_that_cannot_be_cancelled_is_done() {
    model("").must_reach(&["a cancel: false"]).check(|| {
        let lab = Lab::new(sized(1, 1));
        lab.begin();
        let handle = lab.submit("a", Does::Return).unwrap();
        lab.cancel("a", false);
        if !handle.is_done() {
            fail("G8", "a handle is pending after a cancel has returned");
        }
        lab.finish();
    });
}
