//! What each machine had when it was last heard, so that a restart does not make a lost one look calm.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use status_model::Counts;

use crate::{Paths, Stored};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Heard {
    /// The machines are keyed by name.
    pub machines: BTreeMap<String, LastHeard>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct LastHeard {
    pub counts: Counts,
    /// The user knows that it is out of reach. That holds until it is heard again.
    pub is_dismissed: bool,
}

impl Heard {
    pub fn set_dismissed(paths: &Paths, machine: &str, is_dismissed: bool) -> Result<()> {
        Self::edit(paths, |heard| {
            heard.machines.entry(machine.to_owned()).or_default().is_dismissed = is_dismissed
        })
    }
}
