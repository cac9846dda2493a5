//! A cancelled task keeps its place in the queue only until a submitter needs it.

use surepool::{PoolHandle, Queue, RejectReason, RejectionPolicy, Task, TaskHandle};

use crate::support::*;

fn queue_tasks<const N: usize>(pool: &PoolHandle) -> [TaskHandle<()>; N] {
    [(); N].map(|()| pool.submit(nothing).unwrap())
}

#[test]
fn a_submitter_gets_a_cancelled_tasks_place_before_any_policy_is_asked() {
    use RejectionPolicy::{Abort, Block, BlockFor, CallerRuns, Discard, DiscardOldest};
    let custom = RejectionPolicy::custom(|_, _| panic!("the policy was asked"));
    for policy in [Abort, CallerRuns, Discard, DiscardOldest, Block, BlockFor(HOUR), custom] {
        for builder in variants(sized(1, 1).rejection_policy(policy), orderings(2)) {
            let ((pool, gate), log) = (busy(builder), Log::new());
            assert!(queue_tasks::<2>(&pool).iter().all(|handle| handle.cancel(false)));
            (0..2).for_each(|n| pool.execute(log.task(n)).unwrap());
            assert_eq!((log.count(), pool.queue_len(), pool.rejected_count()), (0, 2, 0));
            gate.open();
            settle(&pool);
            assert_eq!(log.entries(), [0, 1]);
        }
    }
}

#[test]
fn each_need_frees_one_place_and_a_live_task_keeps_its_own() {
    for queue in orderings(4) {
        let (pool, _gate) = busy(sized(1, 1).queue(queue));
        let [live, cancelled @ ..] = queue_tasks::<4>(&pool);
        assert!(cancelled.iter().all(|handle| handle.cancel(false)));
        for _ in cancelled {
            pool.execute(nothing).unwrap();
            assert_eq!(pool.queue_len(), 4);
        }
        assert_eq!(reason(pool.execute(nothing)), RejectReason::Saturated);
        assert!(!live.is_done());
    }
}

#[test]
fn a_task_built_by_hand_gives_up_its_place_even_if_it_was_cancelled_before_it_was_queued() {
    for is_early in [false, true] {
        let (pool, _gate) = busy(sized(1, 1).queue(Queue::bounded(1)));
        let (task, handle) = Task::with_handle(nothing);
        assert!(!is_early || handle.cancel(false));
        pool.execute_task(task.with_tag("by hand")).unwrap();
        handle.cancel_handle().cancel(false);
        pool.execute(nothing).unwrap();
    }
}

#[test]
fn cancelled_tasks_above_a_lowered_capacity_all_give_way() {
    let (pool, _gate) = busy(sized(1, 1).queue(Queue::bounded(3)));
    assert!(queue_tasks::<3>(&pool).iter().all(|handle| handle.cancel(false)));
    pool.set_queue_capacity(1).unwrap();
    pool.execute(nothing).unwrap();
    assert_eq!(pool.queue_len(), 1);
}

#[test]
fn each_cancel_admits_one_submitter_that_is_already_blocked() {
    for policy in [RejectionPolicy::Block, RejectionPolicy::BlockFor(HOUR)] {
        for queue in orderings(2) {
            let (pool, _gate) = busy(sized(1, 1).queue(queue).rejection_policy(policy.clone()));
            let queued = queue_tasks::<2>(&pool);
            let [first, second] = [pool.handle(), pool.handle()].map(|pool| asleep_in(move || pool.execute(nothing)));
            queued[1].cancel(false);
            first.join().unwrap().unwrap();
            stays(|| !second.is_finished());
            queued[0].cancel(true);
            second.join().unwrap().unwrap();
        }
    }
}

#[test]
fn discard_oldest_spares_a_live_task_while_a_cancelled_one_holds_a_place() {
    for queue in orderings(2) {
        let (pool, gate) = busy(
            sized(1, 1)
                .queue(queue)
                .rejection_policy(RejectionPolicy::DiscardOldest),
        );
        let [oldest, newest] = queue_tasks(&pool);
        newest.cancel(false);
        pool.execute(nothing).unwrap();
        gate.open();
        oldest.join().unwrap();
    }
}

#[test]
fn a_pool_that_can_still_add_a_thread_does_that_first() {
    let (pool, _gate) = busy(sized(1, 2).queue(Queue::bounded(1)));
    pool.submit(nothing).unwrap().cancel(false);
    let _second = occupy(&pool, 1);
    assert_eq!((pool.pool_size(), pool.queue_len()), (2, 1));
}

#[test]
fn until_its_place_is_needed_a_cancelled_task_is_counted_and_can_be_purged() {
    let (pool, _gate) = busy(sized(1, 1).queue(Queue::bounded(3)));
    assert!(queue_tasks::<2>(&pool).iter().all(|handle| handle.cancel(false)));
    pool.execute(nothing).unwrap();
    assert_eq!((pool.queue_len(), pool.task_count()), (3, 4));
    pool.purge();
    assert_eq!((pool.queue_len(), pool.task_count()), (1, 2));
}

#[test]
fn a_place_that_was_purged_is_not_given_out_twice() {
    let (pool, _gate, queued) = saturated(RejectionPolicy::Abort);
    queued.cancel(false);
    pool.purge();
    pool.execute(nothing).unwrap();
    assert_eq!(reason(pool.execute(nothing)), RejectReason::Saturated);
}
