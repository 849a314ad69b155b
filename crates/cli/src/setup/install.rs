//! `install`, which is also the upgrade. Run twice, it changes nothing.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use status_claude::Version;
use status_claude::hook_list::{KNOWS_ALL, hooks_for};
use zbus::Connection;

use super::assets::{self, Layout};
use super::report::Report;
use super::{Receipt, UUID, account, gnome};
use crate::arguments::Install;
use crate::bus::{self, helper};
use crate::kept::Kept;
use crate::paths::Paths;
use crate::{NAME, VERSION, store};

pub async fn install(paths: &Paths, arguments: Install) -> Result<ExitCode> {
    let mut receipt = Receipt::load(paths);
    let accounts = accounts(paths, &arguments.config_dir, &receipt)?;
    let mut report = Report::new(arguments.dry_run);
    if !report.dry_run {
        let state = paths.default_state();
        let made = receipt
            .create_folder(state.parent().unwrap_or(&state))
            .and_then(|()| store::create_private_folder(&state));
        made.with_context(|| format!("cannot create {}", state.display()))?;
    }

    let placed = place_files(paths, &mut receipt, &report).await;
    let changed = report.check(placed).unwrap_or_default();
    register_hooks(&accounts, &arguments, &mut receipt, &mut report).await;
    let bus = bus::connect(bus::TIMEOUT).await.ok();
    let enabled = enable_extension(bus.is_some(), &changed, &mut receipt, &report).await;
    report.check(enabled);

    if !report.dry_run {
        report.check(Receipt::edit(paths, |kept| kept.clone_from(&receipt)));
        if let Some(bus) = &bus {
            start_helper(bus, !changed.is_empty(), &report).await;
        }
    }
    Ok(report.exit_code())
}

/// The one in use, those named, and those of earlier installs.
fn accounts(paths: &Paths, named: &[PathBuf], receipt: &Receipt) -> Result<BTreeSet<PathBuf>> {
    let mut accounts: BTreeSet<_> =
        receipt.accounts.keys().filter(|account| account.exists()).cloned().collect();
    for folder in named {
        // Shells leave the tilde of `--config-dir=~/work` as it is.
        let folder = folder.strip_prefix("~").map_or_else(|_| folder.clone(), |rest| paths.home.join(rest));
        accounts.insert(std::path::absolute(folder).context("--config-dir")?.components().collect());
    }
    if named.is_empty() || paths.account().exists() {
        accounts.insert(paths.account());
    }
    for account in &accounts {
        ensure!(account.to_str().is_some(), "{account:?} is not UTF-8");
        ensure!(account.is_dir() || !account.exists(), "{} is not a folder", account.display());
    }
    Ok(accounts)
}

/// Returns the files that changed.
async fn place_files(paths: &Paths, receipt: &mut Receipt, report: &Report) -> Result<Vec<PathBuf>> {
    let layout = Layout::for_user(paths);
    let mut wanted = Vec::new();
    if assets::packaged_extension().is_some() {
        report.note("Using the files of the system package");
    } else {
        wanted.push((layout.binary.clone(), fs::read("/proc/self/exe").context("cannot read this program")?));
        wanted.extend(layout.assets()?);
        match layout.compiled_schema().await {
            Ok(schema) => wanted.push(schema),
            Err(error) => report.note(format_args!(
                "The extension's schema is not compiled, so it cannot run yet: {error:#}"
            )),
        }
    }

    // What an earlier release left, or a copy that would hide the system package's.
    let stale: Vec<_> =
        receipt.files.iter().filter(|file| wanted.iter().all(|(path, _)| path != *file)).cloned().collect();
    receipt.files.extend(wanted.iter().map(|(path, _)| path.clone()));
    let mode_of = |path: &Path| if path == layout.binary { 0o755 } else { 0o644 };
    let is_runnable = rustix::fs::access(&layout.binary, rustix::fs::Access::EXEC_OK).is_ok();
    wanted.retain(|(path, bytes)| {
        fs::read(path).ok().as_ref() != Some(bytes) || *path == layout.binary && !is_runnable
    });
    if !report.dry_run {
        for (path, bytes) in &wanted {
            let folder = path.parent().unwrap_or(path);
            receipt.create_folder(folder).with_context(|| format!("cannot create {}", folder.display()))?;
            assets::write(path, bytes, mode_of(path))?;
        }
        super::uninstall::remove_files(&stale, &layout.extension())?;
        receipt.files.retain(|file| !stale.contains(file));
    }

    let changed: Vec<_> = wanted.into_iter().map(|(path, _)| path).collect();
    if changed.contains(&layout.binary) {
        report.step("Installed", "install", layout.binary.display());
        if !std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())
            .any(|folder| folder.join(NAME) == layout.binary)
        {
            report.note(
                "  Its folder is not on your PATH. The panel works without that; add it to use the commands",
            );
        }
    }
    if changed.iter().any(|path| *path != layout.binary) {
        report.step(
            "Installed",
            "install",
            format_args!("the extension, the activation files and the manual in {}", layout.data.display()),
        );
    }
    Ok([changed, stale].concat())
}

async fn register_hooks(
    accounts: &BTreeSet<PathBuf>,
    arguments: &Install,
    receipt: &mut Receipt,
    report: &mut Report,
) {
    if !arguments.no_hooks
        && let Some(version) = super::claude_version().await
    {
        receipt.old_claude = version < KNOWS_ALL;
        if receipt.old_claude {
            report.note(format_args!(
                "Claude Code {version} would skip all of settings.json over an event that it does not know, so only the events \
                 of 2.0.71 are registered. Run `install` again once it is {KNOWS_ALL} or later"
            ));
        }
    }
    let hooks = hooks_for(receipt.old_claude.then_some(Version(2, 0, 71)));
    for folder in accounts {
        let mut account = receipt.accounts.remove(folder).unwrap_or_default();
        account.no_hooks = arguments.no_hooks || account.no_hooks && !arguments.hooks;
        if account.no_hooks {
            report.note(format_args!(
                "Left the hooks of {} alone, as asked. `install --hooks` registers them",
                folder.display()
            ));
        } else {
            if !folder.exists() {
                report.step("Created", "create", format_args!("{}, which did not exist", folder.display()));
            }
            let made = if report.dry_run { Ok(()) } else { receipt.create_folder(folder) };
            let registered = made
                .map_err(Into::into)
                .and_then(|()| account::register(folder, &hooks, arguments.hooks, &mut account, report));
            report.check(registered.context("no hooks were registered, and the file is untouched"));
        }
        receipt.accounts.insert(folder.clone(), account);
    }
}

async fn enable_extension(
    has_bus: bool,
    changed: &[PathBuf],
    receipt: &mut Receipt,
    report: &Report,
) -> Result<()> {
    if !has_bus {
        report.note("There is no session bus, so the extension is not enabled. In GNOME, run `install` again. The commands work without it");
        return Ok(());
    }
    let (Ok(enabled), Ok(disabled)) =
        (gnome::is_listed(gnome::ENABLED).await, gnome::is_listed(gnome::DISABLED).await)
    else {
        report
            .note("GNOME Shell was not found, so the extension is not enabled. The commands work without it");
        return Ok(());
    };
    if disabled || receipt.enabled && !enabled {
        report.note(format_args!(
            "The extension is turned off, and stays off. `gnome-extensions enable {UUID}` turns it on"
        ));
    } else if !enabled {
        if !report.dry_run {
            gnome::set_listed(gnome::ENABLED, true).await.context("the extension is not enabled")?;
        }
        report.step("Enabled", "enable", "the extension. After a first install, log out and log in again to see it: GNOME Shell loads a new extension only at login");
    } else if changed.iter().any(|path| path.iter().any(|part| part == UUID)) {
        report.note("The new extension is loaded at your next login. Until then the old one goes on working");
    }
    receipt.enabled = true;
    Ok(())
}

async fn start_helper(bus: &Connection, files_changed: bool, report: &Report) {
    helper::reload_activation(bus).await;
    let outdated = files_changed || helper::version(bus).await.ok().as_deref() != Some(VERSION);
    let stopped = outdated && helper::stop(bus).await;
    // The bus may not yet have noticed that the old one is gone.
    let started = match helper::version(bus).await {
        Err(_) if stopped => helper::version(bus).await,
        started => started,
    };
    match started {
        Ok(_) if stopped => report.note("Restarted the helper"),
        Ok(_) => {}
        Err(error) => {
            report.note(format_args!("The helper did not start yet, and is tried again at login: {error:#}"))
        }
    }
}
