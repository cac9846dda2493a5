//! Locking, capacity, hand-off and waiting, for every kind of queue.
//!
//! Producers lock the back and workers the front, on separate cache lines. A worker that finds the front empty locks the
//! back as well and moves a run of tasks across. They stay in the queue, where any worker can take the next, so no task
//! waits behind a blocked one and the order is exact. The front is always locked first.

mod removal;

use std::collections::VecDeque;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::Weak;
use std::time::Duration;

use crossbeam_utils::CachePadded;

use super::backlog::Backlog;
use super::fifo::{SEGMENT_SLOTS, Segment, Spare};
use super::idle_workers::IdleWorkers;
use super::ranked::Place;
use super::spent_boxes::SpentBoxes;
use super::{Kind, Queue};
use crate::sync::{self, HintFlag, Instant, Mutex, Observable, Opaque, Word};
use crate::task::{Keeper, Receipt, SpentBox, Task, TaskId, Ticket};
use crate::wait::{Parker, Wake};
pub(crate) use removal::{OutOfTurn, Vacancy};

/// A pool's queue.
pub struct WorkQueue {
    front: CachePadded<Mutex<Front>>,
    back: CachePadded<Mutex<Back>>,
    /// Numbers the tasks of a ranked ordering.
    arrivals: CachePadded<Word>,
    /// Non-zero once a queued task has been cancelled. Until then a refusal is final without another look.
    has_had_cancel: Word,
    /// Named in the receipts of tasks that have a handle.
    keeper: Option<Opaque<Weak<dyn Keeper>>>,
    kind: Kind,
}

#[derive(Default, Hash)]
struct Front {
    oldest: Segment,
    /// How many tasks workers have ever taken.
    taken: u64,
    spent: SpentBoxes,
    /// The last run of tasks was more than one and less than a backlog. Only a hint reads it.
    is_streaming: HintFlag,
}

#[derive(Hash)]
struct Back {
    backlog: Backlog,
    /// No less than the number of tasks at the front, and exact when both locks were last held.
    at_front: usize,
    /// When both locks were last held, several tasks had left the front since the time before. Only a hint reads it.
    is_draining: HintFlag,
    capacity: usize,
    idle: IdleWorkers,
    /// Tasks that have each claimed an idle worker. There are never more of them than idle workers. They are older than
    /// every queued task, and as good as taken: only workers can see them.
    handed_off: VecDeque<Task>,
    /// Has the tickets of the cancelled tasks that are queued, among those of some that have left.
    cancelled: VecDeque<Ticket>,
    spent: SpentBoxes,
}

/// A worker, as the queue knows it.
#[derive(Clone, Debug, Hash)]
pub struct Taker {
    /// Differs from that of every other worker.
    pub number: u64,
    /// The parker of the worker's thread.
    pub parker: Parker,
    /// Its time has run out, and it stays only for tasks that are not yet due. Its patience then lasts as long as they do.
    pub is_kept: bool,
}

/// What came of [`WorkQueue::take`].
#[derive(Debug, Hash)]
pub enum Take {
    /// The next task is in the slot.
    Task(TaskId),
    /// The worker's patience ran out.
    TimedOut,
    /// The worker was interrupted.
    Interrupted,
}

/// What came of one look at both ends.
#[derive(Debug, Hash)]
enum Look {
    Done(Take),
    Sleep(Sleep),
}

#[derive(Debug, Hash)]
struct Sleep {
    alarm: Instant,
    is_on_watch: bool,
}

impl WorkQueue {
    /// An empty queue.
    pub fn new(Queue { kind, capacity }: Queue) -> Self {
        let back = Back {
            backlog: Backlog::new(&kind),
            at_front: 0,
            is_draining: HintFlag(false),
            capacity,
            idle: IdleWorkers::default(),
            handed_off: VecDeque::new(),
            cancelled: VecDeque::new(),
            spent: SpentBoxes::default(),
        };
        Self {
            front: Mutex::new("queue front", Front::default()).into(),
            back: Mutex::new("queue back", back).into(),
            arrivals: Word::new("arrivals", 0).into(),
            has_had_cancel: Word::new("has_had_cancel", 0),
            keeper: None,
            kind,
        }
    }

    pub(crate) fn kept_by(self, keeper: Weak<dyn Keeper>) -> Self {
        let keeper = Some(Opaque::new(keeper));
        Self { keeper, ..self }
    }

    #[inline]
    pub(crate) fn kind(&self) -> &Kind {
        &self.kind
    }

    /// Moves `task` in if there is room beyond `reserved` places, counting the capacity as at least `min_capacity`.
    #[inline]
    pub fn offer(&self, task: &mut Option<Task>, min_capacity: usize, reserved: usize) -> Option<Ticket> {
        let (ticket, is_cancelled) = sync::traced("offer", || {
            let place = self.place_of(task);
            let mut keeper = task.as_ref()?.status().and_then(|_| self.keeper.clone());
            self.insert(
                #[inline(always)]
                |back| {
                    if back.len() + reserved >= back.capacity.max(min_capacity) {
                        return None;
                    }
                    let ticket = back.backlog.next_ticket(place.as_ref())?;
                    // Under the lock, so that nobody sees the task in the queue while its handle does not know of that.
                    let is_cancelled = match keeper.take() {
                        Some(keeper) => task.as_ref()?.status()?.keep_receipt(Receipt { keeper, ticket }),
                        None => false,
                    };
                    back.backlog.push(task, place.as_ref());
                    Some((ticket, is_cancelled))
                },
            )
        })?;
        if is_cancelled {
            self.report_cancel(ticket);
        }
        Some(ticket)
    }

    #[cold]
    fn report_cancel(&self, ticket: Ticket) {
        if let Some(keeper) = self.keeper.clone() {
            Receipt { keeper, ticket }.report_cancel();
        }
    }

    /// Moves `task` to an idle worker if one is unclaimed, and says whether it did.
    pub fn hand_off(&self, task: &mut Option<Task>) -> bool {
        sync::traced("hand_off", || {
            let claim = |back: &mut Back| {
                let overtakes = back.len() > 0;
                let may_claim = !overtakes && back.handed_off.len() < back.idle.count();
                may_claim.then(|| back.handed_off.extend(task.take()))
            };
            self.insert(claim).is_some()
        })
    }

    /// Tries `put` under the back lock alone. A refusal may rest on a stale `at_front`, so it is checked under both.
    #[inline]
    fn insert<R: Observable>(&self, mut put: impl FnMut(&mut Back) -> Option<R>) -> Option<R> {
        let (result, sleeper, wants_spare) = match self.back.lock_often(
            #[inline(always)]
            |back| back.put(&mut put),
        ) {
            Ok(inserted) => inserted,
            Err((false, _)) => return None,
            Err((true, HintFlag(is_draining))) => {
                if is_draining {
                    sync::hint::let_work_gather(&self.front);
                }
                self.lock_both(|_, back| back.put(&mut put)).ok()?
            }
        };
        sleeper.inspect(Parker::notify);
        if wants_spare {
            self.supply_spare();
        }
        Some(result)
    }

    /// Allocates with no lock held: now and then the allocator takes a millisecond, which would stall the whole pool.
    #[cold]
    fn supply_spare(&self) {
        let spare = Spare::new();
        self.back.lock(|back| back.backlog.add_spare(spare));
    }

    #[inline]
    fn place_of(&self, task: &mut Option<Task>) -> Option<Place> {
        match self.kind {
            Kind::Fifo | Kind::Synchronous => None,
            _ => self.ranked_place_of(task),
        }
    }

    fn ranked_place_of(&self, slot: &mut Option<Task>) -> Option<Place> {
        let task = slot.as_ref()?;
        let (rank, key) = match &self.kind {
            Kind::Delay => (task.timing().map_or_else(sync::now, |timing| timing.due).0, None),
            Kind::Custom(key_of) => (0, Some(key_of(task))),
            _ => (u64::from(i32::MAX.abs_diff(task.priority())), None),
        };
        if let Some(key) = &key {
            *slot = slot.take().map(|task| task.keeping(key.clone()));
        }
        let sequence = self.arrivals.increment();
        let ticket = Ticket { rank, sequence };
        let key = key.map(Opaque::new);
        Some(Place { key, ticket })
    }

    /// Moves the next task to `slot`, waiting for one at most `patience`. `on_idle` runs with no lock held, each time
    /// the worker has joined the idle ones and is about to sleep. `spent` is the box of its last task.
    #[inline]
    pub fn take(
        &self,
        taker: &Taker,
        slot: &mut Option<Task>,
        mut spent: Option<SpentBox>,
        patience: impl Fn() -> Duration,
        on_idle: impl Fn(),
    ) -> Take {
        sync::traced("take", || {
            let (look, sleeper) = self.front.lock_often(|front| {
                front.spent.keep(&mut spent);
                match front.oldest.pop_into(slot) {
                    Some(task) => (front.count_taken(task), None),
                    None => self.look_behind(front, taker, slot),
                }
            });
            drop(spent);
            sleeper.inspect(Parker::notify);
            match look {
                Look::Done(take) => take,
                Look::Sleep(sleep) => self.sleep(taker, slot, sleep, Instant::after(patience()), &on_idle),
            }
        })
    }

    #[cold]
    fn look_behind(&self, front: &mut Front, taker: &Taker, slot: &mut Option<Task>) -> (Look, Option<Parker>) {
        if front.is_streaming.0 {
            sync::hint::let_work_gather(&self.back);
        }
        self.back.lock(|back| back.look(front, taker, slot, None))
    }

    #[cold]
    fn sleep(
        &self,
        taker: &Taker,
        slot: &mut Option<Task>,
        sleep: Sleep,
        deadline: Instant,
        on_idle: &dyn Fn(),
    ) -> Take {
        sync::repeat(
            "wait_for_task",
            (sleep, slot),
            |(Sleep { alarm, is_on_watch }, slot)| {
                on_idle();
                let deadline = if is_on_watch { Instant::NEVER } else { deadline };
                let wake = match sync::hint::await_traffic(&self.back, || taker.parker.wait(alarm.min(deadline))) {
                    Wake::TimedOut if alarm < deadline => Wake::Notified,
                    wake => wake,
                };
                let (look, sleeper) = self.lock_both(|front, back| back.look(front, taker, slot, Some(wake)));
                sleeper.inspect(Parker::notify);
                match look {
                    Look::Done(take) => Break(take),
                    Look::Sleep(sleep) => Continue((sleep, slot)),
                }
            },
        )
    }

    /// How many tasks are queued.
    pub fn len(&self) -> usize {
        sync::traced("len", || {
            self.lock_both(|front, back| front.oldest.len() + back.backlog.len())
        })
    }

    /// Whether no task is queued.
    pub fn is_empty(&self) -> bool {
        sync::traced("is_empty", || self.len() == 0)
    }

    /// Whether a ranked queue has tasks, and no idle worker to take them.
    pub(crate) fn is_unwatched(&self) -> bool {
        sync::traced("is_unwatched", || {
            self.back.lock(|back| back.len() > 0 && back.idle.count() == 0)
        })
    }

    /// How many tasks came in and were not removed: queued, handed off or taken.
    pub(crate) fn accepted(&self) -> u64 {
        self.lock_both(|front, back| {
            front.taken + (front.oldest.len() + back.backlog.len() + back.handed_off.len()) as u64
        })
    }

    pub(crate) fn capacity(&self) -> usize {
        self.back.lock(|back| back.capacity)
    }

    /// Tasks beyond a lowered capacity stay queued.
    pub fn set_capacity(&self, capacity: usize) {
        self.back.lock(|back| back.capacity = capacity);
    }

    #[track_caller]
    fn lock_both<R: Observable>(&self, section: impl FnOnce(&mut Front, &mut Back) -> R) -> R {
        self.front.lock(|front| {
            self.back.lock(|back| {
                back.is_draining.0 = back.at_front > front.oldest.len() + 1;
                back.at_front = front.oldest.len();
                let result = section(front, back);
                back.at_front = front.oldest.len();
                result
            })
        })
    }
}

impl Front {
    #[inline]
    fn count_taken(&mut self, task: TaskId) -> Look {
        self.taken += 1;
        Look::Done(Take::Task(task))
    }
}

impl Back {
    /// No less than the number of tasks queued, and exact while both locks are held.
    #[inline]
    fn len(&self) -> usize {
        self.at_front + self.backlog.len()
    }

    /// What `put` gave, whom to wake, and whether to supply a spare. Or else whether to look again under both locks.
    #[inline(always)]
    fn put<R>(
        &mut self,
        put: &mut impl FnMut(&mut Self) -> Option<R>,
    ) -> Result<(R, Option<Parker>, bool), (bool, HintFlag)> {
        let Some(result) = put(self) else {
            return Err((self.at_front > 0, HintFlag(self.is_draining.0)));
        };
        self.spent.free_one();
        Ok((result, self.wake_next(), self.backlog.wants_spare()))
    }

    /// A worker's look at the whole queue, on arrival or after a `wake`. Also picks the next worker to wake.
    fn look(
        &mut self,
        front: &mut Front,
        taker: &Taker,
        slot: &mut Option<Task>,
        wake: Option<Wake>,
    ) -> (Look, Option<Parker>) {
        if wake.is_some() {
            self.idle.leave(taker.number);
        }
        self.spent.take_from(&mut front.spent);
        // Hand-off against interrupt: the submitter has gone, and this worker may be the only one left for its task.
        let is_claimed = self.handed_off.len() > self.idle.count();
        let look = if wake == Some(Wake::Interrupted) && !is_claimed {
            Look::Done(Take::Interrupted)
        } else if let Some(task) = self.pop(front) {
            // Offer against expiry: a worker whose time ran out still takes a task that has arrived since.
            front.count_taken(slot.insert(task).id())
        } else if wake == Some(Wake::TimedOut) {
            Look::Done(Take::TimedOut)
        } else {
            self.spent.trim();
            front.spent.trim();
            self.cancelled = VecDeque::new();
            let next_due = self.backlog.next_due();
            let alarm = self.idle.enter(taker.number, &taker.parker, next_due);
            let is_on_watch = taker.is_kept && next_due.is_some() && self.idle.put_on_watch(taker.number);
            Look::Sleep(Sleep { alarm, is_on_watch })
        };
        self.at_front = front.oldest.len();
        front.is_streaming.0 = (1..SEGMENT_SLOTS - 1).contains(&self.at_front);
        // The chain: producers skipped their wake-ups while this worker's was in flight (G7).
        (look, self.wake_next())
    }

    fn pop(&mut self, front: &mut Front) -> Option<Task> {
        let oldest = self.handed_off.pop_front().or_else(|| front.oldest.pop());
        oldest.or_else(|| self.backlog.pop(&mut front.oldest))
    }

    #[inline]
    fn wake_next(&mut self) -> Option<Parker> {
        let ready = self.at_front + self.handed_off.len();
        self.idle.wake_for(ready + self.backlog.len(), || match ready {
            0 => self.backlog.next_due(),
            _ => Some(Instant::START),
        })
    }
}
