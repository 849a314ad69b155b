//! The records in a state folder: the hook adds one event to one, and nothing else there is ours.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use status_model::{Digest, Time};
use status_store::Paths;
use status_store::file::{self, Change, IfDamaged, Lack};

use crate::caller::Caller;
use crate::hook::Payload;
use crate::state::{Record, Stamp};

/// `began` and `at` are the hook's start, by the boot clock and by the wall clock.
pub fn record(payload: &Payload, paths: &Paths, began: Duration, at: Time) -> io::Result<()> {
    let stamp = Stamp { boot: status_process::boot_id(), nanos: began.as_nanos() as u64 };
    let owner = match Caller::identify(&stamp.boot, began, payload.sender) {
        Caller::Known(owner) => Some(owner),
        Caller::Unknown => None,
        Caller::Gone | Caller::Foreign => return Ok(()),
    };
    let add_event = |record: Result<Record, Lack>| {
        let record = record.ok().filter(|record| record.id == payload.id);
        let mut record = record.unwrap_or_else(|| Record::new(payload.id.clone()));
        let has_changed = record.add_event(owner.as_ref(), &payload.context, &payload.event, &stamp, at);
        for entry in record.entries.iter_mut().filter(|entry| entry.stamp.boot == stamp.boot) {
            entry.machine.get_or_insert_with(|| Digest::of(status_process::machine_name()));
        }
        if has_changed { Change::Write(record) } else { Change::Keep }
    };
    let folder = paths.state();
    file::update(
        &folder.join(format!("{}.json", payload.id)),
        file::LOCK_TIMEOUT,
        IfDamaged::Replace,
        add_event,
    )?;
    if folder != paths.default_state() {
        announce(&folder, paths)?;
    }
    Ok(())
}

/// Tells readers without this `XDG_STATE_HOME` where the records are.
fn announce(folder: &Path, paths: &Paths) -> io::Result<()> {
    let link = paths.state_links().join(Digest::of(folder.as_os_str().as_encoded_bytes()).to_string());
    // A sandbox may have made the folder a link to one of the user's.
    if !link.is_symlink() && !paths.state_links().is_symlink() {
        file::create_private_folder(&paths.state_links())?;
        std::os::unix::fs::symlink(folder, link)?;
    }
    Ok(())
}

/// A sandbox can have any folder taken for a state folder, so a file there is ours only by its name and contents.
pub fn files_in(folder: &Path, is_ours: fn(&Path) -> bool) -> Vec<PathBuf> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    files.map(|file| file.path()).filter(|path| is_ours(path)).collect()
}

pub fn is_record(path: &Path) -> bool {
    file::load::<Record>(path).is_ok_and(|record| path.ends_with(format!("{}.json", record.id)))
}

/// Says whether it is the lock file of a record, with as much of that record as a killed hook had written.
pub fn is_draft(path: &Path) -> bool {
    let is_ours = |bytes: Vec<u8>| bytes.is_empty() || bytes.starts_with(br#"{"version":1,"id":""#);
    path.to_string_lossy().ends_with(".json.lock") && file::read(path, file::MAX_BYTES).is_ok_and(is_ours)
}
