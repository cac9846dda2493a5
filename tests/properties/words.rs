//! The packed words, and the arithmetic of time.

use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::select;
use surepool::internals::{Instant, Limits, MAX_WORKERS, Snapshot};
use surepool::{ConfigError, RunState};

use crate::support::{Start, sized};

const STATES: [RunState; 5] = [
    RunState::Running,
    RunState::ShutDown,
    RunState::Stop,
    RunState::Tidying,
    RunState::Terminated,
];

fn count() -> impl Strategy<Value = usize> {
    prop_oneof![0..3usize, 0..=MAX_WORKERS, MAX_WORKERS - 2..=MAX_WORKERS]
}

fn size() -> impl Strategy<Value = usize> {
    prop_oneof![3 => count(), 1 => select(&[MAX_WORKERS + 1, usize::MAX]), 1 => any::<usize>()]
}

fn nanos() -> impl Strategy<Value = u64> {
    prop_oneof![0..3u64, any::<u64>(), u64::MAX - 2..=u64::MAX]
}

proptest! {
    #[test]
    fn the_fields_of_the_control_word_do_not_disturb_each_other(state in 0..5usize, workers in count(), starting in count()) {
        let word = Snapshot((state as u64) << 58 | (starting as u64) << 29 | workers as u64);
        prop_assert_eq!((word.state(), word.workers(), word.starting()), (STATES[state], workers, starting));
        prop_assert_eq!((word.is_running(), word.has_started_worker()), (state == 0, workers > starting));
    }

    #[test]
    fn the_fields_of_the_limits_do_not_disturb_each_other(core in count(), maximum in count(), core_times_out: bool) {
        let word = u64::from(core_times_out) << 63 | (maximum as u64) << 32 | core as u64;
        prop_assert_eq!(Limits::unpack(word), Limits { core, maximum, core_times_out });
    }

    #[test]
    fn any_sizes_are_kept_up_to_the_limit_or_refused_whole(core in size(), maximum in size(), times_out: bool) {
        let pool = sized(1, 2).allow_core_thread_time_out(times_out).start();
        let expected = match (core.min(MAX_WORKERS), maximum.min(MAX_WORKERS)) {
            (_, 0) => Err(ConfigError::ZeroMaximum),
            (low, high) if low > high => Err(ConfigError::CoreAboveMaximum { core, maximum }),
            sizes => Ok(sizes),
        };
        prop_assert_eq!(sized(core, maximum).build().err(), expected.clone().err());
        prop_assert_eq!(pool.resize(core, maximum).err(), expected.clone().err());
        prop_assert_eq!((pool.core_pool_size(), pool.maximum_pool_size()), expected.unwrap_or((1, 2)));
        prop_assert_eq!(pool.allows_core_thread_time_out(), times_out);
    }

    #[test]
    fn time_saturates_and_never_wraps(start in nanos(), delay in prop_oneof![nanos().prop_map(Duration::from_nanos), any::<Duration>()]) {
        let (start, exact) = (Instant(start), u128::from(start) + delay.as_nanos());
        let end = start.plus(delay);
        prop_assert_eq!(u128::from(end.0), exact.min(u64::MAX.into()));
        prop_assert_eq!(end.since(start), if end == Instant::NEVER { Duration::MAX } else { delay });
        prop_assert!(start == Instant::NEVER || start.since(end).is_zero());
    }
}

#[test]
fn the_control_word_reads_as_counterexamples_show_it() {
    let shown = [0, 1 << 58 | 1, 2 << 58 | 1 << 29 | 3].map(|word| format!("{:?}", Snapshot(word)));
    assert_eq!(
        shown,
        [
            "RUNNING, 0 workers",
            "SHUTDOWN, 1 worker",
            "STOP, 3 workers (1 starting)"
        ]
    );
}
