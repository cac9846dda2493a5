//! The random choices. An idea stands alone, so any of them can be left out while shrinking.

use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::select;
use scenarios::format::{Behaviour, Call, Kind, LONG, Part, Period, Policy, Pool, Queue, Task};

const MOMENT: Duration = Duration::from_millis(1);
const HOUR: Duration = Duration::from_hours(1);

/// A call whose tasks and gates have no names yet, or one aimed at the handle or gate that a number picks.
#[derive(Clone, Debug)]
pub(super) struct Idea(pub(super) Call, pub(super) usize);

pub(super) fn plans() -> impl Strategy<Value = (Pool, Vec<Idea>)> {
    let ideas = |calls: BoxedStrategy<Call>| {
        prop::collection::vec((calls, 0..12_usize).prop_map(|(call, pick)| Idea(call, pick)), 1..=30)
    };
    let on_pool = prop_oneof![9 => common_call(), 1 => (0..5_usize).prop_map(Call::SetMaximumPoolSize)];
    let on_scheduler = prop_oneof![3 => common_call(), 2 => scheduler_call()];
    prop_oneof![3 => (pool(), ideas(on_pool.boxed())), 1 => (scheduler(), ideas(on_scheduler.boxed()))]
}

fn pool() -> impl Strategy<Value = Pool> {
    let queues = [
        Queue::Unbounded,
        Queue::Bounded(1),
        Queue::Bounded(2),
        Queue::Synchronous,
        Queue::Priority,
    ];
    let sizes = (select(vec![1, 0, 2, 3]), 0..3_usize);
    (
        sizes,
        select(queues.to_vec()),
        policy(),
        keep_alive(),
        prop::bool::weighted(0.2),
    )
        .prop_map(|((core, spare), queue, policy, keep_alive, core_time_out)| Pool {
            core,
            maximum: (core + spare).max(1),
            queue,
            policy,
            keep_alive,
            core_time_out: core_time_out && !keep_alive.is_zero(),
            ..Pool::default()
        })
}

fn scheduler() -> impl Strategy<Value = Pool> {
    (
        select(vec![1, 0, 2, 3]),
        policy(),
        select(vec![LONG, MOMENT]),
        prop::bool::weighted(0.2),
    )
        .prop_map(|(core, policy, keep_alive, core_time_out)| Pool {
            core,
            policy,
            keep_alive,
            core_time_out: core_time_out && keep_alive == LONG,
            ..Pool::of(Kind::Scheduler)
        })
}

fn policy() -> impl Strategy<Value = Policy> {
    select(vec![
        Policy::Abort,
        Policy::CallerRuns,
        Policy::Discard,
        Policy::DiscardOldest,
    ])
}

fn keep_alive() -> impl Strategy<Value = Duration> {
    select(vec![LONG, HOUR, MOMENT, Duration::ZERO])
}

fn task() -> impl Strategy<Value = Task> {
    let behaviour = prop_oneof![
        3 => Just(Behaviour::Returns),
        6 => Just(Behaviour::WaitsAt(String::new())),
        2 => Just(Behaviour::Panics { run: 1 }),
        1 => Just(Behaviour::Sleeps),
    ];
    (behaviour, 0..3).prop_map(|(behaviour, priority)| Task {
        name: String::new(),
        behaviour,
        priority,
    })
}

fn within() -> impl Strategy<Value = Option<Duration>> {
    select(vec![None, Some(Duration::ZERO), Some(MOMENT), Some(HOUR)])
}

fn common_call() -> impl Strategy<Value = Call> {
    let tasks = |most| prop::collection::vec(task(), 0..=most);
    let part = || select(vec![Part::Factory, Part::BeforeHook, Part::AfterHook]);
    let unnamed = String::new;
    prop_oneof![
        22 => task().prop_map(Call::Execute),
        30 => task().prop_map(Call::Submit),
        18 => Just(Call::Open(unnamed())),
        10 => any::<bool>().prop_map(move |interrupting| Call::Cancel { task: unnamed(), interrupting }),
        4 => within().prop_map(move |within| Call::Join { task: unnamed(), within }),
        3 => Just(Call::Remove(unnamed())),
        3 => Just(Call::Purge),
        3 => Just(Call::Shutdown),
        2 => Just(Call::ShutdownNow),
        2 => within().prop_map(|within| Call::AwaitTermination { within }),
        2 => Just(Call::PrestartCoreThread),
        2 => Just(Call::PrestartAllCoreThreads),
        7 => (0..5_usize).prop_map(Call::SetCorePoolSize),
        3 => keep_alive().prop_map(Call::SetKeepAliveTime),
        3 => any::<bool>().prop_map(Call::AllowCoreThreadTimeOut),
        2 => policy().prop_map(Call::SetRejectionPolicy),
        3 => part().prop_map(Call::Break),
        3 => part().prop_map(Call::Mend),
        3 => (tasks(3), within()).prop_map(|(tasks, within)| Call::InvokeAll { tasks, within }),
        2 => (tasks(1), within()).prop_map(|(tasks, within)| Call::InvokeAny { tasks, within }),
    ]
}

fn scheduler_call() -> impl Strategy<Value = Call> {
    let length = || select(vec![HOUR, 2 * HOUR, MOMENT, Duration::ZERO]);
    let period = prop_oneof![
        2 => Just(None),
        1 => length().prop_map(|length| Some(Period::FixedRate(length))),
        1 => length().prop_map(|length| Some(Period::FixedDelay(length))),
    ];
    prop_oneof![
        6 => (task(), length(), period).prop_map(|(task, after, period)| Call::Schedule { task, after, period }),
        1 => any::<bool>().prop_map(Call::KeepDelayed),
        1 => any::<bool>().prop_map(Call::KeepPeriodic),
    ]
}
