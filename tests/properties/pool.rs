//! Whole call sequences on a pool with real threads, against [`Model`].

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::panic::resume_unwind;
use std::sync::mpsc::{Sender, channel};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use surepool::{Queue, RejectionPolicy, RunState, Task, TaskHandle, ThreadPoolExecutor};

use crate::pool_model::Model;
use crate::support::*;

#[derive(Clone, Debug)]
enum Call {
    Execute { priority: i32, has_handle: bool },
    Finish { task: Index, panics: bool },
    Cancel(Index),
    Remove(Index),
    Purge,
    Prestart,
    Resize(usize, usize),
    SetCapacity(usize),
    SetPolicy(RejectionPolicy),
    Shutdown,
    ShutdownNow,
}

fn call() -> impl Strategy<Value = Call> {
    use RejectionPolicy::{Abort, BlockFor, CallerRuns, Discard, DiscardOldest};
    prop_oneof![
        40 => (0..3, any::<bool>()).prop_map(|(priority, has_handle)| Call::Execute { priority, has_handle }),
        15 => any::<(Index, bool)>().prop_map(|(task, panics)| Call::Finish { task, panics }),
        6 => any::<Index>().prop_map(Call::Cancel),
        4 => any::<Index>().prop_map(Call::Remove),
        2 => Just(Call::Purge),
        2 => Just(Call::Prestart),
        8 => (0..4usize, 0..5usize).prop_map(|(core, maximum)| Call::Resize(core, maximum)),
        3 => (1..5usize).prop_map(Call::SetCapacity),
        6 => select(vec![Abort, BlockFor(Duration::ZERO), CallerRuns, Discard, DiscardOldest]).prop_map(Call::SetPolicy),
        2 => Just(Call::Shutdown),
        1 => Just(Call::ShutdownNow),
    ]
}

struct Submitted {
    /// Ends the task, with a panic if true is sent.
    finish: Sender<bool>,
    handle: Option<TaskHandle<()>>,
}

struct Pair {
    // First, so that the tasks are let go before the pool closes.
    tasks: Vec<Submitted>,
    pool: ThreadPoolExecutor,
    model: Model,
    is_ranked: bool,
    started: Log<usize>,
    /// True for each thread that was spawned, and false for each that has left the pool.
    threads: Log<bool>,
}

impl Pair {
    fn new(model: Model, is_ranked: bool) -> Self {
        let threads = Log::new();
        let (spawned, left) = (threads.task(true), threads.task(false));
        let queue = if is_ranked {
            Queue::priority()
        } else {
            Queue::unbounded()
        };
        let builder = sized(model.core, model.maximum).queue(queue.with_capacity(model.capacity));
        let builder = builder.thread_factory(move |worker| {
            spawned();
            let left = left.clone();
            thread::Builder::new().spawn(move || {
                worker.run();
                left();
            })
        });
        Self {
            tasks: Vec::new(),
            pool: builder.start(),
            model,
            is_ranked,
            started: Log::new(),
            threads,
        }
    }

    fn execute(&mut self, priority: i32, has_handle: bool) {
        let (number, caller, (finish, told)) = (self.tasks.len(), this_thread(), channel());
        let start = self.started.task(number);
        let body = move || {
            start();
            if this_thread() != caller && told.recv() == Ok(true) {
                resume_unwind(Box::new(()));
            }
        };
        let (task, handle) = if has_handle {
            let (task, handle) = Task::with_handle(body);
            (task, Some(handle))
        } else {
            (Task::new(body), None)
        };
        self.tasks.push(Submitted { finish, handle });
        let outcome = self.pool.execute_task(task.with_priority(priority).with_tag(number));
        let rank = Reverse(if self.is_ranked { priority } else { 0 });
        assert_eq!(
            outcome.map_err(|rejected| rejected.reason()),
            self.model.execute((rank, number))
        );
    }

    fn apply(&mut self, call: Call) {
        let Self { pool, model, tasks, .. } = self;
        let with_handle = |index: Index| {
            let number = index.index(tasks.len() + 1);
            Some((number, tasks.get(number)?.handle.as_ref()?))
        };
        match call {
            Call::Execute { priority, has_handle } => self.execute(priority, has_handle),
            Call::Finish { task, panics } => {
                if let Some(&task) = model.running.iter().nth(task.index(model.running.len().max(1))) {
                    let panics = panics && tasks[task].handle.is_none();
                    tasks[task].finish.send(panics).unwrap();
                    model.finish(task, panics);
                }
            }
            Call::Cancel(task) => with_handle(task)
                .into_iter()
                .for_each(|(task, handle)| assert_eq!(handle.cancel(true), model.cancel(task))),
            Call::Remove(task) => with_handle(task)
                .into_iter()
                .for_each(|(task, handle)| assert_eq!(pool.remove(handle), model.remove(task))),
            Call::Purge => {
                pool.purge();
                model.purge();
            }
            Call::Prestart => assert_eq!(pool.prestart_core_thread(), model.add_worker(model.core)),
            Call::Resize(core, maximum) => {
                // New workers pass over cancelled tasks, so how many were started would depend on their speed.
                self.apply(Call::Purge);
                assert_eq!(
                    self.pool.resize(core, maximum).is_ok(),
                    self.model.resize(core, maximum)
                );
            }
            Call::SetCapacity(capacity) => {
                pool.set_queue_capacity(capacity).unwrap();
                model.capacity = capacity;
            }
            Call::SetPolicy(policy) => {
                pool.set_rejection_policy(policy.clone());
                model.policy = policy;
            }
            Call::Shutdown => {
                pool.shutdown();
                model.state = model.state.max(RunState::ShutDown);
            }
            Call::ShutdownNow => {
                let drained = pool
                    .shutdown_now()
                    .into_iter()
                    .map(|task| *task.tag::<usize>().unwrap());
                assert_eq!(Vec::from_iter(drained), model.shutdown_now());
            }
        }
    }

    /// Waits until the workers have done what the model says, and checks the rest.
    fn converge(&mut self) {
        self.model.settle();
        let Self { pool, model, .. } = &*self;
        eventually(|| {
            let (threads, real) = (self.threads.entries(), pool.statistics());
            let spawned = threads.iter().filter(|spawned| **spawned).count();
            (spawned, threads.len() - spawned) == (model.spawned, model.spawned - model.workers)
                && (real.run_state, real.completed_task_count) == (model.state, model.completed)
                && (real.pool_size, real.active_count) == (model.workers, model.running.len())
                && self.started.count() == model.started.len()
        });
        let real = pool.statistics();
        assert_eq!(BTreeSet::from_iter(self.started.entries()), model.started);
        assert_eq!(
            (real.queue_len, real.rejected_count, real.panicked_count),
            (model.queue.len(), model.rejected, model.panicked)
        );
        assert_eq!(
            real.task_count,
            model.completed + (model.running.len() + model.queue.len()) as u64
        );
        assert_eq!(pool.await_idle(Duration::ZERO), Ok(model.running.is_empty()));
        for (number, task) in self.tasks.iter().enumerate() {
            let Some(handle) = &task.handle else { continue };
            let is_cancelled = model.cancelled.contains(&number);
            let has_run = model.started.contains(&number) && !model.running.contains(&number);
            assert_eq!(
                (handle.is_cancelled(), handle.is_done()),
                (is_cancelled, is_cancelled || has_run)
            );
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_time: patience().as_millis() as u32, ..ProptestConfig::default() })]

    #[test]
    fn any_sequence_of_calls_matches_the_model(
        (core, extra, capacity, is_ranked) in (0..3usize, 0..3usize, 1..4usize, any::<bool>()),
        calls in prop::collection::vec(call(), 1..40),
    ) {
        let mut pair = Pair::new(Model::new(core, (core + extra).max(1), capacity), is_ranked);
        for call in calls {
            pair.apply(call);
            pair.converge();
        }
    }
}
