//! The delay ordering, which only a scheduler can make, against a sorted list.

use proptest::prelude::*;

use crate::support::*;

proptest! {
    #[test]
    fn the_timers_that_are_left_come_out_by_deadline_and_then_by_arrival(
        timers in prop::collection::vec((prop::option::weighted(0.8, 1..6u32), any::<bool>()), 0..40),
    ) {
        let (pool, dropped) = (scheduler(1), Log::new());
        let delay = |hours: Option<u32>| hours.map_or(Duration::MAX, |hours| hours * HOUR);
        let schedule = |n: usize| pool.schedule(delay(timers[n].0), holding(on_drop(dropped.task(n)))).unwrap();
        let handles = Vec::from_iter((0..timers.len()).map(schedule));

        let (cancelled, mut kept): (Vec<_>, Vec<_>) = (0..timers.len()).partition(|n| timers[*n].1);
        prop_assert!(cancelled.iter().all(|n| handles[*n].cancel(false)));
        prop_assert_eq!(pool.queue_len(), kept.len());
        pool.shutdown_now().into_iter().for_each(drop);

        kept.sort_by_key(|n| delay(timers[*n].0));
        prop_assert_eq!(dropped.entries(), [cancelled, kept].concat());
    }
}
