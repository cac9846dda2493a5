//! What the main lock guards: the set of workers, and totals that outlive them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::launch::ThreadFactory;
use super::threads::Threads;
use crate::queue::Taker;
use crate::sync::Opaque;
use crate::task::Task;
use crate::wait::Parker;

#[derive(Hash)]
pub(super) struct Registry {
    /// By number, so that runs repeat.
    pub(super) workers: BTreeMap<u64, Entry>,
    pub(super) threads: Threads,
    /// The user's, if there is one.
    pub(super) factory: Option<Opaque<Arc<ThreadFactory>>>,
    last_number: u64,
    /// How many of `workers` are sure of a thread.
    pub(super) pool_size: usize,
    pub(super) largest_pool_size: usize,
    /// Tasks that were given to a new worker and so never passed through the queue.
    pub(super) first_tasks: u64,
    pub(super) completed_by_departed: u64,
}

#[derive(Hash)]
pub(super) struct Entry {
    pub(super) parker: Parker,
    /// Claimed once, by the worker or by the rollback (G1).
    pub(super) first_task: Option<Task>,
    /// Whether the slot has stopped counting as starting. From then on callers rely on the worker.
    pub(super) is_confirmed: bool,
    /// The thread that calls the factory for this worker, until the launch is confirmed.
    pub(super) launcher: Option<Parker>,
    /// The `WorkerThread` was dropped unrun.
    pub(super) was_dropped: bool,
}

impl Registry {
    pub(super) fn new(factory: Option<Arc<ThreadFactory>>) -> Self {
        Self {
            workers: BTreeMap::new(),
            threads: Threads::default(),
            factory: factory.map(Opaque::new),
            last_number: 0,
            pool_size: 0,
            largest_pool_size: 0,
            first_tasks: 0,
            completed_by_departed: 0,
        }
    }

    /// Adds a worker that has no thread yet, with the next number.
    pub(super) fn add(&mut self, first_task: Option<Task>, launcher: Option<Parker>) -> Taker {
        self.last_number += 1;
        self.first_tasks += u64::from(first_task.is_some());
        let number = self.last_number;
        let parker = Parker::for_worker(number, first_task.is_some());
        let entry = Entry {
            parker: parker.clone(),
            first_task,
            is_confirmed: false,
            launcher,
            was_dropped: false,
        };
        self.workers.insert(number, entry);
        Taker {
            number,
            parker,
            is_kept: false,
        }
    }

    /// Records that a worker is sure of a thread. False if that was known.
    pub(super) fn confirm(&mut self, number: u64) -> bool {
        let Some(entry) = self.workers.get_mut(&number).filter(|entry| !entry.is_confirmed) else {
            return false;
        };
        (entry.is_confirmed, entry.launcher) = (true, None);
        self.pool_size += 1;
        self.largest_pool_size = self.largest_pool_size.max(self.pool_size);
        true
    }

    /// Takes out a worker, and with it the first task if it never ran.
    pub(super) fn remove(&mut self, number: u64) -> Option<Task> {
        let entry = self.workers.remove(&number)?;
        self.pool_size -= usize::from(entry.is_confirmed);
        self.first_tasks -= u64::from(entry.first_task.is_some());
        entry.first_task
    }

    /// How many workers have a task, and how many tasks have completed.
    pub(super) fn progress(&self) -> (usize, u64) {
        let started = self.workers.values().filter(|entry| entry.is_confirmed);
        started.fold((0, self.completed_by_departed), |(active, completed), entry| {
            let (is_busy, by_this_worker) = entry.parker.progress();
            (active + usize::from(is_busy), completed + by_this_worker)
        })
    }
}
