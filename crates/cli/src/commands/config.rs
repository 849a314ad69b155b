//! `config`: shows and sets the settings that the commands read.

use anyhow::Result;
use serde_json::Value;
use status_model::Settings;
use status_store::{Paths, Stored, settings};

use crate::output::say;

pub fn run(paths: &Paths, key: Option<&str>, text: Option<&str>) -> Result<()> {
    match (key, text) {
        (Some(key), Some(text)) => {
            let value = match text {
                "on" | "off" => Value::from(text == "on"),
                _ => serde_json::from_str(text).unwrap_or_default(),
            };
            settings::check(key, &value)?;
            settings::set(paths, &settings::Values::from_iter([(key.to_owned(), value)]))?;
        }
        (Some(key), None) => say(settings::value_of(&Settings::load(paths)?, key)?)?,
        (None, _) => {
            for (key, value) in settings::values_of(&Settings::load(paths)?) {
                say(format_args!("{key} {value}"))?;
            }
        }
    }
    Ok(())
}
