//! An account is one of Claude Code's configuration folders.

use std::collections::BTreeSet;
use std::path::PathBuf;

use status_model::Launch;
use status_process::Process;
use status_store::{Paths, Receipt, Stored, folder_variable};

use crate::caller::is_claude;

pub fn default(paths: &Paths) -> PathBuf {
    paths.home.join(".claude")
}

/// The one that a `claude` with our environment would use.
pub fn current(paths: &Paths) -> PathBuf {
    folder_variable("CLAUDE_CONFIG_DIR").unwrap_or_else(|| default(paths))
}

/// The one that a session which was cut off would be opened with.
pub fn of_launch(launch: &Launch, paths: &Paths) -> PathBuf {
    let named = launch.variables.get("CLAUDE_CONFIG_DIR").cloned().flatten();
    named.map_or_else(|| default(paths), PathBuf::from)
}

/// The one that a process uses, as it would name it itself.
pub(crate) fn named_by(process: &Process) -> Option<PathBuf> {
    let in_home = || Some(PathBuf::from(process.variable("HOME")?).join(".claude"));
    let account = process.variable("CLAUDE_CONFIG_DIR").map(PathBuf::from).or_else(in_home);
    account.filter(|account| account.is_absolute())
}

/// Returns the default and the current account, the ones that `install` was given, and those of this user's running
/// sessions.
pub fn all(paths: &Paths) -> BTreeSet<PathBuf> {
    let mut accounts = BTreeSet::from([default(paths), current(paths)]);
    accounts.extend(Receipt::read(paths).unwrap_or_default().accounts.into_keys());
    accounts.extend(Process::all().filter(is_claude).filter_map(|each| of_own_session(&each, paths)));
    accounts
}

/// Returns `None` unless it runs outside any sandbox, and with this home folder.
pub(crate) fn of_own_session(process: &Process, paths: &Paths) -> Option<PathBuf> {
    let is_this_users =
        process.is_trusted() && process.variable("HOME").is_some_and(|home| paths.is_home(home));
    named_by(process).filter(|_| is_this_users)
}
