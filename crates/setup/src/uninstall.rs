//! `uninstall`: removes all that `install` made, and what has been stored since.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use status_store::{Paths, Receipt, Stored, is_same_entry, kept_files_in};

use crate::assets::{self, Layout};
use crate::front_ends::{Program, config_files};
use crate::run::Run;
use crate::session::DesktopSession;
use crate::{account, files, gnome, running, settings_io, state};

pub async fn uninstall(paths: &Paths, dry_run: bool) -> Result<ExitCode> {
    let mut run = Run::begin(paths, dry_run)?;
    let session = DesktopSession::find(paths).await;
    if let (None, Some(session)) = (&run.receipt.data_homes, &session) {
        run.receipt.data_homes = Some(session.data_homes(paths).await);
    }
    let layout = Layout::for_user(paths, &run.receipt);
    let mut files = files::all(&run, &layout);
    let was_installed =
        files.iter().chain(&paths.state_folders()).chain([&paths.kept()]).any(|path| path.exists());
    let was_enabled = run.receipt.enabled;

    if let Some(session) = session.as_ref().filter(|_| !dry_run) {
        // This fails only where the extension is not installed, and then there are no settings.
        let _ =
            gnome::reset_settings(session, &assets::packaged_extension().unwrap_or(layout.extension())).await;
    }
    // The files go first, which makes room on a full disk. The binary stays until it is no longer needed.
    files.retain(|file| !is_same_entry(file, &layout.binary));
    let removed = files::remove(&run, &files);
    run.printer.check(removed);
    for agent in status_agents::AGENTS {
        let removed = crate::agents::remove_plugin(&mut run, agent);
        run.printer.check(removed);
    }
    crate::editor::uninstall(&mut run).await;

    // From here on, what is missing was removed by us and not by the user, so `install` may bring it back.
    run.receipt.enabled = false;
    run.receipt.accounts.values_mut().for_each(|account| account.events.clear());
    let saved = if Receipt::path(paths).exists() { run.save() } else { Ok(()) };
    let is_saved =
        run.printer.check(saved.context("the hooks stay; make room and run `uninstall` again")).is_some();
    if !is_saved {
        return Ok(run.printer.exit_code());
    }
    let found = status_claude::account::all(paths);
    let mut accounts: BTreeSet<_> = found.iter().map(|account| run.receipt.key_of(account)).collect();
    accounts.extend(run.receipt.accounts.keys().cloned());
    for folder in accounts {
        let cleared = clear_account(&mut run, &folder);
        if run.printer.check(cleared).is_some() {
            run.receipt.accounts.remove(&folder);
        }
    }

    let is_finished = run.receipt.accounts.is_empty();
    if !dry_run {
        leave_desktop(&mut run, session.as_ref(), was_enabled).await;
        running::end_all(paths, &run.printer).await;
    }
    let removed = remove_the_rest(&run, &layout, is_finished);
    run.printer.check(removed);
    if !was_installed {
        run.printer.note("None of our files is in this home folder");
    } else if !run.printer.has_failed() {
        run.printer.step("Removed", "remove", "this user's files, records and backups");
        for folder in state::leftovers(paths).iter().filter(|_| !dry_run) {
            run.printer.note(format_args!("Left {}: it holds files that are not ours", folder.display()));
        }
    } else if !is_finished {
        run.printer.note("The program stays, so that you can run `uninstall` again");
    }
    name_the_lines_left(&run);
    if assets::packaged_extension().is_some() {
        run.printer.note("The system package stays. Remove it with your package manager");
    }
    Ok(run.printer.exit_code())
}

fn name_the_lines_left(run: &Run<'_>) {
    for program in [Program::Tmux, Program::Zellij, Program::Sway, Program::Hyprland, Program::Waybar] {
        for file in config_files::all(run.paths, program) {
            let numbers: Vec<_> = config_files::our_lines(&file).iter().map(usize::to_string).collect();
            if !numbers.is_empty() {
                let (file, numbers) = (file.display(), numbers.join(", "));
                run.printer
                    .note(format_args!("Remove our lines from {file} yourself. These name us: {numbers}"));
            }
        }
    }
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
    account::remove_backups(run, folder)
}

async fn leave_desktop(run: &mut Run<'_>, session: Option<&DesktopSession>, was_enabled: bool) {
    let Some(session) = session else {
        if was_enabled {
            run.printer.note(
                "There is no session bus, so GNOME's settings still name the extension. That does no harm",
            );
        }
        return;
    };
    // The extension goes off first, or the panel would start the helper again.
    if gnome::is_listed(session, gnome::ENABLED).await.is_ok() {
        for key in [gnome::ENABLED, gnome::DISABLED] {
            run.printer.check(gnome::set_listed(session, key, false).await);
        }
    }
    session.reload_activation().await;
}

/// Unless `is_finished`, the program and the receipt stay for the next try.
fn remove_the_rest(run: &Run<'_>, layout: &Layout, is_finished: bool) -> Result<()> {
    // Before the kept folder goes, or the next command would import the old one again.
    state::remove_all(run)?;
    run.remove_copies()?;
    let (kept, receipt) = (run.paths.kept(), Receipt::path(run.paths));
    let mut files = kept_files_in(&kept);
    files.retain(|path| *path != receipt);
    run.remove(&files)?;
    if is_finished {
        run.remove(&[layout.binary.clone(), receipt])?;
        run.remove_if_empty(&kept);
    }
    run.remove_empty_folders();
    Ok(())
}
