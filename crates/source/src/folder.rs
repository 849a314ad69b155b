//! Follows the files of one folder. An event costs a read of its own file, and a full look a `stat` of each.

use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use status_model::Time;

use crate::{Changes, Reader, Reading, clock, is_transient};

/// File times advance in ticks, so a file read this soon after a write can change again without showing it.
const TICK_MS: i64 = 20;

pub struct FileChange<T> {
    pub path: PathBuf,
    /// This is `None` for a file that is gone.
    pub contents: Option<T>,
}

#[derive(PartialEq)]
struct Version {
    inode: u64,
    length: u64,
    changed: (i64, i64),
}

pub struct FolderReader<T> {
    folder: PathBuf,
    wants: fn(&OsStr) -> bool,
    /// This function gets the time of the last write. After an error that may pass, it is called again.
    load: fn(&Path, Time) -> io::Result<T>,
    /// This has each file that has been delivered, and its version where that is certain.
    known: HashMap<OsString, Option<Version>>,
}

impl<T> FolderReader<T> {
    pub fn new(folder: PathBuf, wants: fn(&OsStr) -> bool, load: fn(&Path, Time) -> io::Result<T>) -> Self {
        Self { folder, wants, load, known: HashMap::new() }
    }

    fn all_names(&self) -> io::Result<BTreeSet<OsString>> {
        let mut names: BTreeSet<_> = self.known.keys().cloned().collect();
        match fs::read_dir(&self.folder) {
            Ok(files) => {
                names.extend(files.flatten().map(|file| file.file_name()).filter(|name| (self.wants)(name)))
            }
            Err(error) if is_transient(&error) => return Err(error),
            Err(_) => {}
        }
        Ok(names)
    }

    /// Returns `None` if it has not changed.
    fn read_file(&mut self, name: &OsStr) -> io::Result<Option<FileChange<T>>> {
        let path = self.folder.join(name);
        let metadata = fs::metadata(&path)?;
        let changed = (metadata.ctime(), metadata.ctime_nsec());
        let version = Some(Version { inode: metadata.ino(), length: metadata.len(), changed });
        if self.known.get(name) == Some(&version) {
            return Ok(None);
        }
        let changed_at = Time(changed.0 * 1000 + changed.1 / 1_000_000);
        let is_certain = (clock::now() - changed_at).abs() > TICK_MS;
        let contents = (self.load)(&path, metadata.modified().map_or(changed_at, Time::from))?;
        self.known.insert(name.to_owned(), version.filter(|_| is_certain));
        Ok(Some(FileChange { path, contents: Some(contents) }))
    }
}

impl<T: Send + 'static> Reader for FolderReader<T> {
    type Output = Vec<FileChange<T>>;

    fn paths(&self) -> Vec<PathBuf> {
        vec![self.folder.clone()]
    }

    fn wanted_names(&self) -> fn(&OsStr) -> bool {
        self.wants
    }

    fn read(&mut self, changes: &Changes) -> Reading<Self::Output> {
        let names = if changes.everything { self.all_names() } else { Ok(changes.names.clone()) };
        let mut retry = names.is_err();
        let mut changed = Vec::new();
        for name in names.unwrap_or_default() {
            match self.read_file(&name) {
                Ok(change) => changed.extend(change),
                Err(error) if is_transient(&error) => retry = true,
                Err(_) if self.known.remove(&name).is_some() => {
                    changed.push(FileChange { path: self.folder.join(name), contents: None });
                }
                Err(_) => {}
            }
        }
        Reading { output: (!changed.is_empty()).then_some(changed), retry }
    }
}
