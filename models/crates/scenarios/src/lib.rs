//! Scenario files, and what `cargo explore` and `cargo jdk-audit` share. docs/scenarios.md describes the format.
//!
//! | module | job |
//! |---|---|
//! | [`format`] | reads and writes scenarios |
//! | [`interpret`] | makes a scenario's calls on this pool, under a checker or on real threads |
//! | `sequential` | runs a scenario one call at a time on real threads, on any pool |
//! | [`transcript`] | what was observed after each call |
//! | [`compare`], [`departures`] | where two pools differ, and which differences from the JDK are meant |
//! | [`evidence`] | the causes of those that the JVM saw in a run |
//! | [`verdict`] | what a comparison found, and what it left out |

pub mod compare;
pub mod departures;
pub mod evidence;
pub mod format;
pub mod interpret;
#[cfg(not(any(loom, shuttle)))]
pub mod sequential;
pub mod transcript;
pub mod verdict;

use std::path::{Path, PathBuf};
use std::{fs, io};

/// The top of the repository.
pub fn repository() -> &'static Path {
    let crate_folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    crate_folder.ancestors().nth(3).expect("models/crates/scenarios")
}

/// The files in one folder of models/scenarios/, by name.
pub fn shipped(folder: &str) -> io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(repository().join("models/scenarios").join(folder))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    paths.sort();
    Ok(paths)
}

/// Where the JDK's transcript of a shipped scenario is kept.
pub fn recording_of(scenario: &Path) -> PathBuf {
    let name = scenario.file_name().unwrap_or_default();
    repository()
        .join("tests/jdk-transcripts")
        .join(name)
        .with_extension("txt")
}
