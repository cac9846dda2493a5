//! Workers that die as fast as they can be replaced.

use std::panic::resume_unwind;

use crate::process::{alone, peak_of_threads};
use crate::support::*;

const MAXIMUM: usize = 4;
const TASKS: u64 = 3000;

fn assert_threads_do_not_pile_up(shuts_down: bool) {
    let pool = fixed(MAXIMUM);
    let gate = occupy(&pool, MAXIMUM);
    (0..TASKS).for_each(|_| pool.execute(|| resume_unwind(Box::new(()))).unwrap());
    if shuts_down {
        pool.shutdown();
    }
    let peak = peak_of_threads(|| {
        gate.open();
        eventually(|| pool.panicked_count() == TASKS);
    });
    eprintln!("at most {peak} threads were alive at once");
    // A leaving thread still needs the processor to end, and a busy machine keeps some waiting.
    assert!(peak <= 25 * MAXIMUM);
}

#[test]
fn panicking_tasks_do_not_pile_up_threads() {
    alone(|| assert_threads_do_not_pile_up(false));
}

#[test]
fn panicking_tasks_do_not_pile_up_threads_after_shutdown() {
    alone(|| assert_threads_do_not_pile_up(true));
}
