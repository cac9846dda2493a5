//! G8's memory ordering, on loom's own objects with no monitor and no reduction, so that loom tracks causality.

#![cfg(loom)]

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use loom::cell::Cell;
use surepool::executors;
use surepool_models::search::say;

/// Memory with no synchronisation of its own. loom fails the model if two accesses are not ordered.
struct Plain(Cell<u32>);

// SAFETY: loom runs one thread at a time, and checks each access before it is made.
#[expect(unsafe_code)]
unsafe impl Sync for Plain {}

/// Ignores the `LOOM_*` variables.
pub fn unbounded_loom() -> loom::model::Builder {
    let mut builder = loom::model::Builder::new();
    (builder.preemption_bound, builder.max_permutations, builder.max_duration) = (None, None, None);
    (builder.checkpoint_file, builder.max_branches) = (None, 10_000);
    builder
}

fn check(variant: &str, is_queued: bool, preemption_bound: Option<usize>) {
    let executions = Arc::new(AtomicU64::new(0));
    let counted = executions.clone();
    let mut loom = unbounded_loom();
    loom.preemption_bound = preemption_bound;
    loom.check(move || {
        counted.fetch_add(1, Ordering::SeqCst);
        let pool = executors::single();
        if is_queued {
            pool.prestart_core_thread();
        }
        let memory = Arc::new(Plain(Cell::new(0)));
        let for_task = memory.clone();
        memory.0.set(1);
        let handle = pool.submit(move || for_task.0.replace(2)).unwrap();
        assert_eq!(handle.join().unwrap(), 1);
        assert_eq!(memory.0.get(), 2);
        loom::skip_branch();
    });
    let executions = executions.load(Ordering::SeqCst);
    assert!(executions > 1);
    let extent = preemption_bound.map_or("exhaustive".to_owned(), |bound| format!("preemption bound {bound}"));
    say(&format!(
        "model visibility [{variant}]: {executions} executions, {extent} up to the join; no reductions"
    ));
}

#[test]
fn writes_before_submit_reach_the_task_and_its_writes_reach_the_joiner() {
    check("a worker's first task", false, None);
    check("through the queue", true, Some(4));
}
