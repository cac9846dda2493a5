//! A pool does not deadlock on itself (G9, D18).
//!
//! A worker *stalls* while it waits, with no time limit, for a task or for room in this pool. Once all workers have
//! stalled, and each waits for something that only a worker could bring about, one of them is relieved. That is judged
//! after every event that could be the last: a worker stalls or leaves, a task is queued, or the first blocked submitter
//! goes to sleep.

use std::sync::Arc;

use super::{Pool, RunState};
use crate::queue::OutOfTurn;
use crate::sync::{self, Instant, Mutex, Opaque, Word};
use crate::task::employer::{self, Awaited, Employer, Whereabouts};
use crate::task::{Submission, Task, Ticket};
use crate::wait::{Parker, Wake, scope};

pub(super) struct Stalls {
    /// The length of `table`.
    count: Word,
    /// Oldest first.
    table: Mutex<Vec<Stall>>,
}

impl Stalls {
    pub(super) fn new() -> Self {
        Self {
            count: Word::new("stalled", 0),
            table: Mutex::new("stalls", Vec::new()),
        }
    }
}

#[derive(Hash)]
struct Stall {
    worker: Parker,
    want: Want,
    /// When the worker will look again by itself, since its task will be due.
    alarm: Instant,
    relief: Option<Relief>,
}

#[derive(Hash)]
enum Want {
    Task(Opaque<Arc<dyn Awaited>>),
    Room,
}

/// What a stalled worker is to do in place of waiting.
#[derive(Debug, Hash)]
enum Relief {
    /// Its task, which has been taken from the queue for it.
    Run(Task),
    GiveUp,
    LookAgain,
}

/// Why a stalled worker cannot go on.
#[derive(Clone, Copy, PartialEq)]
enum Obstacle {
    TaskIsQueued(Ticket),
    TaskIsStalled,
    NoRoom,
    Unknown,
}

impl Employer for Pool {
    fn stall(&self, me: &Parker, awaited: Arc<dyn Awaited>) -> Wake {
        self.stall_for(me, Want::Task(Opaque::new(awaited)))
    }
}

impl Pool {
    /// The sleep of a blocked submitter. A worker that is to give up times out.
    pub(super) fn wait_for_room(&self, me: &Parker, deadline: Instant) -> Wake {
        if deadline == Instant::NEVER && employer::works_for(self) {
            return self.stall_for(me, Want::Room);
        }
        // Workers behind this submitter were left alone while there might have been room for them too.
        self.review_stalls();
        me.wait(deadline)
    }

    fn stall_for(&self, me: &Parker, want: Want) -> Wake {
        sync::traced("stall", || {
            let (to_wake, alarm) = self.stalls.table.lock(|table| {
                table.push(Stall {
                    worker: me.clone(),
                    want,
                    alarm: Instant::NEVER,
                    relief: None,
                });
                self.stalls.count.store(table.len() as u64);
                let mut to_wake = self.judge(table);
                to_wake.retain(|worker| worker != me);
                let mine = table.last().filter(|mine| mine.relief.is_none());
                (to_wake, mine.map(|mine| mine.alarm))
            });
            to_wake.iter().for_each(Parker::notify);
            let wake = alarm.map(|alarm| me.wait(alarm));
            let relief = self.stalls.table.lock(|table| {
                let mine = table.extract_if(.., |stall| stall.worker == *me).next();
                self.stalls.count.store(table.len() as u64);
                mine?.relief
            });
            let gives_up = matches!(relief, Some(Relief::GiveUp));
            // Even if an interrupt came too: the task has left the queue, and nobody else will run it (G2).
            if let Some(Relief::Run(task)) = relief {
                self.run_in_place(me, task);
            }
            match wake {
                Some(Wake::Interrupted) => Wake::Interrupted,
                _ if gives_up => Wake::TimedOut,
                _ => Wake::Notified,
            }
        })
    }

    fn run_in_place(&self, me: &Parker, task: Task) {
        self.room.notify_one();
        // The wait may have used up the interrupt of `shutdown_now`, which this task must see too (G6).
        if self.ctl.is_at_least(RunState::Stop) {
            me.interrupt();
        }
        // A hook's panic cannot cost the thread, which the task outside still needs.
        let run = || _ = sync::traced("run_task", || self.run_between_hooks(&mut Some(task)));
        Submission::Plain.during(|| scope::isolate(run));
        me.count_completed();
    }

    /// Follows each event, other than a stall, that could leave every worker stuck.
    #[inline]
    pub(super) fn review_stalls(&self) {
        let stalled = self.stalls.count.load();
        if stalled > 0 {
            self.review(stalled);
        }
    }

    #[cold]
    fn review(&self, stalled: u64) {
        sync::traced("review_stalls", || {
            if self.ctl.read(|ctl| ctl.workers() as u64 <= stalled) {
                let to_wake = self.stalls.table.lock(|table| self.judge(table));
                to_wake.iter().for_each(Parker::notify);
            }
        });
    }

    /// Relieves one worker if all are stuck. Gives those to wake.
    ///
    /// None can leave the table meanwhile, so none finishes a task or makes room while the others are being looked at.
    fn judge(&self, table: &mut [Stall]) -> Vec<Parker> {
        if self.ctl.read(|ctl| ctl.workers() > table.len()) {
            return Vec::new();
        }
        let obstacles = table.iter().map(|stall| self.obstacle(stall, table));
        let Some(obstacles) = obstacles.collect::<Option<Vec<_>>>() else {
            return Vec::new();
        };
        if let Some(index) = obstacles.iter().position(|obstacle| *obstacle == Obstacle::Unknown) {
            return table[index].relieve(Relief::LookAgain);
        }

        // Newest first: that one is mostly the judge itself, and awake.
        let mut to_wake = Vec::new();
        for (stall, obstacle) in table.iter_mut().zip(&obstacles).rev() {
            let Obstacle::TaskIsQueued(ticket) = *obstacle else {
                continue;
            };
            match self.queue.take_out_of_turn(ticket) {
                OutOfTurn::Taken(task) => to_wake.extend(stall.relieve(Relief::Run(task))),
                OutOfTurn::NotDue(due) if due < stall.alarm => {
                    stall.alarm = due;
                    to_wake.push(stall.worker.clone());
                }
                OutOfTurn::NotDue(_) | OutOfTurn::Gone => {}
            }
            if stall.relief.is_some() {
                return to_wake;
            }
        }
        if let Some(index) = obstacles.iter().rposition(|obstacle| *obstacle == Obstacle::NoRoom) {
            to_wake.extend(table[index].relieve(Relief::GiveUp));
        }
        to_wake
    }

    /// `None` if the worker can still come back by itself.
    fn obstacle(&self, stall: &Stall, table: &[Stall]) -> Option<Obstacle> {
        if stall.relief.is_some() {
            return None;
        }
        let Want::Task(awaited) = &stall.want else {
            // Room that was made a moment ago may not have been taken up yet.
            return self.room.is_first_asleep().then_some(Obstacle::NoRoom);
        };
        match awaited.whereabouts() {
            Whereabouts::Queued(receipt) => receipt.ticket_of(self).map(Obstacle::TaskIsQueued),
            Whereabouts::RunningOn(runner) => {
                let is_stalled = table.iter().any(|stall| stall.worker == runner);
                is_stalled.then_some(Obstacle::TaskIsStalled)
            }
            Whereabouts::Outdated => Some(Obstacle::Unknown),
            Whereabouts::Elsewhere => None,
        }
    }
}

impl Stall {
    fn relieve(&mut self, relief: Relief) -> Vec<Parker> {
        self.relief = Some(relief);
        vec![self.worker.clone()]
    }
}
