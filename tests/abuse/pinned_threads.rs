//! Workers that are pinned to one core.

use surepool::{ThreadPoolExecutor, executors};

use crate::process::alone;
use crate::support::*;

#[test]
fn a_pinned_worker_does_not_shrink_later_pools() {
    // Alone, so that the worker is the first in its process to wait.
    alone(|| {
        let (cores, sleep) = (thread::available_parallelism().unwrap().get(), Sleep::default());
        let for_worker = sleep.clone();
        let builder = sized(1, 1).thread_factory(move |worker| {
            let sleep = for_worker.clone();
            thread::Builder::new().spawn(move || {
                assert!(core_affinity::set_for_current(
                    core_affinity::get_core_ids().unwrap()[0]
                ));
                sleep.watch_this_thread();
                worker.run();
            })
        });
        let pinned = builder.start();
        assert!(pinned.prestart_core_thread());
        sleep.await_begun();
        pinned
            .submit(|| executors::cpu_bound().close())
            .unwrap()
            .join()
            .unwrap();

        let later = [
            ThreadPoolExecutor::builder().start(),
            executors::cpu_bound(),
            executors::io_bound(),
        ];
        assert_eq!(later.map(|pool| pool.core_pool_size()), [cores, cores + 1, 2 * cores]);
    });
}
