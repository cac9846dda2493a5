//! The interrupt flag.

use surepool::{Interrupted, interrupt};

use crate::support::*;

#[test]
fn one_query_leaves_the_flag_and_the_other_clears_it() {
    assert!(!interrupt::is_interrupted() && !interrupt::interrupted());
    interrupt::interrupt_self();
    interrupt::interrupt_self();
    assert!(interrupt::is_interrupted() && interrupt::is_interrupted());
    assert!(!thread::spawn(interrupt::is_interrupted).join().unwrap());
    assert!(interrupt::interrupted() && !interrupt::interrupted());
}

#[test]
fn sleep_lasts_its_time_even_if_the_thread_is_unparked() {
    watch();
    for time in [Duration::ZERO, MOMENT] {
        thread::current().unpark();
        let start = Instant::now();
        assert_eq!(interrupt::sleep(time), Ok(()));
        assert!(start.elapsed() >= time);
    }
}

#[test]
fn sleep_fails_on_a_pending_interrupt_and_clears_it() {
    watch();
    for time in [Duration::ZERO, Duration::MAX] {
        interrupt::interrupt_self();
        assert_eq!(interrupt::sleep(time), Err(Interrupted));
        assert!(!interrupt::is_interrupted());
    }
    assert_mentions(Interrupted, &["interrupted"]);
}

#[test]
fn a_worker_with_its_flag_set_still_takes_the_next_task() {
    let pool = fixed(1);
    let interrupted = || {
        interrupt::interrupt_self();
        this_thread()
    };
    let worker = pool.submit(interrupted).unwrap().join().unwrap();
    settle(&pool);
    assert_eq!(pool.submit(this_thread).unwrap().join().unwrap(), worker);
}
