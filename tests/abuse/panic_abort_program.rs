//! Built with `panic = "abort"` by the test in `panic_abort.rs`.

use std::io;
use std::time::Duration;

use surepool::{Queue, RejectionPolicy, executors, interrupt};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // None of the ways for a task to end early may rest on unwinding.
    let builder = executors::single_builder().queue(Queue::bounded(1));
    let pool = builder.rejection_policy(RejectionPolicy::DiscardOldest).build()?;
    let sleeper = pool.submit(|| interrupt::sleep(Duration::MAX))?;
    let (evicted, drained) = (pool.submit(|| ())?, pool.submit(|| ())?);
    pool.shutdown_now();
    assert!(sleeper.join()?.is_err() && evicted.is_cancelled() && drained.is_cancelled());
    pool.close();

    let barren = executors::single_builder().thread_factory(|_| Err(io::Error::other("out of threads")));
    assert!(barren.build()?.execute(|| ()).is_err());
    let timer = executors::single_scheduled().schedule(Duration::MAX, || ())?;
    assert!(timer.join().is_err());
    println!("only a panic is left");

    let outcome = executors::single().submit(|| panic!("the planned panic"))?.join();
    println!("survived {outcome:?}");
    Ok(())
}
