//! The operating system really refusing threads. The limit is on address space, since root is exempt from the one on
//! processes, and the stacks are so large that only they run into it.

use std::error::Error;
use std::io;

use rlimit::Resource;
use surepool::{Queue, RejectReason, executors};

use crate::process::alone;
use crate::support::*;

const STACK: usize = 1 << 30;

/// Runs `body` in a process with room for at most `stacks` workers.
fn with_room_for<T>(stacks: usize, body: impl FnOnce() -> T) -> T {
    let (soft, hard) = Resource::AS.get().unwrap();
    Resource::AS
        .set((stacks * STACK + STACK * 9 / 10) as u64, hard)
        .unwrap();
    let result = body();
    Resource::AS.set(soft, hard).unwrap();
    result
}

#[test]
fn with_no_thread_the_task_comes_back_and_runs_once_the_limit_is_lifted() {
    alone(|| {
        let (pool, log) = (sized(2, 2).stack_size(STACK).start(), Log::new());
        let timers = executors::scheduled_builder(1).stack_size(STACK).start();
        let rejections = with_room_for(0, || {
            assert_eq!(pool.prestart_all_core_threads(), 0);
            [pool.execute(log.task(())), timers.execute(log.task(()))].map(Result::unwrap_err)
        });
        for rejected in rejections {
            assert_eq!(rejected.reason(), RejectReason::SpawnFailed);
            let cause = rejected.source().unwrap().downcast_ref::<io::Error>().unwrap();
            assert!(cause.raw_os_error().is_some());
            pool.execute_task(rejected.into_task()).unwrap();
        }
        pool.close();
        assert_eq!(log.count(), 2);
    });
}

#[test]
fn a_pool_that_gets_fewer_threads_than_it_wants_runs_all_that_it_accepted() {
    alone(|| {
        let (pool, log) = (
            sized(8, 16).queue(Queue::bounded(50)).stack_size(STACK).start(),
            Log::new(),
        );
        with_room_for(2, || {
            let (gate, mut accepted) = (Gate::closed(), 0);
            let refusal = loop {
                // Each kills its worker, which cannot be replaced while its own stack is still there.
                let write = log.task(());
                match pool.execute(gate.then(move || (write(), fail()).0)) {
                    Ok(()) => accepted += 1,
                    Err(rejected) => break rejected.reason(),
                }
            };
            assert_eq!(
                (refusal, accepted, pool.pool_size()),
                (RejectReason::SpawnFailed, 52, 2)
            );
            gate.open();
            eventually(|| log.count() == accepted);
            pool.close();
        });
    });
}
