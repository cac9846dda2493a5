//! Runs random scenarios on the pool under shuttle, and writes what each thread did to standard output, for
//! proofs/Replay to follow through the specification. docs/proofs.md describes the log.

use std::process::ExitCode;

#[cfg(all(shuttle, not(loom)))]
mod calls;
#[cfg(all(shuttle, not(loom)))]
mod log;
#[cfg(all(shuttle, not(loom)))]
mod projection;
#[cfg(all(shuttle, not(loom)))]
mod scenario;

fn main() -> ExitCode {
    let numbers: Result<Vec<u64>, _> = std::env::args().skip(1).map(|text| text.parse()).collect();
    let outcome = match numbers.as_deref() {
        Ok(&[executions, seed]) => write_log(executions, seed),
        _ => Err("usage: replay-log EXECUTIONS SEED, both whole numbers".to_owned()),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

#[cfg(not(all(shuttle, not(loom))))]
fn write_log(_: u64, _: u64) -> Result<(), String> {
    Err("replay-log needs RUSTFLAGS=\"--cfg shuttle\"; proofs/check sets that".to_owned())
}

#[cfg(all(shuttle, not(loom)))]
fn write_log(executions: u64, seed: u64) -> Result<(), String> {
    use std::sync::Arc;
    use surepool_models::search::{Plan, Scenario, Strategy};

    const BATCH: u64 = 500;
    let mut seeds = fastrand::Rng::with_seed(seed);
    for batch in 0..executions.div_ceil(BATCH) {
        let (seed, runs) = (seeds.u64(..), BATCH.min(executions - batch * BATCH) as usize);
        let mut plan = Plan::new(match batch % 2 {
            0 => Strategy::Random { seed, runs },
            _ => Strategy::Pct { seed, runs, depth: 8 },
        });
        plan.expiries = 4;
        let rng = std::sync::Mutex::new(seeds.fork());
        let scenario: Scenario = Arc::new(move || {
            let rng = rng.lock().expect("never poisoned").fork();
            scenario::run(rng);
        });
        if let Err(failure) = plan.search(&scenario) {
            // What led up to it may show the replay where the code left the specification.
            log::flush();
            return Err(failure.to_string());
        }
    }
    println!("end");
    eprintln!("the largest execution had {} threads at once", log::most_threads());
    Ok(())
}
