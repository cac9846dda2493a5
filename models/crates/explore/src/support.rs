//! Which scenarios can run under a checker.

use std::error::Error;
use std::path::Path;

use scenarios::format::{Call, Part, Scenario};

/// Reads a scenario that can be explored.
pub fn read(path: &Path) -> Result<Scenario, Box<dyn Error>> {
    let scenario = Scenario::read_with(path, |call| match is_modelled(call) {
        true => Ok(()),
        false => Err("the models have no invoke calls, periodic tasks or failing hooks; \
                      `cargo jdk-audit` runs those in a scenario without threads"
            .to_owned()),
    })?;
    Ok(scenario)
}

pub fn is_modelled(call: &Call) -> bool {
    match call {
        Call::InvokeAll { .. } | Call::InvokeAny { .. } | Call::Schedule { period: Some(_), .. } => false,
        Call::Break(part) | Call::Mend(part) => *part == Part::Factory,
        _ => true,
    }
}
