//! The join handles of a pool's threads, kept so that `close` can outlast them all (D12).
//!
//! They must not pile up in a long-lived pool, and only a join tells that a thread has really ended. But a join waits
//! for users' thread-local destructors, which may wait for anything, so no worker can afford one. Each batch of threads
//! that have left is joined by a short-lived thread of its own, a *reaper*, which runs no task.

use std::collections::BTreeMap;
use std::mem;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::Arc;

use super::Pool;
use crate::sync::{self, JoinHandle, Opaque};
use crate::unwind;

/// How many threads that have left may wait to be joined. Each holds on to the address space of its stack.
pub(super) const UNJOINED_THREADS: usize = 8;

/// Names one of a pool's threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Thread {
    /// By the number of the first worker that it ran.
    Worker(u64),
    /// By the number of the worker whose leaving called for it.
    Reaper(u64),
}

#[derive(Default, Hash)]
pub(super) struct Threads {
    handles: BTreeMap<Thread, Opaque<JoinHandle>>,
    /// Threads that have left the pool, and that no reaper has been given.
    retired: Vec<Thread>,
    /// Threads whose handle has yet to be returned by whoever starts them.
    awaited: Vec<Thread>,
}

impl Threads {
    pub(super) fn expect(&mut self, thread: Thread) {
        self.awaited.push(thread);
    }

    /// The spawn has returned, with or without a handle.
    pub(super) fn deliver(&mut self, thread: Thread, handle: Option<JoinHandle>) {
        self.awaited.retain(|awaited| *awaited != thread);
        self.handles
            .extend(handle.map(|handle| (thread, Opaque::known_as(thread, handle))));
    }

    pub(super) fn is_current(&self, thread: Thread) -> bool {
        (self.handles.get(&thread)).is_some_and(|handle| sync::is_current(handle))
    }

    /// Gives the threads that left earlier, if there are `limit` of them. The caller owes them a reaper.
    fn retire(&mut self, worker: u64, limit: usize) -> Option<Vec<Thread>> {
        let batch = (self.retired.len() >= limit).then(|| mem::take(&mut self.retired));
        self.retired.push(Thread::Worker(worker));
        batch.inspect(|_| self.expect(Thread::Reaper(worker)))
    }

    /// Takes the handles of `batch`. A thread whose handle has not come yet is left for the next reaper.
    fn take(&mut self, batch: &[Thread]) -> Vec<Opaque<JoinHandle>> {
        let too_early = batch.iter().filter(|thread| self.awaited.contains(thread));
        self.retired.extend(too_early);
        batch.iter().filter_map(|thread| self.handles.remove(thread)).collect()
    }
}

impl Pool {
    /// Waits until fewer workers than the maximum are on their way out after a panic, and joins them.
    ///
    /// A new thread tends to take the core from the one that started it. Without this wait, workers that die as fast as
    /// they are replaced would leave their predecessors no time to end.
    pub(super) fn begin_dying(&self) {
        sync::traced("begin_dying", || {
            let most = self.limits.read(|limits| limits.maximum as u64);
            let join_them = || self.dying.update(|dying| (dying < most).then_some(dying + 1));
            self.deaths.wait_uninterruptibly(join_them);
        });
    }

    /// Comes before the thread's destructors, so nobody waits for those.
    pub(super) fn end_dying(&self) {
        self.dying.update(|dying| Some(dying - 1));
        self.deaths.notify_all();
    }

    /// Leaves the thread of this worker, which has no more to do, to be joined.
    pub(super) fn retire(self: &Arc<Self>, worker: u64) {
        sync::traced("retire", || {
            let limit = self.settings.unjoined_threads;
            let Some(batch) = self.main.lock(|registry| registry.threads.retire(worker, limit)) else {
                return;
            };
            let (pool, reaper, for_reaper) = (self.clone(), Thread::Reaper(worker), batch.clone());
            let reap = move || pool.reap(reaper, &for_reaper);
            let handle = sync::spawn(None, self.thread_name("join"), None, reap).ok();
            self.main.lock(|registry| {
                if handle.is_none() {
                    registry.threads.retired.extend(batch);
                }
                registry.threads.deliver(reaper, handle);
            });
            self.launches.notify_all();
        });
    }

    fn reap(&self, me: Thread, batch: &[Thread]) {
        sync::traced("reap", || {
            self.mark_this_thread_as_worker();
            join(self.main.lock(|registry| registry.threads.take(batch)));
            self.main.lock(|registry| registry.threads.retired.push(me));
        });
    }

    /// Waits until every thread of a terminated pool has ended.
    pub(super) fn join_threads(&self) {
        sync::repeat("join_threads", (), |()| {
            // A worker can come and go, and the pool end, before the factory has returned that thread's handle.
            let are_all_delivered = || self.main.lock(|registry| registry.threads.awaited.is_empty());
            self.launches.wait_uninterruptibly(are_all_delivered);
            let (handles, is_last) = self.main.lock(|registry| {
                let threads = &mut registry.threads;
                // A thread that is joined here may still start a reaper.
                let is_last = threads.handles.is_empty() && threads.awaited.is_empty();
                (Vec::from_iter(mem::take(&mut threads.handles).into_values()), is_last)
            });
            join(handles);
            if is_last { Break(()) } else { Continue(()) }
        });
    }
}

fn join(handles: Vec<Opaque<JoinHandle>>) {
    for handle in handles {
        // Only a factory's own code can have panicked there.
        unwind::discard(sync::join(handle.into_inner()));
    }
}
