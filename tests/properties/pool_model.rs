//! What a pool comes to after each call, if its tasks end only when told to and no keep-alive runs out.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use surepool::{RejectReason, RejectionPolicy, RunState};

/// Sorts in the queue's order: a priority, and a number that counts submissions.
pub type Queued = (Reverse<i32>, usize);

#[derive(Debug)]
pub struct Model {
    pub core: usize,
    pub maximum: usize,
    pub capacity: usize,
    pub policy: RejectionPolicy,
    pub state: RunState,
    pub workers: usize,
    pub spawned: usize,
    pub queue: BTreeSet<Queued>,
    pub running: BTreeSet<usize>,
    pub started: BTreeSet<usize>,
    pub cancelled: BTreeSet<usize>,
    /// The order in which cancelled tasks give up their places.
    cancels: Vec<usize>,
    pub completed: u64,
    pub rejected: u64,
    pub panicked: u64,
}

impl Model {
    pub fn new(core: usize, maximum: usize, capacity: usize) -> Self {
        Self {
            core,
            maximum,
            capacity,
            policy: RejectionPolicy::Abort,
            state: RunState::Running,
            workers: 0,
            spawned: 0,
            queue: BTreeSet::new(),
            running: BTreeSet::new(),
            started: BTreeSet::new(),
            cancelled: BTreeSet::new(),
            cancels: Vec::new(),
            completed: 0,
            rejected: 0,
            panicked: 0,
        }
    }

    pub fn execute(&mut self, task: Queued) -> Result<(), RejectReason> {
        if self.state != RunState::Running {
            return self.reject(task, RejectReason::ShutDown);
        }
        if self.workers >= self.core && self.queue.len() < self.capacity {
            self.queue.insert(task);
            if self.workers == 0 {
                self.add_worker(self.maximum);
            }
        } else if self.add_worker(self.maximum) {
            self.start(task.1);
        } else if self.displace_cancelled() {
            return self.execute(task);
        } else {
            return self.reject(task, RejectReason::Saturated);
        }
        Ok(())
    }

    fn displace_cancelled(&mut self) -> bool {
        self.cancels.clone().into_iter().any(|task| self.remove(task))
    }

    fn reject(&mut self, task: Queued, reason: RejectReason) -> Result<(), RejectReason> {
        self.rejected += 1;
        match (&self.policy, reason) {
            (RejectionPolicy::Discard, _) => self.cancelled.insert(task.1),
            (RejectionPolicy::CallerRuns, RejectReason::Saturated) => self.started.insert(task.1),
            (RejectionPolicy::DiscardOldest, RejectReason::Saturated) => {
                self.cancelled.extend(self.queue.pop_first().map(|oldest| oldest.1));
                self.queue.insert(task)
            }
            _ => {
                self.cancelled.insert(task.1);
                return Err(reason);
            }
        };
        Ok(())
    }

    pub fn add_worker(&mut self, limit: usize) -> bool {
        let is_wanted = self.state == RunState::Running || self.state == RunState::ShutDown && !self.queue.is_empty();
        let is_added = is_wanted && self.workers < limit;
        self.workers += usize::from(is_added);
        self.spawned += usize::from(is_added);
        is_added
    }

    fn start(&mut self, task: usize) {
        self.started.insert(task);
        self.running.insert(task);
    }

    pub fn finish(&mut self, task: usize, kills_worker: bool) {
        self.running.remove(&task);
        self.completed += 1;
        if kills_worker {
            self.panicked += 1;
            self.workers -= 1;
            self.add_worker(self.maximum);
        }
    }

    pub fn cancel(&mut self, task: usize) -> bool {
        let is_unfinished = self.running.contains(&task) || self.queue.iter().any(|queued| queued.1 == task);
        self.cancels.push(task);
        is_unfinished && self.cancelled.insert(task)
    }

    pub fn remove(&mut self, task: usize) -> bool {
        let before = self.queue.len();
        self.queue.retain(|queued| queued.1 != task);
        let was_queued = self.queue.len() < before;
        self.cancelled.extend(was_queued.then_some(task));
        was_queued
    }

    pub fn purge(&mut self) {
        self.queue.retain(|queued| !self.cancelled.contains(&queued.1));
    }

    pub fn resize(&mut self, core: usize, maximum: usize) -> bool {
        let is_valid = maximum > 0 && core <= maximum;
        if is_valid {
            for _ in 0..core.saturating_sub(self.core).min(self.queue.len()) {
                self.add_worker(core);
            }
            (self.core, self.maximum) = (core, maximum);
        }
        is_valid
    }

    pub fn shutdown_now(&mut self) -> Vec<usize> {
        self.state = self.state.max(RunState::Stop);
        let drained = Vec::from_iter(std::mem::take(&mut self.queue).into_iter().map(|queued| queued.1));
        self.cancelled.extend(&drained);
        drained
    }

    /// Lets the idle workers do all that they can.
    pub fn settle(&mut self) {
        while self.workers > self.running.len() {
            if self.workers > self.maximum || self.state != RunState::Running && self.queue.is_empty() {
                self.workers -= 1;
                continue;
            }
            match self.queue.pop_first() {
                Some((_, task)) if self.cancelled.contains(&task) => self.completed += 1,
                Some((_, task)) => self.start(task),
                None => break,
            }
        }
        if self.state != RunState::Running && self.workers == 0 {
            self.state = RunState::Terminated;
        }
    }
}
