//! Registers and removes our hooks in one account.

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use status_claude::hook_list::Hook;
use status_claude::settings_file::SettingsFile;
use status_model::Digest;

use super::receipt::AccountReceipt;
use super::report::Report;
use super::settings_io::OnDisk;

/// How often an edit starts again because Claude Code wrote the file meanwhile.
const MAX_TRIES: usize = 50;
/// Long enough for another writer to finish a file that it has only just emptied.
const SECOND_LOOK: Duration = Duration::from_millis(50);

/// Unless `insist`, it leaves out the events that the user has removed.
pub fn register(
    account: &Path,
    hooks: &[Hook],
    insist: bool,
    receipt: &mut AccountReceipt,
    report: &Report,
) -> Result<()> {
    let (offered, mut left_out) = (receipt.events.clone(), 0);
    let changed = edit(account, receipt, report, |file| {
        let present: Vec<_> = file.registered().into_iter().map(|hook| hook.event).collect();
        // A file that is gone or empty was lost, not edited. With all our hooks removed, new events stay out too.
        let removed = |hook: &Hook| {
            let was_offered = offered.contains(hook.event) || present.is_empty() && !offered.is_empty();
            !insist && !file.is_blank() && was_offered && !present.iter().any(|event| event == hook.event)
        };
        let wanted: Vec<_> = hooks.iter().filter(|hook| !removed(hook)).cloned().collect();
        left_out = hooks.len() - wanted.len();
        wanted
    })?;
    receipt.events = hooks.iter().map(|hook| hook.event.to_owned()).collect();

    let path = super::settings_io::path_in(account);
    if changed {
        report.step("Registered", "register", format_args!("the hooks in {}", path.display()));
    } else if left_out == 0 {
        report.note(format_args!("The hooks in {} are up to date", path.display()));
    }
    if left_out > 0 {
        report.note(format_args!(
            "{left_out} of the hooks were removed from {}, and stay out. `install --hooks` brings them back",
            path.display()
        ));
    }
    Ok(())
}

pub fn unregister(account: &Path, receipt: &mut AccountReceipt, report: &Report) -> Result<()> {
    if edit(account, receipt, report, |_| Vec::new())? {
        report.step(
            "Removed",
            "remove",
            format_args!("the hooks from {}", super::settings_io::path_in(account).display()),
        );
    }
    if report.dry_run {
        return Ok(());
    }
    let present = OnDisk::read(account)?.parse()?.keys();
    for (backup, digest) in &receipt.backups {
        let bytes = fs::read(backup).ok().filter(|bytes| Digest::of(bytes) == *digest);
        let Some(mut saved) = bytes.and_then(|bytes| SettingsFile::parse(&bytes).ok()) else { continue };
        saved.set_hooks(&[], &mut Default::default())?;
        // If settings have vanished since, this may be their only copy.
        if present.is_empty() && !saved.keys().is_empty() {
            report.note(format_args!(
                "Kept {}: it holds settings, and settings.json has none",
                backup.display()
            ));
        } else {
            fs::remove_file(backup)?;
        }
    }
    Ok(())
}

/// Makes our entries those that `choose` returns. Says whether that changed the file.
fn edit(
    account: &Path,
    receipt: &mut AccountReceipt,
    report: &Report,
    mut choose: impl FnMut(&SettingsFile) -> Vec<Hook>,
) -> Result<bool> {
    let mut backed_up = false;
    for _ in 0..MAX_TRIES {
        let disk = OnDisk::read(account)?;
        let parsed = disk.parse();
        if disk.bytes.is_some() && parsed.as_ref().map_or(true, SettingsFile::is_blank) {
            std::thread::sleep(SECOND_LOOK);
            if OnDisk::read(account)?.bytes != disk.bytes {
                continue;
            }
        }
        let (mut file, mut undo) = (parsed?, receipt.undo.clone());
        file.set_hooks(&choose(&file), &mut undo)?;
        let (before, after) = (disk.bytes.as_deref().unwrap_or_default(), file.to_bytes());
        if before == after {
            return Ok(false);
        }
        disk.ensure_writable()?;
        if report.dry_run {
            let (before, after, name) = (
                String::from_utf8_lossy(before),
                String::from_utf8_lossy(&after),
                disk.path.to_string_lossy(),
            );
            report.note(
                similar::TextDiff::from_lines(&*before, &*after)
                    .unified_diff()
                    .header(&name, &name)
                    .to_string()
                    .trim_end(),
            );
            return Ok(true);
        }
        if !std::mem::replace(&mut backed_up, true) {
            receipt.backups.extend(disk.back_up()?.map(|backup| (backup, Digest::of(before))));
        }
        let never_was = receipt.created_file && after.is_empty();
        if disk.replace((!never_was).then_some(&after))? {
            receipt.undo = undo;
            receipt.created_file |= disk.bytes.is_none();
            return Ok(true);
        }
    }
    bail!("{}: another program keeps changing it", super::settings_io::path_in(account).display())
}
