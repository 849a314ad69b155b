//! `doctor`: checks every link of the chain, and names the fix for each fault.

mod desktop;
mod front_ends;
mod hooks;
mod other_desktop;
mod problems;
mod sessions;

use std::collections::BTreeSet;
use std::process::ExitCode;

use anyhow::Result;
use rustix::fs::Access;
use status_helper::protocol::Scope;
use status_helper::{Client, Purpose, View};
use status_model::{Finding, Level};

use crate::assets::Layout;
use crate::desktop_kind::DesktopKind;
use crate::printer::say;
use crate::session::DesktopSession;
pub use problems::set_up_check;
use status_store::Paths;
use status_store::Receipt;
use status_store::Stored;

fn install_command(arguments: &str) -> String {
    crate::command(&format!("install {arguments}"))
}

pub async fn run(paths: &Paths, json: bool) -> Result<ExitCode> {
    let mut receipt = Receipt::read(paths).unwrap_or_default();
    let session = DesktopSession::find(paths).await;
    if let Some(session) = &session {
        receipt.data_homes = Some(session.data_homes(paths).await);
    }
    let found = status_claude::account::all(paths);
    let mut accounts: BTreeSet<_> = found.iter().map(|account| receipt.key_of(account)).collect();
    accounts.retain(|account| account.is_absolute() && account.exists());
    if accounts.is_empty() {
        accounts.insert(status_claude::account::current(paths));
    }

    let version = crate::claude_version::oldest(paths).await;
    let mut findings = vec![hooks::binary(paths)];
    findings.extend(accounts.iter().map(|account| hooks::account(paths, account, &receipt, version)));
    findings.extend(unwritable_folder(paths));
    findings.extend(status_store::unreadable_files(paths));
    if !findings[0].is_fault() {
        findings.push(hooks::round_trip(paths).await);
    }
    findings.extend(sessions::registry(&accounts));
    findings.push(sessions::inotify(status_source::can_watch()));
    let layout = Layout::for_user(paths, &receipt);
    let kind = DesktopKind::here().await;
    if let DesktopKind::Known(known) = kind {
        findings.extend(other_desktop::check(paths, known, session.as_ref()).await);
    }
    if kind == DesktopKind::Other {
        let message = "there is no GNOME, sway, Hyprland or Plasma here, so no window is raised. \
                       `init tmux` and `init zellij` print the lines for a terminal";
        findings.push(Finding::note("desktop", message));
    } else if kind == DesktopKind::Gnome && !receipt.no_desktop {
        findings.push(desktop::helper(&layout, session.as_ref()).await);
        findings.push(desktop::extension(&layout, session.as_ref()).await);
        findings.extend(desktop::shortcuts(session.as_ref()).await);
    }
    let client = Client::new(paths, set_up_check, Purpose::OneLook);
    let View { board, settings, .. } = client.view(Scope::AllMachines).await?;
    findings.extend(client.has_met_a_silent_helper().then(Finding::silent_helper));
    let is_gnome_unused = kind == DesktopKind::Gnome && receipt.no_desktop;
    let kind = if is_gnome_unused { DesktopKind::Other } else { kind };
    findings.extend(front_ends::check(paths, kind, &board, &settings).await);
    findings.extend(crate::agents::findings(paths).await);
    findings.extend(sessions::machines_and_jumps(paths, &board));

    let healthy = !findings.iter().any(Finding::is_fault);
    if json {
        say(serde_json::json!({"version": 1, "ok": healthy, "findings": findings}))?;
    } else {
        for finding in &findings {
            let level = match finding.level {
                Level::Ok => "ok",
                Level::Note => "note",
                Level::Fault => "FAULT",
            };
            let (heading, indent) = (format!("{level:<6}{:<11}", finding.check), " ".repeat(17));
            let layout =
                textwrap::Options::new(width_of_output()).initial_indent(&heading).subsequent_indent(&indent);
            let layout = layout.break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation);
            say(textwrap::fill(&finding.message, layout))?;
            // A fix may hold a command, which must stay on one line to be copied.
            finding.fix.iter().try_for_each(|fix| say(format!("{:17}{fix}", "")))?;
        }
    }
    Ok(if healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Off a terminal, a finding stays on one line.
fn width_of_output() -> usize {
    let columns = rustix::termios::tcgetwinsize(std::io::stdout()).map_or(0, |size| size.ws_col);
    if columns == 0 { u16::MAX } else { columns }.into()
}

/// This only asks for access, since the helper watches this folder and a test write would wake it for ever.
fn unwritable_folder(paths: &Paths) -> Option<Finding> {
    let kept = paths.kept();
    let folder = kept.ancestors().find(|folder| folder.exists())?;
    let cause = match rustix::fs::access(folder, Access::WRITE_OK | Access::EXEC_OK) {
        _ if !folder.is_dir() => "is not a folder",
        Err(_) => "is not writable",
        // Some file systems do not count blocks at all.
        Ok(()) if rustix::fs::statvfs(folder).is_ok_and(|disk| disk.f_bavail == 0 && disk.f_blocks > 0) => {
            "is on a full disk"
        }
        Ok(()) => return None,
    };
    let message = format!("{} {cause}, so nothing can be marked as seen or dismissed", folder.display());
    Some(Finding::fault(
        "files",
        "folder-unwritable",
        message,
        "Make it a writable folder on a disk with room",
    ))
}
