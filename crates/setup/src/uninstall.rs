//! `uninstall`: removes all that `install` made, and what has been stored since.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::assets::{self, Layout};
use crate::files::{self, gone};
use crate::run::Run;
use crate::session::Session;
use crate::{account, gnome, settings_io};
use status_service::client;
use status_store::Paths;
use status_store::Receipt;
use status_store::Stored;

pub async fn uninstall(paths: &Paths, dry_run: bool) -> Result<ExitCode> {
    let mut run = Run::begin(paths, dry_run)?;
    let session = Session::find(paths).await;
    let layout = Layout::for_user(paths, &run.receipt);
    // Also those that the receipt lacks, since the state folder may have been cleared.
    let mut files: Vec<_> =
        layout.assets(&assets::Manuals::default())?.into_iter().map(|(path, _)| path).collect();
    files.extend(run.receipt.files.iter().cloned());
    let was_installed =
        files.iter().chain(&paths.state_folders()).chain([&layout.binary]).any(|path| path.exists());
    let was_enabled = run.receipt.enabled;

    // The files go first, which makes room on a full disk. The binary stays until it is no longer needed.
    files.retain(|file| *file != layout.binary);
    if !dry_run {
        let extension = layout.extension();
        if let Some(session) = &session {
            // This fails only where the schema was never compiled, and then there are no settings.
            let _ =
                gnome::reset_settings(session, &assets::packaged_extension().unwrap_or(extension.clone()))
                    .await;
        }
        run.report.check(files::remove(&files));
        run.report.check(gone(fs::remove_dir_all(&extension), &extension));
    }

    if !dry_run {
        let removed = crate::agents::remove_plugin(&mut run);
        run.report.check(removed);
    }
    crate::editor::uninstall(&mut run).await;

    // From here on, what is missing was removed by us and not by the user, so `install` may bring it back.
    run.receipt.enabled = false;
    run.receipt.accounts.values_mut().for_each(|account| account.events.clear());
    let saved = if Receipt::path(paths).exists() { run.save() } else { Ok(()) };
    let is_saved =
        run.report.check(saved.context("the hooks stay; make room and run `uninstall` again")).is_some();
    if !is_saved {
        return Ok(run.report.exit_code());
    }
    for folder in status_claude::account::all(paths) {
        let cleared = clear_account(&mut run, &folder);
        if run.report.check(cleared).is_some() {
            run.receipt.accounts.remove(&folder);
        }
    }

    let is_finished = run.receipt.accounts.is_empty();
    if !dry_run {
        leave_desktop(&mut run, session.as_ref(), was_enabled).await;
        if is_finished {
            run.report.check(files::remove(&[layout.binary]));
        }
        let kept = (!is_finished).then(|| Receipt::path(paths));
        run.report.check(remove_state(paths, kept.as_deref()));
        run.remove_empty_folders();
    }
    if !was_installed {
        run.report.note("None of our files is in this home folder");
    } else if !run.report.has_failed() {
        run.report.step("Removed", "remove", "this user's files, records and backups");
    } else if !is_finished {
        run.report.note("The program stays, so that you can run `uninstall` again");
    }
    if assets::packaged_extension().is_some() {
        run.report.note("The system package stays. Remove it with your package manager");
    }
    Ok(run.report.exit_code())
}

fn clear_account(run: &mut Run<'_>, folder: &Path) -> Result<()> {
    let removed = account::unregister(run, folder);
    // A file that cannot be edited, and has nothing of ours in it, is no obstacle.
    let may_hold_ours = match settings_io::read(&settings_io::path_in(folder)) {
        Ok(bytes) => String::from_utf8_lossy(&bytes.unwrap_or_default()).contains(status_store::NAME),
        Err(_) => !run.account(folder).backups.is_empty() || run.account(folder).created_file,
    };
    if may_hold_ours || run.account(folder).rewrite.is_some() {
        removed.context("our hooks are still registered; mend this and run `uninstall` again")?;
    }
    if !run.report.dry_run {
        account::remove_backups(run, folder)?;
    }
    Ok(())
}

async fn leave_desktop(run: &mut Run<'_>, session: Option<&Session>, was_enabled: bool) {
    let Some(session) = session else {
        if was_enabled {
            run.report.note(
                "There is no session bus, so GNOME's settings still name the extension. That does no harm",
            );
        }
        return;
    };
    // The extension goes off first, or the panel would start the helper again.
    if gnome::is_listed(session, gnome::ENABLED).await.is_ok() {
        for key in [gnome::ENABLED, gnome::DISABLED] {
            run.report.check(gnome::set_listed(session, key, false).await);
        }
    }
    session.reload_activation().await;
    if client::stop(&session.bus).await {
        run.report.note("Stopped the helper");
    }
}

/// `keep` is a file to spare.
fn remove_state(paths: &Paths, keep: Option<&Path>) -> Result<()> {
    // The default folder goes last, because it holds the links to the others.
    let mut folders = paths.state_folders();
    folders.sort_by_key(|folder| *folder == paths.default_state());
    for folder in folders {
        // Where the user has linked the folder to another place, only our own files go, and the link stays.
        let is_ours = |path: &PathBuf| !folder.is_symlink() || is_state_file(path);
        for path in entries_of(&folder).iter().filter(|path| is_ours(path)) {
            remove_tree(path, keep)?;
        }
        if !folder.is_symlink() {
            remove_tree(&folder, keep)?;
        }
    }
    Ok(())
}

fn is_state_file(path: &Path) -> bool {
    let has_our_name = ["kept", "elsewhere", "debug"].iter().any(|name| path.ends_with(name));
    has_our_name || status_store::file::load::<status_claude::state::Record>(path).is_ok()
}

fn remove_tree(path: &Path, keep: Option<&Path>) -> Result<()> {
    match keep.filter(|keep| keep.starts_with(path)) {
        Some(_) => entries_of(path).iter().try_for_each(|entry| remove_tree(entry, keep)),
        None if path.is_dir() => gone(fs::remove_dir_all(path), path),
        None => gone(fs::remove_file(path), path),
    }
}

fn entries_of(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}
