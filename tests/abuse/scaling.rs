//! Ten times the workers or tasks take about ten times the memory. Times are printed, and not asserted.

use surepool::Queue;

use crate::process::{alone, heap};
use crate::support::*;

/// `job` gives the heap's size at its height.
fn assert_in_proportion(what: &str, full: usize, job: impl Fn(usize) -> usize) {
    let [tenth, whole] = [full / 10, full].map(|size| {
        let (before, start) = (heap(), Instant::now());
        let bytes = job(size) - before;
        eprintln!("{size} {what}: {:.0?}, {bytes} bytes", start.elapsed());
        bytes
    });
    assert!(whole <= 12 * tenth, "{tenth} bytes grew to {whole}");
}

fn queue_and_run(queue: Queue, tasks: usize) -> usize {
    static RAN: AtomicUsize = AtomicUsize::new(0);
    let (pool, gate) = busy(sized(1, 1).queue(queue));
    (0..tasks).for_each(|_| pool.execute(|| _ = RAN.fetch_add(1, SeqCst)).unwrap());
    let height = heap();
    assert_eq!(pool.queue_len(), tasks);
    gate.open();
    pool.close();
    assert_eq!(RAN.swap(0, SeqCst), tasks);
    height
}

fn assert_queues_scale(tasks: usize) {
    assert_in_proportion("queued tasks", tasks, |size| queue_and_run(Queue::unbounded(), size));
    assert_in_proportion("tasks in a priority queue", tasks, |size| {
        queue_and_run(Queue::priority(), size)
    });
}

#[test]
fn two_thousand_workers_start_all_work_at_once_and_end() {
    alone(|| {
        assert_in_proportion("workers", 2000, |workers| {
            let pool = sized(workers, workers).stack_size(128 << 10).start();
            assert_eq!(pool.prestart_all_core_threads(), workers);
            let gate = occupy(&pool, workers);
            let (height, handle) = (heap(), pool.handle());
            assert_eq!(pool.active_count(), workers);
            gate.open();
            settle(&pool);
            pool.close();
            assert_eq!((handle.completed_task_count(), handle.pool_size()), (workers as u64, 0));
            height
        });
    });
}

#[test]
fn a_hundred_thousand_queued_tasks() {
    alone(|| assert_queues_scale(100_000));
}

#[test]
#[ignore = "takes over a gigabyte"]
fn ten_million_queued_tasks() {
    alone(|| assert_queues_scale(10_000_000));
}
