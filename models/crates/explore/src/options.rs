//! The command line.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use lexopt::prelude::*;

pub const USAGE: &str = "\
Usage: cargo explore FILE [OPTIONS]

Lists every outcome of the scenario in FILE, and checks the pool's guarantees in every execution.
The format is in docs/scenarios.md, and examples are in models/scenarios/.

  --show N      also print an interleaving that leads to outcome N
  --mermaid     print interleavings as Mermaid sequence diagrams
  --json        print the findings as JSON
  --expiries N  let up to N timed waits run out [default: 2 if the scenario has a short time, else 0]
  --seconds N   give loom this long before moving to shuttle [default: 90]
  --sample      go straight to shuttle
  --runs N      executions for each of shuttle's two schedulers [default: 10000]
  --seed N      shuttle's seed [default: 1]

Exit status: 0, or 1 if a guarantee breaks, or 2 if the file or an option is bad.
";

pub struct Options {
    pub file: PathBuf,
    pub show: Option<NonZeroUsize>,
    pub mermaid: bool,
    pub json: bool,
    pub expiries: Option<u32>,
    pub patience: Duration,
    pub samples: bool,
    pub runs: usize,
    pub seed: u64,
}

impl Options {
    /// `None` if help was asked for.
    pub fn from_env() -> Result<Option<Self>, String> {
        Self::parse(lexopt::Parser::from_env()).map_err(|error| format!("{error}; see `cargo explore --help`"))
    }

    fn parse(mut parser: lexopt::Parser) -> Result<Option<Self>, lexopt::Error> {
        let mut file = None;
        let mut options = Self {
            file: PathBuf::new(),
            show: None,
            mermaid: false,
            json: false,
            expiries: None,
            patience: Duration::from_secs(90),
            samples: false,
            runs: 10_000,
            seed: 1,
        };
        while let Some(argument) = parser.next()? {
            match argument {
                Long("show") => options.show = Some(parser.value()?.parse()?),
                Long("mermaid") => options.mermaid = true,
                Long("json") => options.json = true,
                Long("expiries") => options.expiries = Some(parser.value()?.parse::<u8>()?.into()),
                Long("seconds") => options.patience = Duration::from_secs(parser.value()?.parse()?),
                Long("sample") => options.samples = true,
                Long("runs") => options.runs = parser.value()?.parse::<NonZeroUsize>()?.get(),
                Long("seed") => options.seed = parser.value()?.parse()?,
                Short('h') | Long("help") => return Ok(None),
                Value(path) if file.is_none() => file = Some(path.into()),
                _ => return Err(argument.unexpected()),
            }
        }
        options.file = file.ok_or("expected a scenario file")?;
        Ok(Some(options))
    }
}
