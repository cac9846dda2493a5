//! `cargo explore FILE`: every outcome of a scenario. docs/scenarios.md is the guide.
//!
//! The same program is built three times. The plain build checks the file and [launches](launch) the one made with
//! `--cfg loom`, and then, if the scenario is too large for that, the one made with `--cfg shuttle`.

#[cfg(any(loom, shuttle))]
pub mod engine;
pub mod findings;
pub mod launch;
pub mod options;
pub mod support;

/// The program's exit statuses.
pub mod status {
    pub const BROKEN: u8 = 1;
    pub const BAD_INPUT: u8 = 2;
    /// Only from the loom build to the launcher.
    pub const TOO_LARGE: u8 = 3;
}
