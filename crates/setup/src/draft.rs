//! Files are written under a draft's name and then renamed, so that nobody ever meets half of one.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::{NamedTempFile, TempDir};

/// The next run finds the drafts of a killed one by this name.
const PREFIX: &str = ".claude-code-status-draft-";

/// A private file in the same folder as `target`. It is deleted when dropped.
pub fn beside(target: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut draft = tempfile::Builder::new().prefix(PREFIX).tempfile_in(target.with_file_name(""))?;
    draft.write_all(bytes)?;
    Ok(draft)
}

pub fn folder_in(parent: &Path) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)
}

pub fn remove_all_in(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()) {
            let _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
        }
    }
}
