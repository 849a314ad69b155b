//! What `install` did, so that an upgrade respects the user's later choices and `uninstall` undoes it all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use status_claude::settings_file::Undo;
use status_model::Digest;

use crate::kept::Kept;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    /// By configuration folder.
    pub accounts: BTreeMap<PathBuf, AccountReceipt>,
    /// Those that `install` wrote.
    pub files: BTreeSet<PathBuf>,
    /// Those that `install` had to create.
    pub folders: BTreeSet<PathBuf>,
    /// The extension was enabled once. If it is off now, the user turned it off.
    pub enabled: bool,
    /// The last Claude Code seen was too old for the whole list of events.
    pub old_claude: bool,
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
}

impl Kept for Receipt {
    const FILE: &str = "install.json";
}

impl Receipt {
    pub fn create_folder(&mut self, folder: &Path) -> io::Result<()> {
        let missing: Vec<_> =
            folder.ancestors().take_while(|folder| !folder.exists()).map(Path::to_owned).collect();
        fs::create_dir_all(folder)?;
        self.folders.extend(missing);
        Ok(())
    }
}
