//! Tells whether two paths lead to one file. A home folder often has several, such as `/home` and `/var/home`.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// Links are followed. A path that leads nowhere is only the same as itself.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    let identity = |path: &Path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
    one == other || identity(one).is_some_and(|found| identity(other) == Some(found))
}

/// Says whether both paths are one name in one folder, so that deleting either deletes both.
pub fn is_same_entry(one: &Path, other: &Path) -> bool {
    let folders = one.parent().zip(other.parent());
    one.file_name() == other.file_name() && folders.is_some_and(|(one, other)| is_same_file(one, other))
}
