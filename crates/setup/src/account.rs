//! Registers and removes our hooks in one account.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use status_claude::hook_list::Hook;
use status_claude::settings_file::{MAX_BYTES, SettingsFile};
use status_model::Digest;

use crate::run::Run;
use crate::settings_io::{self, OnDisk, PADDING};
use status_store::receipt::{AccountReceipt, Rewrite, Undo};

/// For this long, an edit starts again if Claude Code has written the file meanwhile.
const PATIENCE: Duration = Duration::from_secs(10);
/// Long enough for another writer to finish a file that it has only just emptied.
const SECOND_LOOK: Duration = Duration::from_millis(50);

/// Unless `insist`, it leaves out the events that the user has removed.
pub fn register(run: &mut Run<'_>, account: &Path, hooks: &[Hook], insist: bool) -> Result<()> {
    let receipt = run.account(account).clone();
    let mut left_out = 0;
    let changed = edit(run, account, |file| {
        let is_wanted = |hook: &&Hook| insist || !user_removed(&receipt, hook.event, file);
        let wanted: Vec<_> = hooks.iter().filter(is_wanted).cloned().collect();
        left_out = hooks.len() - wanted.len();
        wanted
    })?;
    run.account(account).events = hooks.iter().map(|hook| hook.event.to_owned()).collect();

    let path = settings_io::path_in(account);
    if changed {
        run.printer.step("Registered", "register", format_args!("the hooks in {}", path.display()));
    } else if left_out == 0 {
        run.printer.note(format_args!("The hooks in {} are up to date", path.display()));
    }
    if left_out > 0 {
        run.printer.note(format_args!(
            "{left_out} of the hooks were removed from {}, and stay out. `install --hooks` brings them back",
            path.display()
        ));
    }
    Ok(())
}

/// Says whether `event` is missing from `file` by the user's choice.
pub fn user_removed(receipt: &AccountReceipt, event: &str, file: &SettingsFile) -> bool {
    // A file that is gone or empty was lost, not edited.
    if file.is_blank() {
        return false;
    }
    let present = file.registered();
    // With all our hooks removed, new events stay out too.
    let was_offered = receipt.events.contains(event) || present.is_empty() && !receipt.events.is_empty();
    was_offered && present.iter().all(|hook| hook.event != event)
}

pub fn unregister(run: &mut Run<'_>, account: &Path) -> Result<()> {
    if edit(run, account, |_| Vec::new())? {
        let path = settings_io::path_in(account);
        run.printer.step("Removed", "remove", format_args!("the hooks from {}", path.display()));
    }
    Ok(())
}

/// Removes only the backups that we wrote, and that still hold what we wrote.
pub fn remove_backups(run: &mut Run<'_>, account: &Path) -> Result<()> {
    let has_settings =
        OnDisk::read(account).and_then(|disk| disk.parse()).is_ok_and(|file| !file.keys().is_empty());
    for (backup, digest) in run.account(account).backups.clone() {
        let bytes = fs::read(&backup).ok().filter(|bytes| Digest::of(bytes) == digest);
        let Some(mut saved) = bytes.and_then(|bytes| SettingsFile::parse(&bytes).ok()) else { continue };
        saved.set_hooks(&[], &mut Undo::default())?;
        // If settings have vanished since, this may be their only copy.
        if !has_settings && !saved.keys().is_empty() {
            run.printer.note(format_args!(
                "Kept {}: it holds settings, and settings.json has none",
                backup.display()
            ));
        } else {
            run.remove(&[backup])?;
        }
    }
    Ok(())
}

/// Restores `settings.json` from its backup, if a rewrite in place was cut short.
pub fn recover(run: &mut Run<'_>, account: &Path) -> Result<()> {
    let Some(rewrite) = run.account(account).rewrite.clone() else { return Ok(()) };
    let disk = OnDisk::read(account)?;
    let saved = settings_io::read(&rewrite.backup)?.filter(|bytes| Digest::of(bytes) == rewrite.before);
    if let Some(saved) = saved.filter(|_| is_half_written(&disk, &rewrite)) {
        let names = format!("{} from {}", disk.path.display(), rewrite.backup.display());
        let failure = || format!("an edit was cut short, and the next run tries again to restore {names}");
        if !run.printer.dry_run && !disk.replace(Some(&saved)).with_context(failure)? {
            bail!(failure());
        }
        run.printer.step("Restored", "restore", format_args!("{names}, after an edit that was cut short"));
    }
    run.account(account).rewrite = None;
    Ok(())
}

/// A file that anyone has saved since is theirs, and is not restored.
fn is_half_written(disk: &OnDisk, rewrite: &Rewrite) -> bool {
    let Some(bytes) = &disk.bytes else { return false };
    if [rewrite.before, rewrite.after].contains(&Digest::of(bytes)) {
        return false;
    }
    let is_padded = bytes.len() <= rewrite.padded_length && bytes.last() == Some(&PADDING);
    let is_mixed = bytes.len() == rewrite.padded_length && disk.parse().is_err();
    bytes.is_empty() || is_padded || is_mixed
}

/// Makes our entries those that `choose` returns. Says whether that changed the file.
fn edit(
    run: &mut Run<'_>,
    account: &Path,
    mut choose: impl FnMut(&SettingsFile) -> Vec<Hook>,
) -> Result<bool> {
    recover(run, account)?;
    let mut is_prepared = false;
    let began = Instant::now();
    while began.elapsed() < PATIENCE {
        let disk = OnDisk::read(account)?;
        let parsed = disk.parse();
        if disk.bytes.is_some() && parsed.as_ref().map_or(true, SettingsFile::is_blank) {
            std::thread::sleep(SECOND_LOOK);
            if OnDisk::read(account)?.bytes != disk.bytes {
                continue;
            }
        }
        let mut file = parsed?;
        let mut undo = run.account(account).undo.clone();
        file.set_hooks(&choose(&file), &mut undo)?;
        let after = file.to_bytes();
        if disk.bytes.as_deref().unwrap_or_default() == after {
            return Ok(false);
        }
        let grows = after.len() > disk.bytes.as_ref().map_or(0, Vec::len);
        ensure!(
            !grows || after.len() as u64 <= MAX_BYTES,
            "{}: with the hooks it would be larger than {} kB",
            disk.path.display(),
            MAX_BYTES / 1024
        );
        disk.ensure_writable()?;
        let was_only_ours = run.account(account).created_file && after.is_empty();
        if run.printer.dry_run {
            run.printer.note(difference(&disk, &after).trim_end());
            if was_only_ours {
                run.printer.note(format_args!("Would remove {}", disk.path.display()));
            }
            return Ok(true);
        }
        run.account(account).undo = undo;
        // Saving takes long enough to lose every race with a busy writer, so another try goes without.
        // A hard-linked file is rewritten in place, and always needs its own backup.
        if !is_prepared || disk.is_hard_linked() {
            prepare(run, account, &disk, &after)?;
            is_prepared = true;
        }
        let replaced = disk.replace((!was_only_ours).then_some(&after));
        if replaced.is_err() {
            recover(run, account)?;
        }
        if replaced? {
            run.account(account).rewrite = None;
            return Ok(true);
        }
    }
    run.account(account).rewrite = None;
    bail!("{}: another program keeps changing it", settings_io::path_in(account).display())
}

/// Saves the intent to write `after`, and then makes the backup.
fn prepare(run: &mut Run<'_>, account: &Path, disk: &OnDisk, after: &[u8]) -> Result<()> {
    let before = disk.bytes.as_deref().unwrap_or_default();
    let backup = disk.choose_backup();
    let new_backup = backup.as_ref().filter(|backup| backup.is_new).map(|backup| backup.path.clone());
    let receipt = run.account(account);
    receipt.created_file |= disk.bytes.is_none();
    receipt.backups.extend(new_backup.clone().map(|path| (path, Digest::of(before))));
    receipt.rewrite = backup.map(|backup| Rewrite {
        backup: backup.path,
        before: Digest::of(before),
        after: Digest::of(after),
        padded_length: before.len().max(after.len()),
    });
    run.save()?;
    new_backup.map_or(Ok(()), |path| disk.write_backup(&path))
}

fn difference(disk: &OnDisk, after: &[u8]) -> String {
    let before = String::from_utf8_lossy(disk.bytes.as_deref().unwrap_or_default());
    let after = String::from_utf8_lossy(after);
    let name = disk.path.to_string_lossy();
    similar::TextDiff::from_lines(&*before, &*after).unified_diff().header(&name, &name).to_string()
}
