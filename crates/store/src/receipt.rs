//! What `install` did, so that an upgrade respects the user's later choices and `uninstall` undoes it all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use status_model::Digest;

use crate::is_same_file;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    /// The accounts are keyed by configuration folder.
    pub accounts: BTreeMap<PathBuf, AccountReceipt>,
    /// `install` wrote these files, or was about to.
    pub files: BTreeSet<PathBuf>,
    /// `install` had to create these folders.
    pub folders: BTreeSet<PathBuf>,
    /// The extension was enabled once. If it is off now, the user turned it off.
    pub enabled: bool,
    /// The last Claude Code seen was too old for the whole list of events.
    pub old_claude: bool,
    /// These are the folders that the desktop last gave, for a run without a desktop.
    pub data_homes: Option<DataHomes>,
    /// Where opencode's plugin was written.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub plugins: BTreeSet<PathBuf>,
    /// Only the program and the hooks were asked for.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub no_desktop: bool,
    /// The path or the name of each editor that was given the companion, with the archive's digest once that succeeded.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub editors: BTreeMap<PathBuf, Option<Digest>>,
}

impl Receipt {
    /// Returns the path under which this account is listed, or its own path if it is new.
    pub fn key_of(&self, account: &Path) -> PathBuf {
        if self.accounts.contains_key(account) {
            return account.to_owned();
        }
        let listed = self.accounts.keys().find(|listed| is_same_file(listed, account));
        listed.map_or(account, PathBuf::as_path).to_owned()
    }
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
    /// Each backup is kept with the digest of what was written there. Other tools use the same name.
    pub backups: BTreeMap<PathBuf, Digest>,
    /// This is set while `settings.json` is being written.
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

/// What the text of a `settings.json` no longer shows once our hooks are in it, and removing them must restore.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Undo {
    /// The white space that was the whole file.
    pub blank: Option<String>,
    /// The containers that were there but empty, by JSON pointer, with the white space in each.
    pub empty: BTreeMap<String, String>,
}
