use std::process::ExitCode;

use explore::options::{Options, USAGE};
use explore::{status, support};

fn main() -> ExitCode {
    ExitCode::from(run().unwrap_or_else(|error| {
        eprintln!("error: {error}");
        status::BAD_INPUT
    }))
}

fn run() -> Result<u8, Box<dyn std::error::Error>> {
    let Some(options) = Options::from_env()? else {
        print!("{USAGE}");
        return Ok(0);
    };
    let scenario = support::read(&options.file)?;
    #[cfg(any(loom, shuttle))]
    return explore::engine::run(scenario, &options);
    #[cfg(not(any(loom, shuttle)))]
    {
        let arguments: Vec<_> = std::env::args_os().skip(1).collect();
        let (status, output) = explore::launch::search(&scenario, &arguments, options.samples)?;
        // A reader that has seen enough, such as `head`, is no error.
        std::io::Write::write_all(&mut std::io::stdout(), output.as_bytes()).ok();
        Ok(status)
    }
}
