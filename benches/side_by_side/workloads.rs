//! The workloads that every pool runs. `Jdk.java` has the first eight in Java.

use std::hint::black_box;
use std::thread;
use std::time::{Duration, Instant};

use super::pools::{Pool, Shape};
use super::shared::{Countdown, Sampler, nanos_per, with_every_core_hogged};

#[derive(Clone, Copy)]
pub enum Work {
    Tiny {
        producers: u64,
    },
    RoundTrip,
    SubmitThenJoin(u64),
    Bursts(u64),
    CreateRunClose,
    MediumClosures,
    LargeClosures,
    /// Batches of tasks that each keep a core busy for a time.
    Busy {
        micros: u64,
        batch: u64,
    },
    BlockingFanOut,
    RoundTripWithHogs,
    /// Measures processor time, not elapsed time.
    OneEachMillisecond,
}

pub struct Workload {
    pub name: &'static str,
    pub shape: Shape,
    pub work: Work,
}

const fn workload(name: &'static str, shape: Shape, work: Work) -> Workload {
    Workload { name, shape, work }
}

const fn blocking(workers: usize, capacity: usize) -> Shape {
    Shape::Blocking { workers, capacity }
}

/// The geometric means are taken over these.
pub const HEADLINE: [Workload; 8] = [
    workload(
        "(1) tiny tasks, 1 producer, 2 workers",
        Shape::Fixed(2),
        Work::Tiny { producers: 1 },
    ),
    workload(
        "(2) tiny tasks, 4 producers, 4 workers",
        Shape::Fixed(4),
        Work::Tiny { producers: 4 },
    ),
    workload(
        "(3) tiny tasks, 4 producers, 64 workers",
        Shape::Fixed(64),
        Work::Tiny { producers: 4 },
    ),
    workload(
        "(4) queue of 1,024, blocking producer",
        blocking(2, 1024),
        Work::Tiny { producers: 1 },
    ),
    workload("(5) submit-and-join round trip", Shape::Fixed(2), Work::RoundTrip),
    workload(
        "(6) 10,000 submits, then join all",
        Shape::Fixed(2),
        Work::SubmitThenJoin(10_000),
    ),
    workload("(7) bursts of 100 on a cached pool", Shape::Cached, Work::Bursts(100)),
    workload(
        "(8) create 4 workers, run 100 tasks, close",
        Shape::Fixed(4),
        Work::CreateRunClose,
    ),
];

pub const OTHERS: [Workload; 16] = [
    workload(
        "CallerRuns, queue of 64",
        Shape::CallerRuns {
            workers: 2,
            capacity: 64,
        },
        Work::Tiny { producers: 1 },
    ),
    workload("closures of 48 bytes", Shape::Fixed(2), Work::MediumClosures),
    workload("closures of 256 bytes", Shape::Fixed(2), Work::LargeClosures),
    workload(
        "10 µs tasks on 2 workers (ideal: 5,000)",
        Shape::Fixed(2),
        Work::Busy {
            micros: 10,
            batch: 5_000,
        },
    ),
    workload(
        "batches of 4 tasks of 20 µs",
        Shape::Fixed(4),
        Work::Busy { micros: 20, batch: 4 },
    ),
    workload(
        "batches of 50 tasks of 1 µs",
        Shape::Fixed(4),
        Work::Busy { micros: 1, batch: 50 },
    ),
    workload(
        "fan-out of 64 tasks that sleep 1 ms",
        Shape::Fixed(64),
        Work::BlockingFanOut,
    ),
    workload(
        "round trip, every core hogged",
        Shape::Fixed(2),
        Work::RoundTripWithHogs,
    ),
    workload(
        "CPU time at one task a millisecond",
        Shape::Fixed(2),
        Work::OneEachMillisecond,
    ),
    workload(
        "other sizes: 1 producer, 1 worker",
        Shape::Fixed(1),
        Work::Tiny { producers: 1 },
    ),
    workload(
        "other sizes: 10 producers, 7 workers",
        Shape::Fixed(7),
        Work::Tiny { producers: 10 },
    ),
    workload(
        "other sizes: queue of 16, blocking producer",
        blocking(3, 16),
        Work::Tiny { producers: 1 },
    ),
    workload(
        "other sizes: queue of 8, blocking producer, 2 µs tasks",
        blocking(2, 8),
        Work::Busy {
            micros: 2,
            batch: 3_000,
        },
    ),
    workload(
        "other sizes: queue of 300, 5 blocking producers",
        blocking(3, 300),
        Work::Tiny { producers: 5 },
    ),
    workload(
        "other sizes: 20 submits, then join all",
        Shape::Fixed(5),
        Work::SubmitThenJoin(20),
    ),
    workload(
        "other sizes: bursts of 7 on a cached pool",
        Shape::Cached,
        Work::Bursts(7),
    ),
];

pub const TINY_TASKS: u64 = 100_000;
pub const ROUND_TRIPS: u64 = 1_000;
/// About how many tasks the workloads that repeat a batch run in one sample.
pub const BATCHED_TASKS: u64 = 10_000;
/// The least work in one sample of busy tasks.
const BUSY_MICROS: u64 = 5_000;
pub const LIFETIMES: u64 = 20;
pub const TASKS_PER_LIFETIME: u64 = 100;

impl Workload {
    pub fn sampler<P: Pool>(&self) -> Option<(&'static str, Sampler)> {
        let Self { shape, work, .. } = *self;
        let (pool, done) = (P::new(shape)?, Countdown::leak());
        Some((P::NAME, Box::new(move || sample(&pool, shape, work, done))))
    }
}

fn sample<P: Pool>(pool: &P, shape: Shape, work: Work, done: &'static Countdown) -> f64 {
    match work {
        Work::Tiny { producers } => nanos_per(TINY_TASKS, || {
            let produce = || (0..TINY_TASKS / producers).for_each(|_| pool.execute(|| done.tick()));
            done.await_after(TINY_TASKS, || {
                thread::scope(|scope| {
                    (1..producers).for_each(|_| drop(scope.spawn(produce)));
                    produce();
                });
            });
        }),
        Work::RoundTrip => round_trips(pool, ROUND_TRIPS),
        Work::SubmitThenJoin(count) => batches(count, || {
            let handles: Vec<_> = (0..count).map(|n| pool.submit(move || n)).collect();
            assert_eq!(
                handles.into_iter().map(|handle| pool.join(handle)).sum::<u64>(),
                count * (count - 1) / 2
            );
        }),
        Work::Bursts(size) => batches(size, || run_all(pool, size, done, || {})),
        Work::CreateRunClose => nanos_per(LIFETIMES * TASKS_PER_LIFETIME, || {
            for _ in 0..LIFETIMES {
                let pool = P::new(shape).unwrap();
                run_all(&pool, TASKS_PER_LIFETIME, done, || {});
                pool.close();
            }
        }),
        Work::MediumClosures => carrying::<40>(pool, done),
        Work::LargeClosures => carrying::<248>(pool, done),
        Work::Busy { micros, batch } => {
            let count = BUSY_MICROS.div_ceil(micros * batch);
            let task = move || spin_for(Duration::from_micros(micros));
            nanos_per(count * batch, || {
                (0..count).for_each(|_| run_all(pool, batch, done, task))
            })
        }
        Work::BlockingFanOut => nanos_per(64, || {
            run_all(pool, 64, done, || thread::sleep(Duration::from_millis(1)))
        }),
        Work::RoundTripWithHogs => with_every_core_hogged(|| round_trips(pool, 100)),
        Work::OneEachMillisecond => {
            let start = cpu_time::ProcessTime::now();
            done.await_after(50, || {
                for _ in 0..50 {
                    pool.execute(|| done.tick());
                    thread::sleep(Duration::from_millis(1));
                }
            });
            start.elapsed().as_nanos() as f64 / 50.0
        }
    }
}

fn run_all(pool: &impl Pool, tasks: u64, done: &'static Countdown, body: impl Fn() + Copy + Send + 'static) {
    done.await_after(tasks, || {
        for _ in 0..tasks {
            pool.execute(move || {
                body();
                done.tick();
            });
        }
    });
}

/// Each closure holds `BYTES` and a reference.
fn carrying<const BYTES: usize>(pool: &impl Pool, done: &'static Countdown) -> f64 {
    let payload = [1_u8; BYTES];
    nanos_per(TINY_TASKS, || {
        run_all(pool, TINY_TASKS, done, move || _ = black_box(&payload))
    })
}

fn batches(size: u64, batch: impl Fn()) -> f64 {
    let count = BATCHED_TASKS / size;
    nanos_per(count * size, || (0..count).for_each(|_| batch()))
}

fn round_trips(pool: &impl Pool, count: u64) -> f64 {
    nanos_per(count, || {
        (0..count).for_each(|n| assert_eq!(pool.join(pool.submit(move || n)), n))
    })
}

fn spin_for(time: Duration) {
    let start = Instant::now();
    while start.elapsed() < time {}
}
