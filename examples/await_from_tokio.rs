//! Awaits blocking work from a single-threaded tokio runtime, and cancels the work that takes too long.
//!
//! ```text
//! cargo run --release --example await_from_tokio
//! ```

// tokio is not built for the model checkers.
#[cfg(any(loom, shuttle))]
fn main() {}

#[cfg(not(any(loom, shuttle)))]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    use std::time::Duration;
    use surepool::{executors, interrupt};

    /// `None` if it was interrupted.
    fn count_primes(below: u64) -> Option<usize> {
        let is_prime = |n: u64| (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor));
        (2..below).try_fold(0, |count, n| {
            (!interrupt::is_interrupted()).then(|| count + usize::from(is_prime(n)))
        })
    }

    let pool = executors::cpu_bound();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    runtime.block_on(async {
        for below in [1_000, 100_000, u64::MAX] {
            let mut count = pool.submit(move || count_primes(below))?;
            // The runtime's one thread stays free, or this timer could not fire.
            match tokio::time::timeout(Duration::from_secs(1), &mut count).await {
                Ok(count) => println!("{} primes below {below}", count?.ok_or("interrupted")?),
                Err(_) => {
                    count.cancel(true);
                    println!("gave up on the primes below {below}");
                }
            }
        }
        Ok(())
    })
}
