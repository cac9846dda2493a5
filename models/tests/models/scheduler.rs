//! `ScheduledThreadPoolExecutor`. Time moves when a scenario advances the clock, or when a wait expires.

use std::sync::Arc;
use std::time::Duration;

use surepool::{MissedTicks, ScheduledHandle, executors};
use surepool_models::lab::{Does, Lab};
use surepool_models::search::{advance_clock, begin_exploring, fail, model, reached};

const TICK: Duration = Duration::from_secs(1);

fn scheduler(threads: usize) -> Lab {
    Lab::scheduled(executors::scheduled_builder(threads))
}

/// D3.
#[test]
fn schedule_racing_shutdown_runs_cancels_or_rejects() {
    model("delayed tasks are kept")
        .must_reach(&["a ran on a worker", "a rejected: ShutDown"])
        .check(|| {
            let lab = scheduler(1);
            lab.begin();
            lab.spawn(|lab| drop(lab.schedule("a", TICK, Does::Return)));
            lab.shutdown();
            lab.settle();
            advance_clock(TICK);
            lab.finish_after(|lab| assert!(lab.is_terminated()));
        });
    model("delayed tasks are not kept")
        .must_reach(&["a dropped", "a rejected: ShutDown"])
        .check(|| {
            let lab =
                Lab::scheduled(executors::scheduled_builder(1).execute_existing_delayed_tasks_after_shutdown(false));
            lab.allow_drop("a");
            lab.begin();
            lab.spawn(|lab| drop(lab.schedule("a", TICK, Does::Return)));
            lab.shutdown();
            lab.finish_after(expect_terminated);
        });
    model("shutdown_now")
        .must_reach(&["drained", "a ran on a worker", "a rejected: ShutDown"])
        .check(|| {
            let lab = scheduler(1);
            lab.begin();
            lab.spawn(|lab| drop(lab.schedule("a", Duration::ZERO, Does::Return)));
            lab.shutdown_now();
            lab.finish();
        });
}

fn expect_terminated(lab: &Lab) {
    if !lab.is_terminated() {
        fail("G5", "a task that no policy keeps holds up termination");
    }
}

#[test]
fn an_earlier_deadline_wakes_a_worker_that_waits_for_a_later_one() {
    for threads in [1, 2] {
        model(&format!("{threads} of them"))
            .must_reach(&["early ran on a worker"])
            .check(move || {
                let lab = scheduler(threads);
                lab.begin();
                lab.schedule("late", 10 * TICK, Does::Return).unwrap();
                lab.schedule("early", TICK, Does::Return).unwrap();
                advance_clock(TICK);
                lab.finish_after(|lab| assert!(lab.has_ended("early") && lab.fate("late").is_none()));
            });
    }
}

/// The first task never ends, so its worker must have passed the alarm on.
#[test]
fn a_worker_that_takes_a_task_hands_over_the_next_deadline() {
    model("")
        .prepared("two idle workers")
        .expiries(1)
        .must_reach(&["second ran on a worker"])
        .check(|| {
            let lab = scheduler(2);
            lab.prestart_all_core_threads();
            lab.begin();
            lab.schedule("first", TICK, Does::WaitAt(lab.gate(1))).unwrap();
            lab.schedule("second", 2 * TICK, Does::Return).unwrap();
            advance_clock(2 * TICK);
            lab.finish();
        });
}

#[test]
fn with_core_0_the_last_worker_stays_for_a_task_not_yet_due() {
    model("").expiries(2).must_reach(&["a ran on a worker"]).check(|| {
        let lab = scheduler(0);
        lab.begin();
        lab.schedule("a", TICK, Does::Return).unwrap();
        lab.settle();
        advance_clock(TICK);
        lab.finish_after(|lab| assert!(lab.has_ended("a")));
    });
}

/// D14.
#[test]
fn a_cancel_racing_shutdown_lets_the_pool_end_at_once() {
    model("").must_reach(&["a dropped"]).check(|| {
        let lab = scheduler(1);
        lab.begin();
        lab.schedule("a", TICK, Does::Return).unwrap();
        lab.spawn(|lab| assert!(lab.cancel("a", false)));
        lab.shutdown();
        lab.finish_after(expect_terminated);
    });
}

fn periodic(lab: &Lab) -> ScheduledHandle<()> {
    lab.scheduler()
        .schedule_at_fixed_rate(Duration::ZERO, TICK, || reached("fired"))
        .unwrap()
}

#[test]
fn a_periodic_task_racing_cancel_leaves_the_queue() {
    model("").expiries(1).must_reach(&["fired"]).check(|| {
        let lab = scheduler(1);
        lab.begin();
        assert!(periodic(&lab).cancel(false));
        lab.finish_after(|lab| {
            if lab.queue_len() != 0 {
                fail("D14", "a cancelled periodic task is back in the queue");
            }
        });
    });
}

#[test]
fn a_periodic_task_racing_shutdown_ends_cancelled() {
    for now in [false, true] {
        model(if now { "shutdown_now" } else { "shutdown" })
            .must_reach(&["fired"])
            .check(move || {
                let lab = scheduler(1);
                lab.begin();
                let handle = periodic(&lab);
                if now {
                    lab.shutdown_now();
                } else {
                    lab.shutdown();
                }
                lab.finish_after(|lab| {
                    expect_terminated(lab);
                    if !handle.is_cancelled() {
                        fail("G8", "the handle of a periodic task is pending in a terminated pool");
                    }
                });
            });
    }
}

#[test]
fn turning_the_periodic_policy_off_ends_a_shut_down_pool() {
    model("").must_reach(&["fired"]).check(|| {
        let lab = Lab::scheduled(executors::scheduled_builder(1).continue_existing_periodic_tasks_after_shutdown(true));
        lab.begin();
        periodic(&lab);
        lab.shutdown();
        lab.scheduler()
            .set_continue_existing_periodic_tasks_after_shutdown(false);
        lab.finish_after(expect_terminated);
    });
}

/// The idle worker's time runs out while the other is busy for good.
fn shrinking_scheduler() -> Lab {
    let builder = executors::scheduled_builder(2).allow_core_thread_time_out(true);
    let lab = Lab::scheduled(builder.keep_alive_time(TICK));
    lab.prestart_all_core_threads();
    lab
}

fn expect_on_time(lab: &Lab) {
    if !lab.has_ended("a") {
        fail(
            "D19",
            "a task that is due waits for another, in a pool below its core size",
        );
    }
}

#[test]
fn a_timer_does_not_wait_for_a_long_task_after_an_expiry() {
    model("it is scheduled as the idle worker expires")
        .prepared("one busy worker and one idle")
        .expiries(1)
        .check(|| {
            let lab = shrinking_scheduler();
            lab.execute("long", Does::WaitAt(lab.gate(1))).unwrap();
            lab.begin();
            lab.schedule("a", 10 * TICK, Does::Return).unwrap();
            lab.settle();
            advance_clock(10 * TICK);
            lab.finish_after(expect_on_time);
        });
    model("the long task is due first")
        .prepared("one worker on watch, and two timers")
        .check(|| {
            let lab = shrinking_scheduler();
            lab.schedule("long", 5 * TICK, Does::WaitAt(lab.gate(1))).unwrap();
            lab.schedule("a", 10 * TICK, Does::Return).unwrap();
            for _ in 0..2 {
                lab.settle();
                advance_clock(TICK);
            }
            lab.begin();
            assert_eq!(lab.pool_size(), 1);
            advance_clock(8 * TICK);
            lab.finish_after(expect_on_time);
        });
}

#[test]
fn the_worker_on_watch_sleeps_until_its_last_timer_is_cancelled() {
    model("").prepared("an idle worker and a distant timer").check(|| {
        let lab = Lab::scheduled(executors::scheduled_builder(0).keep_alive_time(TICK));
        lab.schedule("a", 100 * TICK, Does::Return).unwrap();
        lab.begin();
        advance_clock(TICK);
        lab.cancel("a", false);
        lab.settle();
        advance_clock(TICK);
        lab.finish_after(|lab| {
            if lab.pool_size() > 0 {
                fail("G3", "a worker whose time has run out stays, with no task to stay for");
            }
        });
    });
}

/// The worker that ran the last firing has gone on to another task.
#[test]
fn a_cancel_between_firings_interrupts_nobody_and_drops_the_closure() {
    model("").prepared("a periodic task that has fired").check(|| {
        let lab = scheduler(1);
        let (gate, captured) = (lab.gate(1), Arc::new(()));
        let held = captured.clone();
        let fire = move || _ = &held;
        let handle = lab
            .scheduler()
            .schedule_with_fixed_delay(Duration::ZERO, TICK, fire)
            .unwrap();
        lab.begin();
        lab.execute("next", Does::WaitAt(gate)).unwrap();
        assert!(handle.cancel(true));
        if Arc::strong_count(&captured) > 1 || lab.queue_len() > 1 {
            fail(
                "G8",
                "a periodic task that was cancelled between firings keeps its closure",
            );
        }
        gate.open();
        lab.finish();
    });
}

/// The first firing starts two and a half periods late, or the clock jumps by that while it runs.
#[test]
fn a_late_firing_is_followed_as_its_choice_says() {
    let choices = [
        (Some(MissedTicks::Burst), &[3][..]),
        (Some(MissedTicks::Skip), &[1, 2]),
        (Some(MissedTicks::Delay), &[1, 2]),
        (None, &[1, 2]),
    ];
    for (choice, allowed) in choices {
        model(&choice.map_or("fixed delay".to_owned(), |choice| format!("{choice:?}")))
            .prepared("an idle worker")
            .check(move || {
                let lab = Lab::scheduled(executors::scheduled_builder(1).missed_ticks(choice.unwrap_or_default()));
                lab.prestart_core_thread();
                let firings_left = lab.gate(10);
                let fire = move || firings_left.count_down();
                let handle = match choice {
                    Some(_) => lab.scheduler().schedule_at_fixed_rate(Duration::ZERO, 2 * TICK, fire),
                    None => lab
                        .scheduler()
                        .schedule_with_fixed_delay(Duration::ZERO, 2 * TICK, fire),
                };
                begin_exploring();
                advance_clock(5 * TICK);
                lab.finish_after(|_| {
                    let firings = 10 - firings_left.count();
                    if !allowed.contains(&firings) || handle.unwrap().delay().is_zero() {
                        fail("missed ticks", format!("it fired {firings} times"));
                    }
                });
            });
    }
}

#[test]
fn turning_the_delayed_policy_off_racing_shutdown_ends_the_pool() {
    model("")
        .prepared("a distant timer")
        .must_reach(&["a dropped"])
        .check(|| {
            let lab = scheduler(1);
            lab.allow_drop("a");
            lab.schedule("a", TICK, Does::Return).unwrap();
            lab.begin();
            lab.spawn(|lab| lab.scheduler().set_execute_existing_delayed_tasks_after_shutdown(false));
            lab.shutdown();
            lab.finish_after(expect_terminated);
        });
}
