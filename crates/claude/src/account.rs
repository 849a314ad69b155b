//! An account is one of Claude Code's configuration folders.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use status_store::{Paths, Receipt, Stored, file, folder_variable};

use crate::state::Record;

pub fn default(paths: &Paths) -> PathBuf {
    paths.home.join(".claude")
}

/// The one that a `claude` with our environment would use.
pub fn current(paths: &Paths) -> PathBuf {
    folder_variable("CLAUDE_CONFIG_DIR").unwrap_or_else(|| default(paths))
}

/// Those two, the ones that `install` was given, and the ones that hooks have reported from.
pub fn all(paths: &Paths) -> BTreeSet<PathBuf> {
    let mut accounts = BTreeSet::from([default(paths), current(paths)]);
    accounts.extend(Receipt::read(paths).unwrap_or_default().accounts.into_keys());
    let files = paths.state_folders().into_iter().flat_map(fs::read_dir).flatten().flatten();
    let records = files.filter_map(|found| file::load::<Record>(&found.path()).ok());
    let entries = records.flat_map(|record| record.entries);
    accounts.extend(entries.filter_map(|entry| entry.context.account.map(PathBuf::from)));
    accounts
}
