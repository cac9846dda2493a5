//! Writes a log file and rotates it, with two periodic jobs and a deadline on one scheduler.
//!
//! ```text
//! cargo run --example periodic_jobs
//! ```

use std::error::Error;
use std::fs::{self, File};
use std::io::Write;
use std::time::{Duration, Instant};
use std::{env, process};

use surepool::{MissedTicks, executors};

const ROTATE_AT_BYTES: u64 = 200;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = env::temp_dir().join(format!("surepool-periodic-jobs-{}", process::id()));
    fs::create_dir(&folder)?;
    let (log, start, ms) = (folder.join("heartbeat.log"), Instant::now(), Duration::from_millis);
    File::create(&log)?;

    // One thread, so the jobs never touch the file at the same time. A late heartbeat is not worth making up.
    let scheduler = executors::single_scheduled_builder()
        .missed_ticks(MissedTicks::Skip)
        .build()?;

    let path = log.clone();
    let heartbeat = scheduler.schedule_at_fixed_rate(Duration::ZERO, ms(20), move || {
        let mut file = File::options().append(true).open(&path).expect("cannot open the log");
        writeln!(file, "alive at {:.0?}", start.elapsed()).expect("cannot write the log");
    })?;

    // A periodic job is `FnMut`, so it can keep state between its runs.
    let mut generation = 0;
    let rotation = scheduler.schedule_with_fixed_delay(ms(100), ms(100), move || {
        let size = fs::metadata(&log).expect("cannot measure the log").len();
        if size >= ROTATE_AT_BYTES {
            generation += 1;
            fs::rename(&log, log.with_extension(generation.to_string())).expect("cannot rotate the log");
            File::create(&log).expect("cannot start a new log");
            println!("rotated {size} bytes at {:.0?}", start.elapsed());
        }
    })?;

    // Shutting down cancels the periodic jobs.
    let handle = scheduler.handle();
    scheduler.schedule(ms(1000), move || handle.shutdown())?;

    // A job that panics stops for good, and only its handle says so.
    for job in [heartbeat, rotation] {
        if let Err(failure) = job.join()
            && failure.is_panic()
        {
            return Err(failure.into());
        }
    }
    scheduler.close();
    println!("{} files were written", fs::read_dir(&folder)?.count());
    Ok(fs::remove_dir_all(folder)?)
}
