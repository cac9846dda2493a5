//! The environment variables that steer a model.

use std::fmt::Display;
use std::str::FromStr;

use super::Schedule;

/// `None` if the variable is not set, or is empty.
pub(super) fn setting<T: FromStr<Err: Display>>(name: &str) -> Result<Option<T>, String> {
    let value = std::env::var_os(name).unwrap_or_default();
    match value.to_string_lossy().trim() {
        "" => Ok(None),
        text => text
            .parse()
            .map(Some)
            .map_err(|error| format!("cannot use {name}={text}: {error}")),
    }
}

/// One execution of one of a test's models.
pub(super) struct Replayed {
    pub(super) model: u32,
    pub(super) schedule: Schedule,
}

impl FromStr for Replayed {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once(':');
        let (model, schedule) = parts
            .and_then(|(model, schedule)| Some((model.parse().ok()?, schedule)))
            .ok_or("it begins with the model's number and a colon, as in 1:e0-c0x12-w1x3")?;
        let schedule = schedule.parse::<Schedule>().map_err(|error| error.to_string())?;
        Ok(Self { model, schedule })
    }
}
