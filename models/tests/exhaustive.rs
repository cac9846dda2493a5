//! An exhaustive search loses no outcome to a value that cannot be hashed, and fails if a hash leaves out too much.

#![cfg(loom)]

use std::collections::BTreeSet;
use std::error::Error;
use std::hash::{Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fs, io};

use surepool::internals::{self, Instant, Word};
use surepool::{
    Builder, PoolHandle, Queue, RejectionPolicy, ScheduledThreadPoolExecutor, Task, ThreadPoolExecutor, WorkerThread,
};
use surepool_models::lab::{Does, Lab};
use surepool_models::search::{self, Failure, Latch, Plan, Scenario, Strategy, reached};

const OUTCOME: &str = "outcome: ";
const TICK: Duration = Duration::from_secs(1);

fn one_thread() -> Builder {
    ThreadPoolExecutor::builder().core_pool_size(1).maximum_pool_size(1)
}

fn search(scenario: impl Fn() + Send + Sync + 'static) -> Result<BTreeSet<String>, Box<Failure>> {
    let scenario: Scenario = Arc::new(scenario);
    let reached = Plan::new(Strategy::Systematic).search(&scenario)?.reached;
    let outcomes = reached.iter().filter_map(|text| text.strip_prefix(OUTCOME));
    Ok(outcomes.map(str::to_owned).collect())
}

#[track_caller]
fn assert_outcomes<const N: usize>(expected: [&str; N], scenario: impl Fn() + Send + Sync + 'static) {
    let outcomes = search(scenario).unwrap_or_else(|failure| panic!("{failure}"));
    assert_eq!(outcomes, expected.map(str::to_owned).into());
}

fn report(outcome: impl ToString) {
    reached(&format!("{OUTCOME}{}", outcome.to_string()));
}

/// Reports what `look` sees in the final state, which a run that was cut off does not get to do.
fn finish<T: ToString>(lab: Lab, look: impl FnOnce(&Lab) -> T) {
    lab.finish_after(|lab| report(look(lab)));
}

fn finish_without_a_pool<T: ToString>(look: impl FnOnce() -> T) {
    search::quiesce();
    if search::end_exploring() {
        report(look());
    }
}

/// Begins exploring. The count is 1 or 0, as the schedule has it.
fn begin_with_a_coin(lab: &Lab) -> Latch {
    let coin = Latch::new(1);
    lab.begin();
    lab.spawn(move |_| coin.count_down());
    coin
}

fn word() -> (Arc<Word>, Arc<Word>) {
    let word = Arc::new(Word::new("seen", 9));
    (word.clone(), word)
}

fn saturated() -> Lab {
    let lab = Lab::new(one_thread().queue(Queue::synchronous()));
    lab.execute("busy", Does::WaitAt(lab.gate(1))).unwrap();
    lab.allow_drop("a");
    lab.begin();
    lab
}

struct BadlyHashed(u64);

impl Hash for BadlyHashed {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

mod no_outcome_is_lost_to {
    use super::*;

    #[test]
    fn a_write_that_leaves_the_hash_unchanged() {
        assert_outcomes(["0", "1"], || {
            let data = Arc::new(internals::Mutex::new("data", BadlyHashed(0)));
            let for_setter = data.clone();
            search::begin_exploring();
            search::spawn(move || for_setter.lock(|data| data.0 = 1));
            let seen = data.lock(|data| data.0);
            finish_without_a_pool(|| seen);
        });
    }

    #[test]
    fn a_read_of_a_word_that_never_changes() {
        assert_outcomes(["(0, 0)", "(0, 1)", "(1, 1)"], || {
            let (constant, seconds) = (Word::new("constant", 0), |time: Instant| {
                time.since(Instant::START).as_secs()
            });
            search::begin_exploring();
            search::spawn(|| search::advance_clock(TICK));
            let before = internals::now();
            constant.load();
            let after = search::learn(search::peek_clock());
            finish_without_a_pool(|| format!("{:?}", (seconds(before), seconds(after))));
        });
    }

    #[test]
    fn the_rejection_policy() {
        let set = |lab: &Lab| lab.set_rejection_policy(RejectionPolicy::Discard);
        let execute = |lab: &Lab| _ = lab.execute("a", Does::Return);
        let orders: [[fn(&Lab); 2]; 2] = [[set, execute], [execute, set]];
        for [first, second] in orders {
            assert_outcomes(["Some(Dropped)", "Some(HandedBack)"], move || {
                let lab = saturated();
                lab.spawn(first);
                second(&lab);
                finish(lab, |lab| format!("{:?}", lab.fate("a")));
            });
        }
    }

    #[test]
    fn a_custom_policy() {
        assert_outcomes(["false", "true"], || {
            let lab = saturated();
            lab.spawn(|lab| lab.set_rejection_policy(RejectionPolicy::custom(|_, _| Ok(()))));
            lab.set_rejection_policy(RejectionPolicy::custom(|rejected, _| Err(rejected)));
            finish(lab, |lab| lab.execute("a", Does::Return).is_ok());
        });
    }

    #[test]
    fn the_factory() {
        assert_outcomes(["false", "true"], || {
            let lab = Lab::new(one_thread().thread_factory(WorkerThread::spawn));
            lab.begin();
            lab.spawn(|lab| lab.set_thread_factory(WorkerThread::spawn));
            lab.set_thread_factory(|_| Err(io::ErrorKind::OutOfMemory.into()));
            finish(lab, |lab| lab.prestart_core_thread());
        });
    }

    #[test]
    fn a_hooks_panic() {
        assert_outcomes(["contained", "passed on"], || {
            let hook = || resume_unwind(Box::new("a planned panic"));
            let pool = one_thread().terminated(hook).build().unwrap();
            pool.prestart_core_thread();
            search::quiesce();
            search::begin_exploring();
            let closed = catch_unwind(AssertUnwindSafe(|| drop(pool)));
            finish_without_a_pool(|| closed.map_or("passed on", |()| "contained"));
        });
    }

    #[test]
    fn a_tasks_result() {
        assert_outcomes(["0", "1"], || {
            let lab = Lab::new(one_thread());
            let coin = begin_with_a_coin(&lab);
            let handle = PoolHandle::submit(&lab, move || coin.count()).unwrap();
            finish(lab, |_| handle.join().unwrap());
        });
    }

    #[test]
    fn a_tasks_panic() {
        assert_outcomes(["0", "1"], || {
            let lab = Lab::new(one_thread());
            let coin = begin_with_a_coin(&lab);
            let task = move || -> u64 { resume_unwind(Box::new(coin.count().to_string())) };
            let handle = PoolHandle::submit(&lab, task).unwrap();
            finish(lab, |_| handle.join().unwrap_err().panic_message().unwrap().to_owned());
        });
    }

    #[test]
    fn a_task_made_by_a_worker() {
        assert_outcomes(["0", "1"], || {
            let (lab, (seen, to_see)) = (Lab::new(one_thread()), word());
            let (gate, pool) = (lab.gate(1), PoolHandle::clone(&lab));
            let coin = begin_with_a_coin(&lab);
            let parent = move || {
                let side = coin.count();
                pool.execute(move || gate.wait()).unwrap();
                pool.execute(move || seen.store(side)).unwrap();
            };
            PoolHandle::execute(&lab, parent).unwrap();
            search::quiesce();
            gate.open();
            finish(lab, |_| to_see.load());
        });
    }

    /// Has a caller, which then ends, queue a task behind a busy worker.
    fn queue_from_a_caller(lab: &Lab, task: impl FnOnce(u64) -> Task + Send + 'static) {
        let gate = lab.gate(1);
        lab.execute("busy", Does::WaitAt(gate)).unwrap();
        let coin = begin_with_a_coin(lab);
        lab.spawn(move |lab| PoolHandle::execute_task(lab, task(coin.count())).unwrap());
        search::quiesce();
        gate.open();
    }

    #[test]
    fn a_task_made_by_a_caller_that_has_ended() {
        assert_outcomes(["0", "1"], || {
            let (lab, (seen, to_see)) = (Lab::new(one_thread()), word());
            queue_from_a_caller(&lab, |side| Task::new(move || seen.store(side)));
            finish(lab, |_| to_see.load());
        });
    }

    #[test]
    fn a_label_that_is_changed() {
        assert_outcomes(["0", "1"], || {
            let (seen, to_see) = word();
            let lab = Lab::new(one_thread().before_execute(move |task| seen.store(task.priority() as u64)));
            let task = Task::new(|| {}).with_priority(7);
            queue_from_a_caller(&lab, |side| task.with_priority(side as i32));
            finish(lab, |_| to_see.load());
        });
    }

    #[test]
    fn the_key_of_a_custom_ordering() {
        assert_outcomes(["0", "1"], || {
            let (coin, (seen, to_see)) = (Latch::new(1), word());
            let key = move |task: &Task| if task.priority() == 0 { 2 * coin.count() } else { 1 };
            let lab = Lab::new(one_thread().queue(Queue::custom(key)));
            let gate = lab.gate(1);
            lab.execute("busy", Does::WaitAt(gate)).unwrap();
            let task = |number, seen: Arc<Word>| Task::new(move || seen.store(number as u64)).with_priority(number);
            lab.begin();
            lab.spawn(move |_| coin.count_down());
            PoolHandle::execute_task(&lab, task(0, seen.clone())).unwrap();
            search::quiesce();
            PoolHandle::execute_task(&lab, task(1, seen)).unwrap();
            gate.open();
            finish(lab, |_| to_see.load());
        });
    }

    #[test]
    fn what_a_periodic_task_keeps_between_firings() {
        assert_outcomes(["0", "1"], || {
            let (lab, (seen, to_see)) = (Lab::scheduled(ScheduledThreadPoolExecutor::builder()), word());
            let (coin, mut kept) = (begin_with_a_coin(&lab), None);
            let task = move || match kept {
                None => kept = Some(coin.count()),
                Some(side) => seen.store(side),
            };
            let _handle = lab.scheduler().schedule_at_fixed_rate(Duration::ZERO, TICK, task);
            search::quiesce();
            search::advance_clock(TICK);
            finish(lab, |_| to_see.load());
        });
    }

    #[test]
    fn the_error_of_a_spawn() {
        assert_outcomes(["0", "1"], || {
            let coin = Latch::new(1);
            let lab = Lab::new(one_thread().thread_factory(move |_| Err(io::Error::other(coin.count().to_string()))));
            lab.begin();
            lab.spawn(move |_| coin.count_down());
            let rejected = PoolHandle::execute(&lab, || {}).unwrap_err();
            finish(lab, |_| rejected.source().unwrap().to_string());
        });
    }

    #[test]
    fn what_a_new_thread_captures() {
        assert_outcomes(["0", "1"], || {
            let (coin, gate, (seen, to_see)) = (Latch::new(1), Latch::new(1), word());
            search::begin_exploring();
            search::spawn(move || coin.count_down());
            search::spawn(move || {
                let side = coin.count();
                let body = move || {
                    gate.wait();
                    seen.store(side);
                };
                internals::spawn(Some(1), String::new(), None, body).unwrap();
            });
            search::quiesce();
            gate.open();
            finish_without_a_pool(|| to_see.load());
        });
    }
}

mod the_search_fails_if {
    use super::*;

    #[track_caller]
    fn assert_unsound(expected: &str, scenario: impl Fn() + Send + Sync + 'static) {
        let failure = search(scenario).expect_err("the search cannot be trusted");
        assert_eq!(failure.guarantee, "exhaustiveness", "{failure}");
        assert!(failure.message.contains(expected), "{failure}");
    }

    #[test]
    fn locked_data_is_left_out_of_its_hash() {
        let place = format!("{}:{}", file!(), line!() + 8);
        assert_unsound(&place, || {
            let data = Arc::new(internals::Mutex::new("data", BadlyHashed(0)));
            search::begin_exploring();
            for (value, data) in [(1, data.clone()), (2, data.clone())] {
                search::spawn(move || data.lock(|data| data.0 = value));
            }
            search::quiesce();
            let seen = data.lock(|data| data.0);
            finish_without_a_pool(|| seen);
        });
    }

    #[test]
    fn a_mark_hides_what_its_caller_learns() {
        assert_unsound("two different states", || {
            let (coin, (seen, _), mut side) = (Latch::new(1), word(), 0);
            search::begin_exploring();
            search::spawn(move || coin.count_down());
            internals::traced("leaky", || side = coin.count());
            search::quiesce();
            seen.store(side);
            finish_without_a_pool(|| seen.load());
        });
    }

    #[test]
    fn a_bounded_pass_reaches_more() {
        assert_unsound("misses a state, which the pass with preemption bound", || {
            let order = race_behind_its_back(1, |order| _ = search::learn(order.len()));
            finish_without_a_pool(|| order.lock().unwrap().len());
        });
    }

    #[test]
    fn a_random_schedule_reaches_more() {
        assert_unsound("which a random schedule reaches", || {
            let order = race_behind_its_back(12, |_| {});
            finish_without_a_pool(|| order.lock().unwrap().chunk_by(u8::eq).count() > 6);
        });
    }

    /// Two threads take steps that commute, and note their order where the search cannot see it.
    fn race_behind_its_back(steps: usize, look: fn(&[u8])) -> Arc<Mutex<Vec<u8>>> {
        let order = Arc::new(Mutex::new(Vec::new()));
        search::begin_exploring();
        for thread in [0, 1] {
            let (order, (own, _)) = (order.clone(), word());
            search::spawn(move || {
                for _ in 0..steps {
                    own.increment();
                    order.lock().unwrap().push(thread);
                    look(&order.lock().unwrap());
                }
                own.load();
            });
        }
        order
    }

    #[test]
    fn two_pools_have_workers() {
        assert_unsound("two threads are called worker 1", || {
            let pools = [one_thread().build().unwrap(), one_thread().build().unwrap()];
            pools.iter().for_each(|pool| _ = pool.prestart_core_thread());
        });
    }
}

#[test]
fn each_hash_that_is_written_by_hand_says_why() {
    let mut paths = vec![PathBuf::from("src"), PathBuf::from("../src")];
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
            continue;
        }
        let text = fs::read_to_string(&path).unwrap();
        for (line, next) in text.lines().zip(text.lines().skip(1)) {
            let is_by_hand = line.starts_with("impl") && line.contains("Hash for ");
            assert!(!is_by_hand || next.contains("///"), "{}: {line}", path.display());
        }
    }
}
