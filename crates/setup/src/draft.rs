//! Files are written under a draft's name and then renamed, so that nobody ever meets half of one.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// The next run finds the drafts of a killed one by this name.
const PREFIX: &str = ".claude-code-status-draft-";

/// A private file in the same folder as `target`. It is deleted when dropped.
pub fn beside(target: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    ending_in("", &target.with_file_name(""), bytes)
}

/// Makes a draft for a program that tells a file's kind by the end of its name.
pub fn ending_in(suffix: &str, folder: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut draft = tempfile::Builder::new().prefix(PREFIX).suffix(suffix).tempfile_in(folder)?;
    draft.write_all(bytes)?;
    Ok(draft)
}

pub fn remove_all_in(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
