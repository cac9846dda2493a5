//! The queues: alone, and under a pool whose tasks wait for each other.

use std::sync::Arc;
use std::time::Duration;

use surepool::internals::{Mutex, Parker, Take, Taker, Ticket, WorkQueue};
use surepool::{Queue, Task};
use surepool_models::lab::{Does, Lab};
use surepool_models::search::{
    Latch, begin_exploring, end_exploring, fail, live_threads, model, quiesce, reached, spawn,
};

use crate::{sized, spawn_execute};

/// A queue with no pool. Tasks are numbers, carried as tags.
#[derive(Clone)]
struct Alone {
    queue: Arc<WorkQueue>,
    taken: Arc<Mutex<Vec<u32>>>,
}

fn number_of(task: &Task) -> u32 {
    *task.tag().expect("a numbered task")
}

impl Alone {
    fn new(queue: Queue) -> Self {
        Self {
            queue: Arc::new(WorkQueue::new(queue)),
            taken: Arc::new(Mutex::new("taken", Vec::new())),
        }
    }

    fn offer(&self, number: u32) -> Option<Ticket> {
        self.queue.offer(
            &mut Some(Task::new(|| {}).with_tag(number).with_priority(number as i32)),
            0,
            0,
        )
    }

    fn hand_off(&self, number: u32) -> bool {
        self.queue.hand_off(&mut Some(Task::new(|| {}).with_tag(number)))
    }

    /// Starts a thread that takes `count` times, and returns the means to interrupt it.
    fn spawn_taker(&self, number: u64, count: usize, patience: Duration) -> Parker {
        let (this, parker) = (self.clone(), Parker::for_worker(number, false));
        let taker = Taker {
            is_kept: false,
            number,
            parker: parker.clone(),
        };
        spawn(move || {
            for _ in 0..count {
                let mut slot = None;
                match this.queue.take(&taker, &mut slot, None, || patience, || {}) {
                    Take::Task(_) => this.taken.lock(|taken| taken.extend(slot.as_ref().map(number_of))),
                    gave_up => reached(&format!("{gave_up:?}")),
                }
            }
        });
        parker
    }

    /// Returns what was taken and what is left, once nothing can move. Then releases the takers.
    fn finish(&self, takers: &[Parker]) -> (Vec<u32>, Vec<u32>) {
        quiesce();
        end_exploring();
        let left: Vec<_> = self.queue.remove_where(|_| true).iter().map(number_of).collect();
        if !left.is_empty() && live_threads().len() > 1 {
            fail("G7", format!("{left:?} stays queued while a taker is parked"));
        }
        let taken = self.taken.lock(|taken| taken.clone());
        while live_threads().len() > 1 {
            takers.iter().for_each(Parker::interrupt);
            quiesce();
        }
        (taken, left)
    }
}

fn sorted(mut numbers: Vec<u32>) -> Vec<u32> {
    numbers.sort_unstable();
    numbers
}

#[test]
fn two_offers_share_the_last_place() {
    model("")
        .prepared("a task at each end of the queue")
        .must_reach(&["mine", "theirs"])
        .check(|| {
            let alone = Alone::new(Queue::bounded(3));
            alone.offer(1).and(alone.offer(2)).unwrap();
            alone.spawn_taker(1, 1, Duration::MAX);
            quiesce();
            alone.offer(3).unwrap();
            begin_exploring();
            let other = alone.clone();
            spawn(move || {
                other.offer(4);
            });
            reached(if alone.offer(5).is_some() { "mine" } else { "theirs" });
            let (_, left) = alone.finish(&[]);
            if left.len() != 3 {
                fail(
                    "capacity",
                    format!("a queue with a capacity of 3 ended up holding {left:?}"),
                );
            }
        });
}

/// The producers' count of the front is stale after a take, and must not cause a refusal.
#[test]
fn an_offer_after_a_take_always_finds_its_room() {
    model("").must_reach(&["refused", "accepted"]).check(|| {
        let alone = Alone::new(Queue::bounded(3));
        (1..=3).for_each(|number| assert!(alone.offer(number).is_some()));
        begin_exploring();
        let takers = [alone.spawn_taker(1, 2, Duration::MAX)];
        let mut accepted = 0;
        for number in 4..=6 {
            let known_room = alone.taken.lock(|taken| taken.len()) > accepted;
            let is_accepted = alone.offer(number).is_some();
            reached(if is_accepted { "accepted" } else { "refused" });
            accepted += usize::from(is_accepted);
            if known_room && !is_accepted || accepted > 2 {
                fail("capacity", format!("offer {number} got the wrong answer"));
            }
        }
        let (taken, left) = alone.finish(&takers);
        assert_eq!((taken, left.len()), (vec![1, 2], 1 + accepted));
    });
}

#[test]
fn takes_follow_the_order_of_offers() {
    model("").check(|| {
        let alone = Alone::new(Queue::unbounded());
        begin_exploring();
        let takers = [alone.spawn_taker(1, 4, Duration::MAX)];
        (1..=4).for_each(|number| assert!(alone.offer(number).is_some()));
        let (taken, _) = alone.finish(&takers);
        if taken != [1, 2, 3, 4] {
            fail("G7", format!("tasks were taken in the order {taken:?}"));
        }
    });
}

#[test]
fn a_more_urgent_task_overtakes_those_not_yet_taken() {
    model("")
        .must_reach(&["[3, 2, 1]", "[2, 3, 1]", "[2, 1, 3]"])
        .check(|| {
            let alone = Alone::new(Queue::priority());
            alone.offer(1).and(alone.offer(2)).unwrap();
            begin_exploring();
            let takers = [alone.spawn_taker(1, 3, Duration::MAX)];
            alone.offer(3).unwrap();
            let (taken, _) = alone.finish(&takers);
            reached(&format!("{taken:?}"));
            if taken.iter().filter(|number| **number != 3).ne(&[2, 1]) {
                fail("G7", format!("tasks were taken in the order {taken:?}"));
            }
        });
}

#[test]
fn a_task_is_removed_or_taken_and_never_both() {
    for (variant, queue) in [("fifo", Queue::unbounded()), ("priority", Queue::priority())] {
        model(variant).must_reach(&["removed", "too late"]).check(move || {
            let alone = Alone::new(queue.clone());
            begin_exploring();
            let takers = [1, 2].map(|number| alone.spawn_taker(number, 1, Duration::MAX));
            let ticket = alone.offer(2).and(alone.offer(1)).unwrap();
            let removed = alone.queue.remove(ticket);
            reached(if removed.is_some() { "removed" } else { "too late" });
            let (mut all, _) = alone.finish(&takers);
            all.extend(removed.as_ref().map(number_of));
            if sorted(all.clone()) != [1, 2] {
                fail("G1", format!("tasks 1 and 2 were offered, and {all:?} came out"));
            }
        });
    }
}

/// The taker that was chosen to wake gives up instead, and has to pass its wake-up on.
#[test]
fn an_interrupt_or_expiry_does_not_swallow_a_wake_up() {
    model("")
        .expiries(1)
        .must_reach(&["Interrupted", "TimedOut"])
        .check(|| {
            let alone = Alone::new(Queue::unbounded());
            begin_exploring();
            let takers = [
                alone.spawn_taker(1, 1, Duration::MAX),
                alone.spawn_taker(2, 1, Duration::from_secs(1)),
            ];
            alone.offer(1).unwrap();
            takers[1].interrupt();
            assert_eq!(alone.finish(&takers).0, [1]);
        });
}

#[test]
fn a_hand_off_binds_its_taker_despite_interrupt_and_expiry() {
    model("")
        .expiries(1)
        .must_reach(&["0 handed", "1 handed", "2 handed", "Interrupted", "TimedOut"])
        .check(|| {
            let alone = Alone::new(Queue::synchronous());
            begin_exploring();
            let takers = [1, 2].map(|number| alone.spawn_taker(number, 1, Duration::from_secs(1)));
            takers[0].interrupt();
            let handed: Vec<_> = (1..=3).filter(|number| alone.hand_off(*number)).collect();
            reached(&format!("{} handed", handed.len()));
            assert_eq!(alone.queue.len(), 0);
            let taken = sorted(alone.finish(&takers).0);
            if taken != handed {
                fail("G2", format!("{handed:?} were handed off, and {taken:?} taken"));
            }
        });
}

/// No task ends until all run at once, so no worker can hide a lost wake-up by draining the queue.
pub fn tasks_that_wait_for_each_other(queue: Queue, workers: usize, two_submitters: bool) {
    let lab = Lab::new(sized(workers, workers).queue(queue));
    lab.prestart_all_core_threads();
    let meeting: Latch = lab.gate(workers as u64);
    lab.begin();
    for name in ["a", "b", "c"].into_iter().take(workers) {
        match two_submitters && name == "a" {
            true => spawn_execute(&lab, name, Does::MeetAt(meeting)),
            false => lab.execute(name, Does::MeetAt(meeting)).unwrap(),
        }
    }
    lab.finish_after(|lab| {
        if lab.completed_task_count() != workers as u64 {
            fail("G7", "tasks that wait for each other never all ran");
        }
    });
}

#[test]
fn no_wake_up_is_lost() {
    let queues = [
        ("fifo", Queue::unbounded()),
        ("hand-off", Queue::synchronous()),
        ("priority", Queue::priority()),
    ];
    for (kind, queue) in queues {
        model(&format!("{kind}, 2 submitters, 2 workers"))
            .prepared("idle workers")
            .check(move || tasks_that_wait_for_each_other(queue.clone(), 2, true));
    }
    model("fifo, 3 workers")
        .prepared("idle workers")
        .check(|| tasks_that_wait_for_each_other(Queue::unbounded(), 3, false));
}

/// Past half a segment of 256, a producer unlocks the queue to allocate the next. At its end, that one is opened.
#[test]
fn offers_keep_their_order_as_the_queue_grows_by_a_segment() {
    for queued in [128, 255] {
        model(&format!("{queued} tasks queued"))
            .prepared("the queued tasks")
            .check(move || {
                let alone = Alone::new(Queue::unbounded());
                (0..queued).for_each(|number| _ = alone.offer(number));
                begin_exploring();
                let other = alone.clone();
                spawn(move || _ = other.offer(1000));
                let taker = alone.spawn_taker(1, 1, Duration::MAX);
                alone.offer(queued).and(alone.offer(queued + 1)).unwrap();
                let (taken, left) = alone.finish(&[taker]);
                let (theirs, mine): (Vec<_>, Vec<_>) =
                    taken.into_iter().chain(left).partition(|number| *number == 1000);
                assert_eq!((theirs.len(), mine), (1, (0..queued + 2).collect()));
            });
    }
}

/// The taker that comes back can go idle, and be woken again, while the other two's wake-ups are in flight or still owed.
#[test]
fn no_wake_up_is_lost_when_a_taker_comes_back() {
    model("").prepared("three idle takers").check(|| {
        let alone = Alone::new(Queue::unbounded());
        let takers = [(1, 1), (2, 1), (3, 2)].map(|(number, count)| {
            let taker = alone.spawn_taker(number, count, Duration::MAX);
            quiesce();
            taker
        });
        begin_exploring();
        (1..=4).for_each(|number| _ = alone.offer(number));
        let (taken, left) = alone.finish(&takers);
        assert_eq!((sorted(taken), left), (vec![1, 2, 3, 4], vec![]));
    });
}

#[test]
fn a_hand_off_racing_shutdown_or_expiry_runs() {
    for now in [false, true] {
        model(if now { "shutdown_now" } else { "shutdown" })
            .prepared("an idle worker")
            .expiries(1)
            .must_reach(&["a ran on a worker", "a rejected: ShutDown"])
            .check(move || {
                let lab = Lab::new(sized(0, 1).queue(Queue::synchronous()));
                lab.execute("warm-up", Does::Return).unwrap();
                lab.begin();
                spawn_execute(&lab, "a", Does::Return);
                if now {
                    assert_eq!(lab.shutdown_now(), 0);
                } else {
                    lab.shutdown();
                }
                lab.finish();
            });
    }
}
