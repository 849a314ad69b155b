//! The readers of our state folders and of Claude Code's registries.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use status_model::{ProcessId, Time};
use status_process::Process;
use status_source::{Changes, FileChange, FolderReader, Reader, Reading, is_transient, warn_once};
use status_store::{Paths, file};

use crate::state::{Record, Registration, Status};
use crate::{recorder, registry, system};

/// Lists the state folders in use.
pub(super) struct StateFolders(pub Paths);

impl Reader for StateFolders {
    type Output = Vec<PathBuf>;

    fn paths(&self) -> Vec<PathBuf> {
        vec![self.0.state_links()]
    }

    fn read(&mut self, _: &Changes) -> Reading<Vec<PathBuf>> {
        Reading::of(Some(self.0.state_folders()))
    }
}

pub(super) struct Records(FolderReader<Record>);

impl Records {
    pub fn new(folder: PathBuf) -> Self {
        Self(FolderReader::new(folder, |name| name.as_encoded_bytes().ends_with(b".json"), load_record))
    }
}

impl Reader for Records {
    type Output = Vec<FileChange<Record>>;

    fn paths(&self) -> Vec<PathBuf> {
        self.0.paths()
    }

    fn wanted_names(&self) -> fn(&std::ffi::OsStr) -> bool {
        self.0.wanted_names()
    }

    fn read(&mut self, changes: &Changes) -> Reading<Self::Output> {
        if changes.everything {
            self.paths().iter().for_each(|folder| clear_stray_locks(folder));
        }
        self.0.read(changes)
    }
}

fn load_record(path: &Path, _: Time) -> io::Result<Record> {
    file::load(path).inspect_err(|error| {
        if error.kind() != ErrorKind::NotFound {
            warn_once(format!("record ignored: {error}"), path);
        }
    })
}

/// The next write beside a record reuses its lock file. One without a record would stay for ever.
fn clear_stray_locks(folder: &Path) {
    for lock in recorder::files_in(folder, recorder::is_draft) {
        let record = lock.with_extension("");
        if !record.exists() {
            let _ = file::clear_lock(&record);
        }
    }
}

pub(super) enum RegistryFile {
    Entry(Box<Registration>),
    /// An entry that is there and cannot be used.
    Unreadable,
    /// A key file is known by its pid and its time. It is never opened.
    Key(u32, Time),
}

pub(super) fn registry_reader(account: &Path) -> FolderReader<RegistryFile> {
    let is_wanted = |name: &std::ffi::OsStr| {
        name.to_str().and_then(|name| registry::pid_of(name).or(registry::pid_of_key(name))).is_some()
    };
    FolderReader::new(registry::folder(account), is_wanted, load_registry_file)
}

fn load_registry_file(path: &Path, written_at: Time) -> io::Result<RegistryFile> {
    if let Some(pid) = path.file_name().and_then(|name| registry::pid_of_key(name.to_str()?)) {
        return Ok(RegistryFile::Key(pid, written_at));
    }
    let entry = load_registration(path, written_at)?;
    Ok(entry.map_or(RegistryFile::Unreadable, |entry| RegistryFile::Entry(Box::new(entry))))
}

fn load_registration(path: &Path, written_at: Time) -> io::Result<Option<Registration>> {
    let (account, pid) = registry::place_of(path).ok_or(ErrorKind::NotFound)?;
    let parsed = match file::read(path, file::MAX_BYTES) {
        // Every entry is empty for a moment, between its creation and its first write.
        Ok(bytes) if bytes.is_empty() => return Ok(None),
        Ok(bytes) => registry::parse(&bytes, pid, account, written_at).map_err(str::to_owned),
        Err(error) if error.kind() == ErrorKind::NotFound || is_transient(&error) => return Err(error),
        Err(error) => Err(error.to_string()),
    };
    let mut registration = match parsed {
        Ok(registration) => registration,
        Err(cause) => {
            warn_once(format!("registry entry ignored, so the hooks decide: {cause}"), path);
            return Ok(None);
        }
    };
    if let Status::Unknown(word) = &registration.status {
        warn_once(format!("the registry's status \"{word}\" is unknown, so the hooks decide"), path);
    }
    registration.start = registration.start.or_else(|| system::infer_start(&registration));
    // A sandbox's own registry speaks for no process outside it.
    let named = registration.start.and_then(|start| Process::with_id(ProcessId { pid, start }));
    if file::is_in_a_sandbox(account) && named.is_some_and(|process| process.is_trusted()) {
        return Err(ErrorKind::NotFound.into());
    }
    Ok(Some(registration))
}
