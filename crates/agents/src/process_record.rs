//! A record that lasts as long as one process, and is named after it: `PID-START.json`.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use status_model::{ProcessId, Time};
use status_process::{Owner, Process};
use status_source::{clock, workers};
use status_store::file;

pub(crate) fn file_name(process: ProcessId) -> String {
    format!("{}-{}.json", process.pid, process.start)
}

pub(crate) fn is_record(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    let numbers = name.strip_suffix(".json").and_then(|stem| stem.split_once('-'));
    numbers.is_some_and(|(pid, start)| pid.parse::<u32>().is_ok() && start.parse::<u64>().is_ok())
}

pub fn is_record_or_draft(path: &Path) -> bool {
    let is_a_draft = path.extension().is_some_and(|extension| extension == "new" || extension == "lock");
    if is_a_draft { path.file_stem() } else { path.file_name() }.is_some_and(is_record)
}

/// Returns the record's process, if that runs here. The record that a killed process has left is deleted.
pub(crate) fn living_owner(owner: &Owner, path: &Path, written_at: Time) -> io::Result<Process> {
    let here = owner.id_here();
    if let Some(id) = here.filter(|id| !Process::has_exited(*id)) {
        return Ok(Process::with_id(id).ok_or(io::ErrorKind::Interrupted)?);
    }
    // Another machine that shares the home folder writes its record again at the next event.
    if here.is_some() || !owner.is_of_this_boot() && written_at < clock::booted_at() {
        let _ = file::remove_without_following(path);
    }
    Err(io::ErrorKind::NotFound.into())
}

pub(crate) fn remove_soon(path: PathBuf) {
    tokio::spawn(workers::run(move || drop(file::remove_without_following(&path))));
}
