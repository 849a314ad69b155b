//! `doctor`: checks every link of the chain, and names the fix for each fault.

mod desktop;
mod hooks;
mod problems;
mod sessions;

use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use status_model::Line;
use status_model::wire::Timestamp;
use status_process::Process;
use status_source::Outage;

use crate::assets::Layout;
use crate::report::say;
use crate::session::Session;
pub use problems::{Problems, polling};
use status_claude::caller;
use status_store::NAME;
use status_store::Paths;
use status_store::Receipt;
use status_store::Stored;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Ok,
    /// Worth knowing, and nothing to mend.
    Note,
    Fault,
}

#[derive(Clone, PartialEq, Serialize)]
pub struct Finding {
    /// The link of the chain.
    check: &'static str,
    level: Level,
    /// Names the fault.
    code: Option<String>,
    message: String,
    fix: Option<String>,
    /// The fix, where one command does it.
    command: Option<String>,
    /// For a machine that is out of reach.
    #[serde(skip_serializing_if = "Option::is_none")]
    machine: Option<Line>,
    #[serde(skip_serializing_if = "Option::is_none")]
    since: Option<Timestamp>,
}

impl From<Outage> for Finding {
    fn from(Outage { machine, code, cause, fix, since }: Outage) -> Self {
        let fault = Self::fault("machine", "", format!("{machine} is out of reach: {cause}"), fix);
        Self { code: Some(code), machine: Some(machine), since: Some(Timestamp(since)), ..fault }
    }
}

impl Finding {
    pub(crate) fn ok(check: &'static str, message: impl Into<String>) -> Self {
        Self {
            check,
            level: Level::Ok,
            code: None,
            message: message.into().replace(char::is_control, " "),
            fix: None,
            command: None,
            machine: None,
            since: None,
        }
    }

    pub(crate) fn note(check: &'static str, message: impl Into<String>) -> Self {
        Self { level: Level::Note, ..Self::ok(check, message) }
    }

    pub(crate) fn fault(
        check: &'static str,
        code: &'static str,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self {
            level: Level::Fault,
            code: Some(code.to_owned()),
            fix: Some(fix.into()),
            ..Self::ok(check, message)
        }
    }

    pub(crate) fn mended_by(
        check: &'static str,
        code: &'static str,
        message: impl Into<String>,
        command: String,
    ) -> Self {
        Self {
            command: Some(command.clone()),
            ..Self::fault(check, code, message, format!("Run: {command}"))
        }
    }

    fn is_fault(&self) -> bool {
        self.level == Level::Fault
    }
}

fn install_command(arguments: &str) -> String {
    format!("{NAME} install {arguments}").trim_end().to_owned()
}

pub async fn run(paths: &Paths, json: bool) -> Result<ExitCode> {
    let mut receipt = Receipt::read(paths).unwrap_or_default();
    let session = Session::find(paths).await;
    if let Some(session) = &session {
        receipt.data_homes = Some(session.data_homes(paths).await);
    }
    let running: Vec<_> = Process::all()
        .filter(|process| caller::is_claude(process) && is_this_users(process, paths))
        .collect();
    let mut accounts = status_claude::account::all(paths);
    accounts.extend(running.iter().filter_map(|process| Some(process.variable("CLAUDE_CONFIG_DIR")?.into())));
    accounts.retain(|account| account.is_absolute() && account.exists());
    if accounts.is_empty() {
        accounts.insert(status_claude::account::current(paths));
    }

    let version = super::claude_version().await;
    let mut findings = vec![hooks::binary(paths)];
    findings.extend(accounts.iter().map(|account| hooks::account(paths, account, &receipt, version)));
    findings.extend(unreadable_files(paths));
    if !findings[0].is_fault() {
        findings.push(hooks::round_trip(paths).await);
    }
    findings.extend(sessions::registry(&accounts));
    findings.push(sessions::inotify(status_source::can_watch()));
    let layout = Layout::for_user(paths, &receipt);
    if !receipt.no_desktop {
        findings.push(desktop::helper(&layout, session.as_ref()).await);
        findings.push(desktop::extension(&layout, session.as_ref()).await);
    }
    findings.extend(crate::agents::findings(paths).await);
    findings.extend(sessions::machines_and_jumps(paths).await?);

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
            say(format!("{level:<6}{:<11}{}", finding.check, finding.message))?;
            finding.fix.iter().try_for_each(|fix| say(format!("{:17}{fix}", "")))?;
        }
    }
    Ok(if healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn unreadable_files(paths: &Paths) -> Vec<Finding> {
    let fault = |(path, read): (std::path::PathBuf, Result<()>)| {
        let fix = if path == Receipt::path(paths) {
            "Mend the file, or delete it and run `install` with your accounts and choices"
        } else {
            "Mend the file, or delete it"
        };
        Some(Finding::fault("files", "file-unreadable", format!("{:#}", read.err()?), fix))
    };
    status_store::check_all(paths).into_iter().filter_map(fault).collect()
}

fn is_this_users(process: &Process, paths: &Paths) -> bool {
    process.variable("HOME").is_some_and(|home| home == paths.home)
}
