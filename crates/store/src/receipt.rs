//! What `install` did, so that an upgrade respects the user's later choices and `uninstall` undoes it all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use status_claude::settings_file::{SettingsFile, Undo};
use status_model::Digest;

use crate::kept::Kept;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    /// By configuration folder.
    pub accounts: BTreeMap<PathBuf, AccountReceipt>,
    /// Those that `install` wrote, or was about to.
    pub files: BTreeSet<PathBuf>,
    /// Those that `install` had to create.
    pub folders: BTreeSet<PathBuf>,
    /// The extension was enabled once. If it is off now, the user turned it off.
    pub enabled: bool,
    /// The last Claude Code seen was too old for the whole list of events.
    pub old_claude: bool,
    /// As the desktop last gave them, for a run without one.
    pub data_homes: Option<DataHomes>,
}

/// The `XDG_DATA_HOME` of each program that reads our files. They started at different times, and can differ.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct DataHomes {
    pub shell: PathBuf,
    pub bus: PathBuf,
    pub systemd: PathBuf,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AccountReceipt {
    pub no_hooks: bool,
    /// The events that were registered once. If one is missing now, the user removed it.
    pub events: BTreeSet<String>,
    pub created_file: bool,
    pub undo: Undo,
    /// With what was written there. Other tools use the same name.
    pub backups: BTreeMap<PathBuf, Digest>,
    /// Set while `settings.json` is being written.
    pub rewrite: Option<Rewrite>,
}

/// What it takes to recognise a `settings.json` that was left half written, and to restore it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Rewrite {
    pub backup: PathBuf,
    pub before: Digest,
    pub after: Digest,
    pub padded_length: usize,
}

impl Kept for Receipt {
    const FILE: &str = "install.json";
}

impl AccountReceipt {
    /// Whether `event` is missing from `file` by the user's choice.
    pub fn user_removed(&self, event: &str, file: &SettingsFile) -> bool {
        // A file that is gone or empty was lost, not edited.
        if file.is_blank() {
            return false;
        }
        let present = file.registered();
        // With all our hooks removed, new events stay out too.
        let was_offered = self.events.contains(event) || present.is_empty() && !self.events.is_empty();
        was_offered && present.iter().all(|hook| hook.event != event)
    }
}
