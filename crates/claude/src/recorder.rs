//! The hook's work: adds one event to its session's record.

use std::io;
use std::path::Path;
use std::time::Duration;

use status_model::{Digest, Time};
use status_store::Paths;
use status_store::file::{self, Change, IfDamaged};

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
    let add_event = |record: Option<Record>| {
        let record = record.filter(|record| record.id == payload.id);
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
    if !link.is_symlink() {
        file::create_private_folder(&paths.state_links())?;
        std::os::unix::fs::symlink(folder, link)?;
    }
    Ok(())
}
