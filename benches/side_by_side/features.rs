//! surepool's other calls, each at a small and a large size, to show that cost grows with the work and no faster.

use std::sync::mpsc;
use std::time::Duration;

use surepool::{CompletionService, Queue, TaskHandle, ThreadPoolExecutor, executors};

use super::shared::{Countdown, nanos_per, with_every_core_hogged};

pub struct Feature {
    pub name: &'static str,
    pub sizes: [u64; 2],
    /// Takes a sample at a size.
    pub sample: fn(u64) -> f64,
    /// What `Jdk.java` calls the same work, if it has it.
    pub on_jdk: Option<&'static str>,
}

const fn feature(name: &'static str, sample: fn(u64) -> f64) -> Feature {
    Feature {
        name,
        sizes: [10_000, 1_000_000],
        sample,
        on_jdk: None,
    }
}

pub const FEATURES: [Feature; 13] = [
    feature("`invoke_all`", invoke_all),
    feature("`map`, window of 256", map),
    feature("`CompletionService`", completion_service),
    feature("`.await` on tokio, after submitting all", |count| {
        await_all(count, true)
    }),
    feature("the same with tokio's `spawn_blocking`", |count| {
        await_all(count, false)
    }),
    Feature {
        on_jdk: Some("priorities"),
        ..feature("priority queue, filled and then drained", priorities)
    },
    feature("`execute`, then `await_idle`", await_idle),
    Feature {
        on_jdk: Some("timers"),
        ..feature("schedule a timer and cancel it", timers)
    },
    feature("`cancel` in a long queue", |count| {
        in_long_queue(count, |_, handles| cancel_all(handles))
    }),
    feature("`remove` from a long queue, newest first", |count| {
        in_long_queue(count, remove_all)
    }),
    feature("`cancel` and `purge` a long queue", |count| in_long_queue(count, purge)),
    Feature {
        sizes: [100, 1_000],
        ..feature("`close` with idle workers, per worker", close)
    },
    Feature {
        sizes: [10_000, 100_000],
        ..feature("round trips on end, every core hogged", hogged_round_trips)
    },
];

fn two_workers() -> ThreadPoolExecutor {
    executors::fixed(2).unwrap()
}

/// Spreads consecutive numbers over a wide range.
fn scattered(n: u64) -> u64 {
    n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 44
}

fn invoke_all(count: u64) -> f64 {
    let pool = two_workers();
    nanos_per(count, || {
        assert_eq!(
            pool.invoke_all((0..count).map(|n| move || n)).unwrap().len() as u64,
            count
        )
    })
}

fn map(count: u64) -> f64 {
    let pool = two_workers();
    nanos_per(count, || {
        assert_eq!(pool.map(0..count, 256, |n| n).flatten().count() as u64, count)
    })
}

fn completion_service(count: u64) -> f64 {
    let mut service = CompletionService::new(two_workers());
    nanos_per(count, || {
        (0..count).for_each(|n| drop(service.submit(move || n).unwrap()));
        assert_eq!(service.by_ref().flatten().count() as u64, count);
    })
}

fn await_all(count: u64, on_surepool: bool) -> f64 {
    async fn await_each(handles: Vec<impl Future<Output = Result<u64, impl std::fmt::Debug>>>) {
        for (n, handle) in (0..).zip(handles) {
            assert_eq!(handle.await.unwrap(), n);
        }
    }
    let pool = two_workers();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .max_blocking_threads(2)
        .build()
        .unwrap();
    nanos_per(count, || match on_surepool {
        true => runtime.block_on(await_each(
            (0..count).map(|n| pool.submit(move || n).unwrap()).collect(),
        )),
        false => runtime.block_on(await_each(
            (0..count).map(|n| runtime.spawn_blocking(move || n)).collect(),
        )),
    })
}

/// Keeps the pool's one worker busy until the result is dropped.
fn occupy(pool: &ThreadPoolExecutor) -> mpsc::Sender<()> {
    let (release, released) = mpsc::channel();
    pool.execute(move || _ = released.recv()).unwrap();
    release
}

fn priorities(count: u64) -> f64 {
    let pool = executors::fixed_builder(1).queue(Queue::priority()).build().unwrap();
    let (done, hold) = (Countdown::leak(), occupy(&pool));
    nanos_per(count, || {
        done.await_after(count, || {
            (0..count).for_each(|n| pool.execute_with_priority(scattered(n) as i32, || done.tick()).unwrap());
            drop(hold);
        });
    })
}

fn await_idle(count: u64) -> f64 {
    let pool = two_workers();
    nanos_per(count, || {
        (0..count).for_each(|_| pool.execute(|| {}).unwrap());
        assert_eq!(pool.await_idle(Duration::MAX), Ok(true));
    })
}

fn timers(count: u64) -> f64 {
    let scheduler = executors::scheduled(2).unwrap();
    let delay = |n| Duration::from_hours(1) + Duration::from_millis(scattered(n));
    nanos_per(count, || {
        let handles: Vec<_> = (0..count)
            .map(|n| scheduler.schedule(delay(n), || {}).unwrap())
            .collect();
        handles.into_iter().for_each(|handle| assert!(handle.cancel(false)));
    })
}

fn in_long_queue(count: u64, work: fn(&ThreadPoolExecutor, &[TaskHandle<()>])) -> f64 {
    let pool = executors::single();
    let _hold = occupy(&pool);
    let handles: Vec<_> = (0..count).map(|_| pool.submit(|| {}).unwrap()).collect();
    nanos_per(count, || work(&pool, &handles))
}

fn cancel_all(handles: &[TaskHandle<()>]) {
    handles.iter().for_each(|handle| assert!(handle.cancel(false)));
}

fn remove_all(pool: &ThreadPoolExecutor, handles: &[TaskHandle<()>]) {
    handles.iter().rev().for_each(|handle| assert!(pool.remove(handle)));
}

fn purge(pool: &ThreadPoolExecutor, handles: &[TaskHandle<()>]) {
    cancel_all(handles);
    pool.purge();
    assert_eq!(pool.queue_len(), 0);
}

/// Long enough that the time slices lost to a rare yield count, which the median of short samples would hide.
fn hogged_round_trips(count: u64) -> f64 {
    let pool = two_workers();
    let round_trip = |n| assert_eq!(pool.submit(move || n).unwrap().join().unwrap(), n);
    with_every_core_hogged(|| nanos_per(count, || (0..count).for_each(round_trip)))
}

fn close(workers: u64) -> f64 {
    let pool = executors::fixed(workers as usize).unwrap();
    pool.prestart_all_core_threads();
    std::thread::sleep(Duration::from_millis(20));
    nanos_per(workers, || pool.close())
}
