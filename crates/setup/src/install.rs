//! `install`, which is also the upgrade. Run twice, it changes nothing.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use status_claude::Version;
use status_claude::hook_list::{Hook, KNOWS_ALL, hooks_for};
use status_jump::desktops::Kind;

use crate::assets::{self, Layout};
use crate::desktop_kind::DesktopKind;
use crate::run::Run;
use crate::session::{DesktopSession, UNIT};
use crate::settings_io::OnDisk;
use crate::{UUID, account, claude_version, files, gnome, import, next_step, plasma, state};
use status_helper::dbus::client;
use status_store::Paths;
use status_store::VERSION;

#[derive(clap::Args)]
pub struct Install {
    /// Leave settings.json alone, now and in later upgrades, and rely on Claude Code's registry
    #[arg(long, conflicts_with = "hooks")]
    no_hooks: bool,
    /// Register every hook, also those that were turned off or removed
    #[arg(long)]
    hooks: bool,
    /// A further account: a folder that you use as CLAUDE_CONFIG_DIR. May be repeated
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    config_dir: Vec<PathBuf>,
    /// Also install the companion extension in VS Code and its forks, so that a jump reaches their tabs
    #[arg(long)]
    editor: bool,
    /// Also list this agent's sessions. With codex, our client's name reaches OpenAI in your User-Agent
    #[arg(long, value_name = "NAME", value_parser = crate::agents::names())]
    agent: Vec<String>,
    /// Install only the program and the hooks, as on a server
    #[arg(long)]
    no_desktop: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

pub async fn install(paths: &Paths, choices: Install, manuals: &assets::Manuals) -> Result<ExitCode> {
    let mut run = Run::begin(paths, choices.dry_run)?;
    let stays_without = run.receipt.no_desktop && !choices.agent.is_empty();
    // A machine that has the desktop's files keeps them up to date.
    let has_extension = Layout::for_user(paths, &run.receipt).extension().exists();
    let mut desktop = DesktopKind::here().await;
    run.receipt.no_desktop =
        (choices.no_desktop || stays_without || desktop != DesktopKind::Gnome) && !has_extension;
    let session = if run.receipt.no_desktop { None } else { DesktopSession::find(paths).await };
    if let Some(session) = &session {
        run.receipt.data_homes = Some(session.data_homes(paths).await);
    }
    let accounts = choose_accounts(&mut run, &choices)?;
    if let Err(error) = run.save() {
        let _ = fs::remove_dir(paths.kept());
        let _ = fs::remove_dir(paths.default_state());
        run.remove_empty_folders();
        return Err(error.context("nothing was installed"));
    }

    let layout = Layout::for_user(paths, &run.receipt);
    let mut is_plasma = desktop == DesktopKind::Known(Kind::Plasma) && !choices.no_desktop;
    if is_plasma && run.printer.check(plasma::ensure_supported()).is_none() {
        (is_plasma, desktop) = (false, DesktopKind::Other);
    }
    let placed = files::place(&mut run, &layout, manuals, is_plasma);
    let changed = run.printer.check(placed);
    let hooks = choose_hooks(&mut run, &choices).await;
    for Account { folder, insist } in accounts {
        let registered = register_hooks(&mut run, &folder, &hooks, insist);
        let is_registered = run.printer.check(registered.context("no hooks were registered")).is_some();
        if !is_registered && OnDisk::read(&folder).is_ok_and(|disk| disk.ensure_writable().is_err()) {
            run.printer.note(format_args!(
                "`{}` prints the hooks, for you to declare",
                crate::command("init hooks")
            ));
        }
    }
    let turned_on = crate::agents::install(&mut run, &choices.agent).await;
    run.printer.check(turned_on);
    let installed = crate::editor::install(&mut run, choices.editor).await;
    run.printer.check(installed);
    // With files missing, there is nothing to enable or start.
    let mut needs_login = false;
    if let Some(changed) = changed.as_ref().filter(|_| !run.receipt.no_desktop) {
        let enabled = enable_extension(&mut run, session.as_ref(), changed).await;
        needs_login = run.printer.check(enabled) == Some(true);
    }
    let saved = run.save();
    run.printer.check(saved);

    if let (Some(session), Some(changed), false) = (&session, &changed, choices.dry_run) {
        let started = start_helper(&run, session, !changed.is_empty()).await;
        run.printer.check(started);
    }
    if !choices.dry_run {
        let replaced = crate::running::replace_outdated(paths, &run.printer).await;
        run.printer.check(replaced);
    }
    // This comes last, because the helper of the earlier release reads these files until it is stopped.
    let removed = state::remove_former_kept(&run);
    run.printer.check(removed);
    let removed = run.remove_copies();
    run.printer.check(removed);
    import::waiting_machines(paths).iter().for_each(|line| run.printer.note(line));
    if !choices.no_desktop {
        run.printer.note(next_step::describe(paths, desktop, needs_login));
    } else if next_step::multiplexer_around().is_some() {
        run.printer.note(next_step::describe(paths, DesktopKind::Other, false));
    }
    Ok(run.printer.exit_code())
}

struct Account {
    folder: PathBuf,
    /// Register also the hooks that the user has removed.
    insist: bool,
}

/// The one in use, those named, and those of earlier installs. Notes each, with the user's choice for it.
fn choose_accounts(run: &mut Run<'_>, choices: &Install) -> Result<Vec<Account>> {
    let paths = run.paths;
    let mut named = BTreeSet::<PathBuf>::new();
    for folder in &choices.config_dir {
        // Shells leave the tilde of `--config-dir=~/work` as it is.
        let folder = folder.strip_prefix("~").map_or_else(|_| folder.clone(), |rest| paths.home.join(rest));
        let folder: PathBuf = std::path::absolute(folder).context("--config-dir")?.components().collect();
        named.insert(run.receipt.key_of(&folder));
    }
    let mut folders = named.clone();
    folders.extend(run.receipt.accounts.keys().filter(|folder| folder.exists()).cloned());
    if named.is_empty() || status_claude::account::current(paths).exists() {
        folders.insert(run.receipt.key_of(&status_claude::account::current(paths)));
    }

    let mut accounts = Vec::new();
    for folder in folders {
        ensure!(folder.to_str().is_some(), "{folder:?} is not UTF-8");
        ensure!(folder.is_dir() || !folder.exists(), "{} is not a folder", folder.display());
        let insist = choices.hooks && (named.is_empty() || named.contains(&folder));
        let receipt = run.account(&folder);
        receipt.no_hooks = choices.no_hooks || receipt.no_hooks && !insist;
        if !receipt.no_hooks {
            run.plan_folder(&folder);
        }
        accounts.push(Account { folder, insist });
    }
    Ok(accounts)
}

/// Returns the hooks that the installed Claude Code knows.
async fn choose_hooks(run: &mut Run<'_>, choices: &Install) -> Vec<Hook> {
    if !choices.no_hooks
        && let Some(version) = claude_version::oldest(run.paths).await
    {
        run.receipt.old_claude = version < KNOWS_ALL;
        if run.receipt.old_claude {
            run.printer.note(format_args!(
                "Claude Code {version} would skip all of settings.json over an event that it does not know, so only the events \
                 of 2.0.71 are registered. Run `install` again once it is {KNOWS_ALL} or later"
            ));
        }
    }
    let hooks = hooks_for(run.receipt.old_claude.then_some(Version(2, 0, 71)));
    if crate::assets::packaged_extension().is_some() {
        hooks.into_iter().map(Hook::for_package).collect()
    } else {
        hooks
    }
}

fn register_hooks(run: &mut Run<'_>, folder: &Path, hooks: &[Hook], insist: bool) -> Result<()> {
    if run.account(folder).no_hooks {
        account::recover(run, folder)?;
        run.printer.note(format_args!(
            "Left the hooks of {} alone, as asked. `install --hooks` registers them",
            folder.display()
        ));
        return Ok(());
    }
    if !folder.exists() {
        if !run.printer.dry_run {
            fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        }
        run.printer.step("Created", "create", format_args!("{}, which did not exist", folder.display()));
    }
    account::register(run, folder, hooks, insist)
}

/// Says whether the Shell has yet to load it.
async fn enable_extension(
    run: &mut Run<'_>,
    session: Option<&DesktopSession>,
    changed: &[PathBuf],
) -> Result<bool> {
    let printer = &run.printer;
    let Some(session) = session else {
        printer.note("There is no session bus, so the extension is not enabled. In GNOME, run `install` again. The commands work without it");
        return Ok(false);
    };
    let enabled = gnome::is_listed(session, gnome::ENABLED).await;
    let disabled = gnome::is_listed(session, gnome::DISABLED).await;
    let (Ok(enabled), Ok(disabled)) = (enabled, disabled) else {
        printer
            .note("GNOME Shell was not found, so the extension is not enabled. The commands work without it");
        return Ok(false);
    };
    let stays_off = disabled || run.receipt.enabled && !enabled;
    let is_new = changed.iter().any(|path| assets::is_in_extension(path));
    if stays_off {
        printer.note(format_args!(
            "The extension is turned off, and stays off. `gnome-extensions enable {UUID}` turns it on"
        ));
    } else if !enabled {
        if !printer.dry_run {
            gnome::set_listed(session, gnome::ENABLED, true).await.context("the extension is not enabled")?;
        }
        printer.step("Enabled", "enable", "the extension");
    } else if is_new {
        printer.note("The extension is new. Until GNOME Shell has loaded it, a jump may raise no window");
    }
    run.receipt.enabled = true;
    Ok(!stays_off && (!enabled || is_new))
}

async fn start_helper(run: &Run<'_>, session: &DesktopSession, files_changed: bool) -> Result<()> {
    let bus = &session.bus;
    session.reload_activation().await;
    if session.is_unit_masked().await {
        bail!("the helper cannot start, because its unit is masked. Run: systemctl --user unmask {UNIT}");
    }
    let outdated = files_changed || client::version(bus).await.ok().as_deref() != Some(VERSION);
    let stopped = outdated && client::stop(bus).await;
    // The bus may not yet have noticed that the old one is gone.
    let started = match client::version(bus).await {
        Err(_) if stopped => client::version(bus).await,
        started => started,
    };
    let version = started.context("the helper does not start")?;
    ensure!(version == VERSION, "the helper of version {version} is still running. Log out and log in again");
    if stopped {
        run.printer.note("Restarted the helper");
    }
    Ok(())
}
