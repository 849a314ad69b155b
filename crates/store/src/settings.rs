//! Changes single settings. The file owns them, and holds only those that have been set.

use std::ops::RangeInclusive;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use status_model::Settings;

use crate::file::Format;
use crate::{Paths, Stored};

/// By GSettings key.
pub type Values = Map<String, Value>;

/// As in the extension's schema.
const RANGES: [(&str, RangeInclusive<u64>); 2] = [("stall-minutes", 1..=1440), ("expiry-hours", 1..=720)];

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Chosen {
    /// Named here, so that it is not taken for a setting.
    #[serde(default, skip_serializing)]
    version: u32,
    #[serde(flatten)]
    values: Values,
}

impl Format for Chosen {
    const VERSION: u32 = Settings::VERSION;
}

impl Stored for Chosen {
    const FILE: &str = Settings::FILE;
}

pub fn values_of(settings: &Settings) -> Values {
    match serde_json::to_value(settings) {
        Ok(Value::Object(values)) => values,
        _ => Values::new(),
    }
}

/// The error names the settings that there are.
pub fn value_of(settings: &Settings, key: &str) -> Result<Value> {
    let mut values = values_of(settings);
    let Some(value) = values.remove(key) else {
        bail!("{key:?} is no setting. These are: {}", Vec::from_iter(values.keys().cloned()).join(", "))
    };
    Ok(value)
}

/// The error names what would be right.
pub fn check(key: &str, value: &Value) -> Result<()> {
    value_of(&Settings::default(), key)?;
    match RANGES.iter().find(|(name, _)| *name == key) {
        Some((_, range)) => {
            let is_within = value.as_u64().is_some_and(|number| range.contains(&number));
            ensure!(is_within, "{key} is a whole number from {} to {}", range.start(), range.end());
        }
        None => ensure!(value.is_boolean(), "{key} is true or false"),
    }
    Ok(())
}

/// The values must have passed [`check`].
pub fn set(paths: &Paths, values: &Values) -> Result<()> {
    Chosen::edit(paths, |chosen| chosen.values.extend(values.clone()))
}

/// The same, for those that were chosen in GNOME and have never been set here.
pub fn adopt(paths: &Paths, values: &Values) -> Result<()> {
    let defaults = values_of(&Settings::default());
    Chosen::edit(paths, |chosen| {
        for (key, value) in values.iter().filter(|(key, value)| defaults.get(*key) != Some(value)) {
            chosen.values.entry(key).or_insert_with(|| value.clone());
        }
    })
}
