//! Checks the way from Claude Code to a record: the binary, each account's hooks, and the hook itself.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustix::fs::Access;
use status_claude::hook_list::{self, KNOWS_ALL, hooks_for};
use status_claude::state::Record;
use status_claude::{Version, managed};
use tokio::process::Command;

use super::install_command;
use crate::assets::SYSTEM_PREFIXES;
use crate::settings_io::OnDisk;
use status_model::Finding;
use status_store::Paths;
use status_store::Receipt;
use status_store::{NAME, file, is_same_file};

/// The binary that the registered command finds.
pub fn installed_binary(paths: &Paths) -> Option<PathBuf> {
    let mut places = [paths.binary()]
        .into_iter()
        .chain(SYSTEM_PREFIXES.map(|prefix| Path::new(prefix).join("bin").join(NAME)));
    places.find(|binary| binary.is_file() && rustix::fs::access(binary, Access::EXEC_OK).is_ok())
}

pub fn binary(paths: &Paths) -> Finding {
    match installed_binary(paths) {
        Some(binary) => Finding::ok("binary", binary.display().to_string()),
        None => {
            let message = format!(
                "{} is missing or cannot be run, so the hooks report nothing",
                paths.binary().display()
            );
            Finding::fault(
                "binary",
                "binary-missing",
                message,
                "Run `install` again, from the download or the checkout",
            )
        }
    }
}

/// `version` is that of the `claude` on `PATH`, where it was asked.
pub fn account(paths: &Paths, account: &Path, receipt: &Receipt, version: Option<Version>) -> Finding {
    let choices = receipt.accounts.get(&receipt.key_of(account)).cloned().unwrap_or_default();
    if choices.no_hooks {
        return Finding::note(
            "hooks",
            format!("{}: left alone, as asked with --no-hooks", account.display()),
        );
    }
    if let Some((file, setting)) = managed::what_turns_hooks_off() {
        let message = format!("{} sets {setting}, so Claude Code runs none of your hooks", file.display());
        return Finding::mended_by("hooks", "hooks-managed", message, install_command("--no-hooks"));
    }
    let (disk, file) = match OnDisk::read(account).and_then(|disk| disk.parse().map(|file| (disk, file))) {
        Ok(read) => read,
        Err(error) => {
            return Finding::fault(
                "hooks",
                "settings-invalid",
                format!("{error:#}"),
                "Mend the file, then run `install`",
            );
        }
    };
    let path = disk.path.display();
    // Without a name, `--hooks` would also apply to accounts that have opted out.
    let is_the_only_one = is_same_file(account, &status_claude::account::default(paths))
        && receipt.accounts.keys().all(|other| is_same_file(other, account));
    let install = |flag: &str| match account.to_str().filter(|_| !is_the_only_one).map(shlex::try_quote) {
        Some(Ok(folder)) => install_command(format!("{flag} --config-dir {folder}").trim_start()),
        _ => install_command(flag),
    };
    let old = version.map_or(receipt.old_claude, |version| version < KNOWS_ALL);
    let (known, registered) = (hooks_for(old.then_some(Version(2, 0, 71))), file.registered());
    let missing: Vec<_> = known
        .iter()
        .map(|hook| hook.event)
        .filter(|event| registered.iter().all(|hook| hook.event != *event))
        .collect();
    let too_new: Vec<_> = registered
        .iter()
        .map(|hook| &*hook.event)
        .filter(|event| known.iter().all(|hook| hook.event != *event))
        .collect();

    // A file with no settings left in it was lost, and not edited.
    let is_by_choice = !file.keys().is_empty()
        && missing.iter().all(|event| crate::account::user_removed(&choices, event, &file));

    if file.disables_all_hooks() {
        let fix = "Remove that setting, or run `install --no-hooks` to rely on Claude Code's registry alone";
        Finding::fault("hooks", "hooks-disabled", format!("{path} sets disableAllHooks"), fix)
    } else if let Some(error) = disk.ensure_writable().err().filter(|_| !missing.is_empty() && !is_by_choice)
    {
        let fix = format!(
            "Declare what `{}` prints, or run `install --no-hooks` to do without",
            crate::command("init hooks")
        );
        Finding::fault("hooks", "settings-unwritable", format!("hooks are missing from {error}"), fix)
    } else if !too_new.is_empty() {
        let message = format!(
            "{path} has events too new for this Claude Code or another on this machine: {}",
            too_new.join(", ")
        );
        Finding::mended_by("hooks", "event-too-new", message, install(""))
    } else if let Some(stale) = registered.iter().find(|hook| !hook_list::is_current(&hook.command)) {
        Finding::mended_by(
            "hooks",
            "hooks-stale",
            format!("{path} runs the hook by a stale path: {}", stale.command),
            install(""),
        )
    } else if !missing.is_empty() && is_by_choice {
        let which = if registered.is_empty() {
            "all our hooks".to_owned()
        } else {
            format!("the hooks for {}", missing.join(", "))
        };
        Finding::note(
            "hooks",
            format!("{path}: {which} were removed. `{}` brings them back", install("--hooks")),
        )
    } else if registered.is_empty() {
        Finding::mended_by(
            "hooks",
            "hooks-missing",
            format!("{path} has none of our hooks"),
            install("--hooks"),
        )
    } else if !missing.is_empty() {
        Finding::mended_by(
            "hooks",
            "hooks-missing",
            format!("{path} is missing the hooks for {}", missing.join(", ")),
            install("--hooks"),
        )
    } else {
        Finding::ok("hooks", format!("{path} has all {} hooks", known.len()))
    }
}

pub async fn round_trip(paths: &Paths) -> Finding {
    match send_an_event(paths).await {
        Ok(()) => Finding::ok("hook", format!("a test event reached {}", paths.state().display())),
        Err(error) => {
            let fix = format!(
                "Make sure that {} is writable and its disk has room, then run `install`",
                paths.state().display()
            );
            Finding::fault("hook", "round-trip", format!("a test event was lost: {error:#}"), fix)
        }
    }
}

/// Runs the registered command as Claude Code would. The event is one that gets no row.
async fn send_an_event(paths: &Paths) -> Result<()> {
    let id = format!("doctor-{}", std::process::id());
    let (reader, mut writer) = std::io::pipe()?;
    write!(writer, r#"{{"session_id":"{id}","hook_event_name":"SessionEnd"}}"#)?;
    drop(writer);
    let mut hook = Command::new("/bin/sh");
    hook.args(["-c", hook_list::command()])
        .env("CLAUDE_PID", std::process::id().to_string())
        .stdin(reader)
        .kill_on_drop(true);
    tokio::time::timeout(status_helper::bus::TIMEOUT, hook.output()).await.context("the hook hangs")??;

    let record = paths.state().join(format!("{id}.json"));
    file::load::<Record>(&record).context("the hook wrote no record")?;
    Ok(std::fs::remove_file(record)?)
}
