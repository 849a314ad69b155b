//! Changes single settings. The file owns them, and holds only those that have been set.

use std::ops::RangeInclusive;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};
use status_model::Settings;

use crate::file::Format;
use crate::{Paths, Stored};

/// The values are keyed by their GSettings keys.
pub type Values = Map<String, Value>;

/// The extension's schema has the same ranges.
const RANGES: [(&str, RangeInclusive<u64>); 2] = [("stall-minutes", 1..=1440), ("expiry-hours", 1..=720)];

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Chosen {
    /// Named here, so that it is not taken for a setting.
    #[serde(default, skip_serializing)]
    version: u32,
    #[serde(flatten, deserialize_with = "usable_values")]
    values: Values,
}

/// A file that holds a value of the wrong kind is as damaged for a change as it is for a reader.
fn usable_values<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Values, D::Error> {
    let values = Values::deserialize(deserializer)?;
    Settings::deserialize(&values).map_err(serde::de::Error::custom)?;
    Ok(values)
}

impl Format for Chosen {
    const VERSION: u32 = Settings::VERSION;
    const IS_DURABLE: bool = true;
}

impl Stored for Chosen {
    const FILE: &str = Settings::FILE;

    fn fail_safe(&mut self) {
        let mut safe = Settings::default();
        safe.fail_safe();
        let defaults = values_of(&Settings::default());
        self.values.extend(values_of(&safe).into_iter().filter(|(key, value)| defaults[key] != *value));
    }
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

/// Stores the values that were chosen in GNOME and have never been set here.
pub fn adopt(paths: &Paths, values: &Values) -> Result<()> {
    let defaults = values_of(&Settings::default());
    Chosen::edit(paths, |chosen| {
        for (key, value) in values.iter().filter(|(key, value)| defaults.get(*key) != Some(value)) {
            chosen.values.entry(key).or_insert_with(|| value.clone());
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCHEMA: &str =
        include_str!("../../../schemas/org.gnome.shell.extensions.claude-code-status.gschema.xml");
    const EXTENSION: &str = include_str!("../../../extension/sharedSettings.js");

    fn in_schema(key: &str) -> &str {
        let (_, rest) = SCHEMA.split_once(&format!("<key name=\"{key}\"")).expect(key);
        rest.split_once("</key>").expect(key).0
    }

    #[test]
    fn the_schema_and_the_extension_have_the_same_keys_defaults_and_ranges() {
        let defaults = values_of(&Settings::default());
        for (key, default) in &defaults {
            assert!(in_schema(key).contains(&format!("<default>{default}</default>")), "{key}");
        }
        for (key, range) in RANGES {
            let (min, max) = range.into_inner();
            assert!(in_schema(key).contains(&format!("<range min=\"{min}\" max=\"{max}\"/>")), "{key}");
        }
        let (list, _) = EXTENSION.split_once("const KEYS = [").unwrap().1.split_once(']').unwrap();
        let mut shared: Vec<_> = list.split('\'').skip(1).step_by(2).collect();
        shared.sort_unstable();
        assert_eq!(shared, Vec::from_iter(defaults.keys()));
    }
}
