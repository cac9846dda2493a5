//! The builder, its errors and the presets.

use surepool::{Builder, ConfigError, Queue, RejectionPolicy, ThreadPoolExecutor, executors};

use crate::support::*;

fn cores() -> usize {
    thread::available_parallelism().unwrap().get()
}

fn sizes(pool: &surepool::PoolHandle) -> (usize, usize) {
    (pool.core_pool_size(), pool.maximum_pool_size())
}

#[track_caller]
fn assert_refused(builder: Builder, expected: ConfigError, mentions: &[&str]) {
    assert_eq!(builder.build().unwrap_err(), expected);
    assert_mentions(expected, mentions);
}

#[test]
fn defaults() {
    let pool = ThreadPoolExecutor::builder().start();
    assert_eq!(sizes(&pool), (cores(), cores()));
    assert_eq!(pool.keep_alive_time(), Duration::from_secs(60));
    assert_eq!(pool.queue_capacity(), usize::MAX);
    assert!(!pool.allows_core_thread_time_out());
    assert_matches!(pool.rejection_policy(), RejectionPolicy::Abort);
}

#[test]
fn a_size_left_out_follows_the_other() {
    let builder = ThreadPoolExecutor::builder;
    assert_eq!(sizes(&builder().core_pool_size(0).start()), (0, 1));
    assert_eq!(sizes(&builder().core_pool_size(900).start()), (900, 900));
    assert_eq!(sizes(&builder().maximum_pool_size(1).start()), (1, 1));
}

#[test]
fn a_maximum_alone_is_the_core_size_too_if_the_queue_can_never_fill() {
    let builder = ThreadPoolExecutor::builder().maximum_pool_size(64);
    for queue in orderings(usize::MAX) {
        assert_eq!(sizes(&builder.clone().queue(queue).start()), (64, 64));
    }
    let pool = builder.start();
    let _gate = occupy(&pool, 64);
    assert_eq!((pool.pool_size(), pool.queue_len()), (64, 0));
}

#[test]
fn a_maximum_alone_leaves_the_core_size_if_the_queue_can_fill_or_the_maximum_is_no_limit() {
    let builder = |maximum| ThreadPoolExecutor::builder().maximum_pool_size(maximum);
    for queue in orderings(10).into_iter().chain([Queue::synchronous()]) {
        assert_eq!(sizes(&builder(9000).queue(queue).start()), (cores(), 9000));
    }
    assert_eq!(builder(usize::MAX).start().core_pool_size(), cores());
}

#[test]
fn impossible_sizes_are_refused_with_the_values_and_the_rule() {
    assert_refused(sized(0, 0), ConfigError::ZeroMaximum, &["maximum", "0", "at least 1"]);
    let error = ConfigError::CoreAboveMaximum { core: 5, maximum: 3 };
    assert_refused(sized(5, 3), error, &["(5)", "(3)", "must not be above"]);
    assert_eq!(executors::fixed(0).unwrap_err(), ConfigError::ZeroMaximum);
}

#[test]
fn core_time_out_and_zero_keep_alive_exclude_each_other_in_either_order() {
    let error = ConfigError::ZeroKeepAliveWithCoreTimeOut;
    let zero = sized(1, 1).keep_alive_time(Duration::ZERO);
    assert_refused(
        zero.clone().allow_core_thread_time_out(true),
        error.clone(),
        &["keep-alive"],
    );

    let pool = zero.start();
    assert_eq!(pool.allow_core_thread_time_out(true), Err(error.clone()));
    assert!(!pool.allows_core_thread_time_out());

    let pool = sized(1, 1).allow_core_thread_time_out(true).start();
    assert_eq!(pool.set_keep_alive_time(Duration::ZERO), Err(error));
    assert_eq!(pool.keep_alive_time(), HOUR);
}

#[test]
fn a_size_past_the_limit_counts_as_the_limit() {
    let limit = (1 << 29) - 1;
    for size in [limit, limit + 1, usize::MAX] {
        let pool = sized(0, size).queue(Queue::synchronous()).start();
        assert_eq!(sizes(&pool), (0, limit));
        let _gate = occupy(&pool, 2);
        pool.resize(size, size).unwrap();
        assert_eq!(sizes(&pool), (limit, limit));
    }
}

#[test]
fn a_queue_without_room_points_to_the_synchronous_one() {
    for queue in [Queue::bounded(0), Queue::priority().with_capacity(0)] {
        assert_refused(
            sized(1, 1).queue(queue),
            ConfigError::ZeroQueueCapacity,
            &["synchronous()"],
        );
    }
    let error = ConfigError::QueueHasNoCapacity { capacity: 7 };
    assert_refused(sized(1, 1).queue(Queue::synchronous().with_capacity(7)), error, &["7"]);
}

#[test]
fn a_nul_byte_in_a_thread_name_is_an_error() {
    let error = ConfigError::NulInThreadName { prefix: "a\0b".into() };
    assert_refused(sized(1, 1).thread_name_prefix("a\0b"), error, &["NUL", r"a\0b"]);
}

#[test]
fn a_stack_larger_than_any_allocation_is_an_error() {
    let error = ConfigError::StackTooLarge { bytes: usize::MAX };
    assert_refused(
        sized(1, 1).stack_size(usize::MAX),
        error,
        &["stack", &usize::MAX.to_string()],
    );
}

#[test]
fn presets_have_their_sizes() {
    watch();
    assert_eq!(sizes(&executors::fixed(3).unwrap()), (3, 3));
    assert_eq!(sizes(&executors::single()), (1, 1));
    assert_eq!(sizes(&executors::cpu_bound()), (cores() + 1, cores() + 1));
    assert_eq!(sizes(&executors::io_bound()), (2 * cores(), 2 * cores()));
    assert_eq!(executors::scheduled(3).unwrap().core_pool_size(), 3);
    assert_eq!(sizes(&executors::single_scheduled()), (1, 1));
}

#[test]
fn a_fixed_pool_has_the_usual_keep_alive_so_its_core_threads_can_time_out() {
    let pool = fixed(2);
    assert_eq!(pool.keep_alive_time(), Duration::from_mins(1));
    pool.allow_core_thread_time_out(true).unwrap();
}

#[test]
fn a_cached_pool_grows_for_every_task_that_finds_no_idle_thread() {
    let pool = executors::cached();
    let _gate = occupy(&pool, 20);
    assert_eq!((pool.core_pool_size(), pool.pool_size(), pool.queue_len()), (0, 20, 0));
    assert_eq!(pool.keep_alive_time(), Duration::from_secs(60));
}

#[test]
fn single_thread_presets_refuse_to_be_resized() {
    watch();
    let (pool, scheduler) = (executors::single(), executors::single_scheduled());
    for pool in [&*pool, &**scheduler] {
        let error = pool.resize(2, 3).unwrap_err();
        assert_eq!(error, ConfigError::SingleThreaded { core: 2, maximum: 3 });
        assert_mentions(error, &["core 2", "maximum 3", "fixed(1)"]);
        assert!(pool.set_core_pool_size(0).is_err() && pool.set_maximum_pool_size(2).is_err());
        assert_eq!(sizes(pool), (1, 1));
    }
    assert!(executors::single_builder().maximum_pool_size(2).build().is_err());
    fixed(1).resize(2, 3).unwrap();
}

#[test]
fn a_single_thread_pool_keeps_its_order_across_panics() {
    let (pool, log) = (executors::single_builder().start(), Log::new());
    for n in 0..20 {
        pool.execute(log.task(n)).unwrap();
        pool.execute(fail).unwrap();
    }
    pool.close();
    assert_eq!(log.entries(), Vec::from_iter(0..20));
}

#[test]
fn a_builder_shows_its_settings() {
    let builder = sized(2, 5).queue(Queue::bounded(77));
    let builder = builder.rejection_policy(RejectionPolicy::custom(|_, _| Ok(())));
    assert_mentions(
        format!("{builder:?}"),
        &["Some(2)", "Some(5)", "Fifo", "77", "Custom(..)"],
    );
}
