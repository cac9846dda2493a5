//! Runs the sequential scenarios on two published pools, and compares each with this one:
//!
//! ```sh
//! cargo run -p jdk-audit --example other_pools
//! ```
//!
//! Neither pool sets out to match the JDK, so what this prints are differences, not bugs. It needs Linux, whose /proc
//! tells when their threads are asleep.

#[cfg(any(loom, shuttle))]
fn main() {}

#[cfg(not(any(loom, shuttle)))]
fn main() -> jdk_audit::Result<()> {
    on_threads::report::<on_threads::Threadpool>("threadpool")?;
    on_threads::report::<on_threads::RustyPool>("rusty_pool")
}

#[cfg(not(any(loom, shuttle)))]
mod on_threads {
    use std::fs;

    use scenarios::format::{Call, Kind, LONG, Pool, Queue, Scenario};
    use scenarios::sequential::{Stage, Subject, compare_with};
    use scenarios::transcript::Observations;

    pub struct Threadpool(threadpool::ThreadPool, Stage);

    impl Subject for Threadpool {
        fn build(pool: &Pool, stage: &Stage) -> Option<Self> {
            let is_fixed = is_plain(pool) && pool.core == pool.maximum;
            is_fixed.then(|| Self(threadpool::ThreadPool::new(pool.core), stage.clone()))
        }

        fn has_call(call: &Call) -> bool {
            matches!(call, Call::Execute(_))
        }

        fn perform(&self, call: &Call) -> String {
            self.0.execute(self.1.job(&call.tasks()[0]));
            "ok".to_owned()
        }

        fn is_quiet(&self) -> bool {
            all_other_threads_sleep()
        }

        fn observe(&self, seen: &mut Observations) {
            seen.set("active_count", self.0.active_count());
            seen.set("queue_len", self.0.queued_count());
        }
    }

    pub struct RustyPool(rusty_pool::ThreadPool, Stage);

    impl Subject for RustyPool {
        fn build(pool: &Pool, stage: &Stage) -> Option<Self> {
            let build = || rusty_pool::ThreadPool::new(pool.core, pool.maximum, pool.keep_alive);
            is_plain(pool).then(|| Self(build(), stage.clone()))
        }

        fn has_call(call: &Call) -> bool {
            matches!(call, Call::Execute(_))
        }

        fn perform(&self, call: &Call) -> String {
            self.0
                .try_execute(self.1.job(&call.tasks()[0]))
                .map_or("rejected", |()| "ok")
                .to_owned()
        }

        fn is_quiet(&self) -> bool {
            all_other_threads_sleep()
        }

        fn observe(&self, seen: &mut Observations) {
            let size = self.0.get_current_worker_count();
            seen.set("pool_size", size);
            seen.set("active_count", size - self.0.get_idle_worker_count());
        }
    }

    fn is_plain(pool: &Pool) -> bool {
        pool.kind == Kind::Pool && pool.queue == Queue::Unbounded && pool.keep_alive >= LONG
    }

    /// Looks twice, so that a thread which woke another and went to sleep between two readings is not missed.
    fn all_other_threads_sleep() -> bool {
        let look = || {
            let threads = fs::read_dir("/proc/self/task").expect("this example needs Linux");
            let statuses = threads
                .flatten()
                .map(|thread| fs::read_to_string(thread.path().join("status")));
            // The thread that looks is always running.
            let others = statuses.skip(1).map(|status| {
                let is_telling = |line: &&str| line.starts_with("State:") || line.contains("ctxt_switches");
                status
                    .unwrap_or_default()
                    .lines()
                    .filter(is_telling)
                    .collect::<String>()
            });
            others.collect::<Vec<_>>()
        };
        let first = look();
        first.iter().all(|thread| thread.contains("(sleeping)")) && first == look()
    }

    pub fn report<S: Subject>(name: &str) -> jdk_audit::Result<()> {
        for path in scenarios::shipped("sequential")? {
            let scenario = Scenario::read(&path)?;
            let file = path.file_name().unwrap_or_default().display();
            print!(
                "{name}, {file}: {}",
                compare_with::<S>(&scenario).to_text(&scenario, name)
            );
        }
        Ok(())
    }
}
