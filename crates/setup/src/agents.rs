//! Turning Codex and opencode on and off, and what `doctor` says of them.

use std::fs;
use std::process::ExitCode;

use anyhow::Result;
use status_claude::Version;
use status_store::{Agents, NAME, Paths, Stored};
use tokio::process::Command;

use crate::doctor::Finding;
use crate::run::Run;
use crate::{assets, output_of, state};

pub const NAMES: [&str; 2] = ["codex", "opencode"];

const CODEX_NOTICE: &str = "The helper connects to Codex's daemon as `claude_code_status`. Codex sends that name to OpenAI, in your User-Agent";
const NPM_NOTICE: &str = "With any plugin, opencode's next start waits for an npm install. Without a network that can take over a minute";

/// Whether its folder is there. Nothing in it is read.
fn is_found(paths: &Paths, name: &str) -> bool {
    let folder =
        if name == "codex" { status_codex::home(paths) } else { status_opencode::config_folder(paths) };
    folder.is_dir()
}

fn offer(name: &str) -> String {
    format!("{name} was found. `{NAME} install --agent {name}` lists its sessions too")
}

/// Turns on those `asked` for, and brings those that are on up to date.
pub(crate) fn install(run: &mut Run<'_>, asked: &[String]) -> Result<()> {
    let paths = run.paths;
    let before = Agents::load(paths)?;
    for name in NAMES {
        let is_asked = asked.iter().any(|word| word == name);
        if !is_asked && !before.on.contains(name) {
            if is_found(paths, name) {
                run.report.note(offer(name));
            }
            continue;
        }
        if name == "opencode" {
            write_plugin(run)?;
        }
        if is_asked {
            if !run.report.dry_run {
                Agents::edit(paths, |agents| agents.on.extend([name.to_owned()]))?;
            }
            run.report.step("Turned on", "turn on", name);
            if name == "codex" {
                run.report.note(CODEX_NOTICE);
            }
        }
    }
    Ok(())
}

fn write_plugin(run: &mut Run<'_>) -> Result<()> {
    let path = status_opencode::plugin_path(run.paths);
    if fs::read_to_string(&path).is_ok_and(|text| text == status_opencode::PLUGIN) {
        return Ok(());
    }
    if !run.report.dry_run {
        run.plan_folder(path.parent().unwrap_or(&path));
        run.receipt.plugins.insert(path.clone());
        run.save()?;
        assets::write(&path, status_opencode::PLUGIN.as_bytes(), 0o644)?;
    }
    run.report.step(
        "Wrote",
        "write",
        format_args!("{}. opencode loads it at its next start", path.display()),
    );
    if !status_opencode::config_folder(run.paths).join("node_modules").exists() {
        run.report.note(NPM_NOTICE);
    }
    Ok(())
}

/// The folders that were made for it go too, if they are empty.
pub(crate) fn remove_plugin(run: &mut Run<'_>) -> Result<()> {
    run.receipt.plugins.insert(status_opencode::plugin_path(run.paths));
    for path in std::mem::take(&mut run.receipt.plugins) {
        run.remove(std::slice::from_ref(&path))?;
        let made = path.ancestors().filter(|folder| run.receipt.folders.contains(*folder));
        made.for_each(|folder| run.remove_if_empty(folder));
    }
    state::remove_subfolder(run, &status_opencode::records_folder(run.paths), status_opencode::is_record)
}

/// `uninstall --agent`.
pub fn turn_off(paths: &Paths, names: &[String], dry_run: bool) -> Result<ExitCode> {
    let mut run = Run::begin(paths, dry_run)?;
    for name in names {
        if !dry_run {
            Agents::edit(paths, |agents| agents.on.retain(|other| other != name))?;
        }
        if name == "opencode" {
            remove_plugin(&mut run)?;
        }
        run.report.step("Turned off", "turn off", name);
    }
    Ok(run.report.exit_code())
}

pub(crate) async fn findings(paths: &Paths) -> Vec<Finding> {
    let on = Agents::read(paths).unwrap_or_default().on;
    let found = NAMES.into_iter().filter(|name| !on.contains(*name) && is_found(paths, name));
    let mut findings: Vec<_> = found.map(|name| Finding::note("agent", offer(name))).collect();
    if on.contains("codex") {
        let text = "codex is on. In a session outside its daemon (--no-daemon, -c, --profile), a permission prompt looks like work";
        findings.push(Finding::note("agent", text));
    }
    if on.contains("opencode") {
        findings.push(check_opencode(paths).await);
    }
    findings
}

async fn check_opencode(paths: &Paths) -> Finding {
    let path = status_opencode::plugin_path(paths);
    let version = output_of(Command::new("opencode").arg("--version"))
        .await
        .ok()
        .and_then(|text| Version::parse(&text));
    if let Some(version) = version.filter(|version| version.0 > 1) {
        let fix = format!("Use opencode 1, or run `{NAME} uninstall --agent opencode`");
        Finding::fault(
            "agent",
            "plugin-unsupported",
            format!("opencode {version} does not load our plugin"),
            fix,
        )
    } else if fs::read_to_string(&path).is_ok_and(|text| text == status_opencode::PLUGIN) {
        Finding::ok("agent", format!("opencode is on, with {}", path.display()))
    } else {
        let message = format!("{} is missing or out of date", path.display());
        Finding::mended_by("agent", "plugin-missing", message, format!("{NAME} install --agent opencode"))
    }
}
