//! With a cfg and not its feature, or a feature and not its cfg, the pool is the ordinary one.

#![cfg(not(any(all(loom, feature = "loom"), all(shuttle, feature = "shuttle"))))]

use std::thread;

#[test]
fn a_task_runs_on_a_real_thread() {
    let pool = surepool::executors::single();
    let worker = pool.submit(|| thread::current().id()).unwrap().join().unwrap();
    assert_ne!(worker, thread::current().id());
}
