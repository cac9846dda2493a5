//! Small programs whose behaviours are known, which show that the sync layer and the search find all of them and no
//! others. Most stand for a way in which the checkers' own types fall short.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use surepool::internals::{Instant, Mutex, Signal, Word, now};
use surepool_models::search::{
    Failure, Latch, Plan, Reductions, Report, Scenario, Strategy, begin_exploring, quiesce, reached, spawn,
};

fn plan() -> Plan {
    Plan::new(if cfg!(loom) {
        Strategy::Systematic
    } else {
        Strategy::Random { seed: 1, runs: 5_000 }
    })
}

fn search(plan: Plan, program: impl Fn() + Send + Sync + 'static) -> Result<Report, Box<Failure>> {
    let scenario: Scenario = Arc::new(move || {
        begin_exploring();
        program();
    });
    plan.search(&scenario)
}

fn outcomes(plan: Plan, program: impl Fn() + Send + Sync + 'static) -> Vec<String> {
    search(plan, program).unwrap().reached.into_iter().collect()
}

fn words() -> Arc<[Word; 3]> {
    Arc::new(["x", "y", "z"].map(|name| Word::new(name, 0)))
}

/// loom's own atomics run one execution of this, and never show the reader the new value.
#[test]
fn a_load_sees_both_sides_of_a_load_and_cas() {
    let seen = outcomes(plan(), || {
        let words = words();
        let other = words.clone();
        spawn(move || _ = other[0].compare_and_set(other[0].load(), 1));
        reached(&words[0].load().to_string());
    });
    assert_eq!(seen, ["0", "1"]);
}

/// The same with no monitor, as in a user's own model.
#[cfg(loom)]
#[test]
fn a_load_sees_both_sides_of_a_load_and_cas_in_a_plain_model() {
    static SEEN: std::sync::Mutex<BTreeSet<u64>> = std::sync::Mutex::new(BTreeSet::new());
    crate::visibility::unbounded_loom().check(|| {
        let words = words();
        let other = words.clone();
        let writer = loom::thread::spawn(move || other[0].compare_and_set(other[0].load(), 1));
        let value = words[0].load();
        SEEN.lock().unwrap().insert(value);
        writer.join().unwrap();
    });
    assert_eq!(*SEEN.lock().unwrap(), BTreeSet::from([0, 1]));
}

/// loom treats `SeqCst` as `AcqRel`, and so lets both threads read 0.
#[test]
fn words_are_sequentially_consistent() {
    let seen = outcomes(plan(), || {
        let words = words();
        let other = words.clone();
        spawn(move || {
            other[0].store(1);
            other[2].store(other[1].load());
        });
        words[1].store(1);
        let mine = words[0].load();
        quiesce();
        reached(&format!("{mine}{}", words[2].load()));
    });
    assert_eq!(seen, ["01", "10", "11"]);
}

/// Three threads of two steps each have 6!/(2!2!2!) = 90 interleavings, also when one of them has to be woken first.
#[test]
fn every_interleaving_is_found() {
    for reductions in [Reductions::NONE, Reductions::ALL] {
        let orders = outcomes(Plan { reductions, ..plan() }, || {
            let (log, start) = (Arc::new(Mutex::new("log", String::new())), Latch::new(1));
            let steps = |name: char| {
                let log = log.clone();
                move || (0..2).for_each(|_| log.lock(|log| log.push(name)))
            };
            let woken = steps('a');
            spawn(move || {
                start.wait();
                woken();
            });
            spawn(steps('b'));
            start.open();
            steps('c')();
            quiesce();
            reached(&log.lock(|log| log.clone()));
        });
        assert_eq!(orders.into_iter().collect::<BTreeSet<_>>().len(), 90);
    }
}

fn timed_wait_racing_a_signal() {
    let signal = Arc::new(Signal::new(None, 0));
    let other = signal.clone();
    let deadline = Instant::after(Duration::from_secs(1));
    spawn(move || other.raise(1, 0));
    let bits = signal.take(1, deadline);
    reached(&format!("bits {bits}, deadline passed: {}", now() >= deadline));
}

/// Neither checker's own timed waits ever time out.
#[test]
fn a_timed_wait_expires_only_within_the_budget_and_moves_the_clock() {
    assert_eq!(
        outcomes(plan(), timed_wait_racing_a_signal),
        ["bits 1, deadline passed: false"]
    );
    assert_eq!(
        outcomes(Plan { expiries: 1, ..plan() }, timed_wait_racing_a_signal),
        ["bits 0, deadline passed: true", "bits 1, deadline passed: false"]
    );
}

/// The worker's lock. loom's own `try_lock` never fails in such a program.
#[test]
fn a_conditional_raise_both_succeeds_and_fails() {
    let seen = outcomes(plan(), || {
        let signal = Arc::new(Signal::new(None, 0));
        let owner = signal.clone();
        spawn(move || {
            owner.update(|word| Some(word | 2));
            owner.update(|word| Some(word & !2));
        });
        signal.raise(1, 2);
        quiesce();
        reached(&signal.load().to_string());
    });
    assert_eq!(seen, ["0", "1"]);
}

/// Unparking a thread that is blocked on a mutex crashes loom.
#[test]
fn a_signal_for_a_thread_blocked_on_a_lock_is_kept() {
    let seen = outcomes(plan(), || {
        let shared = Arc::new((Mutex::new("lock", ()), Signal::new(None, 0)));
        let other = shared.clone();
        spawn(move || {
            other.0.lock(|()| {});
            reached(&other.1.take(1, Instant::NEVER).to_string());
        });
        shared.0.lock(|()| (0..2).for_each(|_| shared.1.raise(1, 0)));
    });
    assert_eq!(seen, ["1"]);
}

#[test]
fn a_lost_wake_up_is_a_failure() {
    let failure = search(plan(), || {
        let shared = Arc::new((Word::new("waiting", 0), Signal::new(None, 0)));
        let other = shared.clone();
        spawn(move || {
            if other.0.load() == 1 {
                other.1.raise(1, 0);
            }
        });
        shared.0.store(1);
        shared.1.take(1, Instant::NEVER);
    });
    assert_eq!(failure.unwrap_err().guarantee, "deadlock");
}

#[test]
fn locks_taken_in_both_orders_are_a_failure() {
    let failure = search(plan(), || {
        let locks = Arc::new([Mutex::new("first", ()), Mutex::new("second", ())]);
        let other = locks.clone();
        spawn(move || other[1].lock(|()| other[0].lock(|()| {})));
        locks[0].lock(|()| locks[1].lock(|()| {}));
    });
    assert_eq!(failure.unwrap_err().guarantee, "deadlock");
}

/// The pool catches panics, and would take a failed assertion for a task's.
#[test]
fn an_assertion_inside_a_task_is_a_failure() {
    let failure = search(plan(), || {
        let pool = surepool::executors::single();
        pool.execute(|| assert_eq!(now(), Instant::NEVER)).unwrap();
    });
    assert_eq!(failure.unwrap_err().guarantee, "assertion");
}

/// loom reads its limits from the environment, and passes in silence when it reaches one.
#[cfg(loom)]
#[test]
fn loom_variables_cannot_cut_a_search_short() {
    let mut rerun = std::process::Command::new(std::env::current_exe().unwrap());
    rerun.args(["--exact", "litmus::every_interleaving_is_found"]);
    rerun.envs([
        ("LOOM_MAX_PREEMPTIONS", "0"),
        ("LOOM_MAX_PERMUTATIONS", "1"),
        ("LOOM_MAX_DURATION", "0"),
    ]);
    let output = rerun.env("LOOM_CHECKPOINT_INTERVAL", "1").output().unwrap();
    assert!(
        String::from_utf8_lossy(&output.stdout).contains("1 passed"),
        "{output:?}"
    );
}
