//! `uninstall`: removes all that `install` made, and what has been stored since.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};

use super::assets::{self, Layout};
use super::report::Report;
use super::{Receipt, account, gnome};
use crate::bus::{self, helper};
use crate::engine::Witnesses;
use crate::kept::Kept;
use crate::paths::Paths;

pub async fn uninstall(paths: &Paths, dry_run: bool) -> Result<ExitCode> {
    let (mut receipt, layout, mut report) =
        (Receipt::load(paths), Layout::for_user(paths), Report::new(dry_run));
    // Also without a receipt, since the state folder may have been cleared.
    let mut unfinished = Receipt::default();
    for folder in Witnesses::new(paths.clone()).read().accounts {
        let mut account = receipt.accounts.remove(&folder).unwrap_or_default();
        let removed = account::unregister(&folder, &mut account, &report);
        let may_hold_ours = fs::read(super::settings_io::path_in(&folder))
            .is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(crate::NAME));
        if (may_hold_ours || !account.events.is_empty())
            && report
                .check(
                    removed
                        .context("our hooks are still registered; mend the file and run `uninstall` again"),
                )
                .is_none()
        {
            unfinished.accounts.insert(folder, account);
        }
    }
    let mut files: Vec<_> = layout.assets()?.into_iter().map(|(path, _)| path).chain(receipt.files).collect();
    // The binary stays for as long as it is needed to finish the job.
    files.retain(|file| *file != layout.binary);
    files.extend(unfinished.accounts.is_empty().then(|| layout.binary.clone()));

    let was_installed = files.iter().chain(&paths.state_folders()).any(|path| path.exists());

    if !dry_run {
        // In this order, or the panel would start the helper again.
        let bus = bus::connect(bus::TIMEOUT).await.ok();
        if bus.is_some() && gnome::is_listed(gnome::ENABLED).await.is_ok() {
            for key in [gnome::ENABLED, gnome::DISABLED] {
                report.check(gnome::set_listed(key, false).await);
            }
            // This fails only where the schema was never compiled, and then there are no settings.
            let _ = gnome::reset_settings(&assets::packaged_extension().unwrap_or(layout.extension())).await;
        } else if receipt.enabled {
            report.note(
                "There is no session bus, so GNOME's settings still name the extension. That does no harm",
            );
        }
        report.check(remove_files(&files, &layout.extension()));
        report.check(gone(fs::remove_dir_all(layout.extension()), &layout.extension()));
        if let Some(bus) = &bus {
            helper::reload_activation(bus).await;
            if helper::stop(bus).await {
                report.note("Stopped the helper");
            }
        }
        for folder in paths.state_folders() {
            report.check(remove_state(&folder));
        }
        if !unfinished.accounts.is_empty() {
            unfinished.folders.clone_from(&receipt.folders);
            report.check(Receipt::edit(paths, |kept| kept.clone_from(&unfinished)));
        }
        // Children sort after their parents. A folder that others have put files in stays.
        receipt.folders.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
    }
    if !was_installed {
        report.note("Nothing of ours is in this home folder");
    } else if unfinished.accounts.is_empty() {
        report.step("Removed", "remove", "this user's files, records and backups");
    } else {
        report.step("Removed", "remove", "the rest, apart from the binary");
    }
    if assets::packaged_extension().is_some() {
        report.note("The system package stays. Remove it with your package manager");
    }
    Ok(report.exit_code())
}

/// Also the extension's folders, once they are empty.
pub fn remove_files(files: &[PathBuf], extension: &Path) -> Result<()> {
    for file in files {
        gone(fs::remove_file(file), file)?;
        file.ancestors()
            .skip(1)
            .take_while(|folder| folder.starts_with(extension))
            .for_each(|folder| drop(fs::remove_dir(folder)));
    }
    Ok(())
}

/// Where the user has linked the folder to another place, only our own files go, and the link stays.
fn remove_state(folder: &Path) -> Result<()> {
    if !folder.is_symlink() {
        return gone(fs::remove_dir_all(folder), folder);
    }
    for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if path.ends_with("kept") || path.ends_with("elsewhere") {
            gone(fs::remove_dir_all(&path), &path)?;
        } else if path.ends_with("debug") || crate::store::load::<status_model::Record>(&path).is_ok() {
            gone(fs::remove_file(&path), &path)?;
        }
    }
    Ok(())
}

fn gone(removal: io::Result<()>, path: &Path) -> Result<()> {
    match removal {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removal => removal.with_context(|| format!("cannot remove {}", path.display())),
    }
}
