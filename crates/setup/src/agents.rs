//! Turning the agents beside Claude Code on and off, and what `doctor` says of them.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};
use status_agents::AGENTS;
use status_claude::Version;
use status_model::Finding;
use status_process::Environment;
use status_source::AgentSpec;
use status_store::{Agents, NAME, Paths, Stored};
use tokio::process::Command;

use crate::run::Run;
use crate::{assets, output_of, state};

pub fn names() -> Vec<&'static str> {
    AGENTS.iter().map(|agent| agent.name).collect()
}

/// Describes the agents for the settings dialog.
pub fn describe_all(paths: &Paths) -> Result<Value> {
    let on = Agents::load(paths)?.on;
    let describe = |AgentSpec { name, label, notice, .. }: &AgentSpec| json!({"name": name, "label": label, "notice": notice, "on": on.contains(*name)});
    Ok(AGENTS.iter().map(describe).collect())
}

/// Returns `None` unless its folder is there. Nothing in it is read.
fn offer(paths: &Paths, agent @ AgentSpec { name, .. }: &AgentSpec) -> Option<String> {
    agent
        .folder(paths, &Environment::own())
        .is_dir()
        .then(|| format!("{name} was found. `{NAME} install --agent {name}` lists its sessions too"))
}

/// Turns on those `asked` for, and brings those that are on up to date.
pub(crate) async fn install(run: &mut Run<'_>, asked: &[String]) -> Result<()> {
    let paths = run.paths;
    let before = Agents::load(paths)?;
    for agent in AGENTS {
        let is_asked = asked.iter().any(|word| word == agent.name);
        if !is_asked && !before.on.contains(agent.name) {
            offer(paths, agent).into_iter().for_each(|line| run.printer.note(line));
            continue;
        }
        for (path, text) in outdated_files(paths, agent) {
            write_plugin_file(run, agent, path, text)?;
        }
        if let Some(finding) = check_version(agent).await {
            run.printer.note(finding.message);
        }
        if is_asked {
            if !run.printer.dry_run {
                Agents::edit(paths, |agents| agents.on.extend([agent.name.to_owned()]))?;
            }
            run.printer.step("Turned on", "turn on", agent.name);
            run.printer.note(agent.notice);
        }
    }
    Ok(())
}

/// Returns the files of the agent's plugin that are missing or differ, each with its text.
fn outdated_files(paths: &Paths, agent: &AgentSpec) -> Vec<(PathBuf, &'static str)> {
    let files = agent.plugin.iter().flat_map(|plugin| plugin.files);
    let placed = files.map(|(name, text)| (agent.folder(paths, &Environment::own()).join(name), *text));
    placed.filter(|(path, text)| !fs::read_to_string(path).is_ok_and(|found| found == *text)).collect()
}

fn write_plugin_file(run: &mut Run<'_>, agent: &AgentSpec, path: PathBuf, text: &str) -> Result<()> {
    if !run.printer.dry_run {
        run.plan_folder(path.parent().unwrap_or(&path));
        run.receipt.plugins.insert(path.clone());
        run.save()?;
        assets::write(&path, text.as_bytes(), 0o644)?;
    }
    let what = format!("{}. {} loads it at its next start", path.display(), agent.name);
    run.printer.step("Wrote", "write", what);
    Ok(())
}

/// Removes the plugin, also from where it was written under other variables. The folders that were made for it go if they
/// are empty.
pub(crate) fn remove_plugin(run: &mut Run<'_>, agent: &AgentSpec) -> Result<()> {
    let Some(plugin) = &agent.plugin else { return Ok(()) };
    let folder = agent.folder(run.paths, &Environment::own());
    for (name, _) in plugin.files {
        let usual = folder.join(name);
        let ending = usual.strip_prefix(folder.with_file_name("")).unwrap_or(&usual).to_owned();
        run.receipt.plugins.insert(usual);
        for path in run.receipt.plugins.extract_if(.., |path| path.ends_with(&ending)).collect::<Vec<_>>() {
            run.remove(std::slice::from_ref(&path))?;
            let made = path.ancestors().filter(|folder| run.receipt.folders.contains(*folder));
            made.for_each(|folder| run.remove_if_empty(folder));
        }
    }
    state::remove_subfolder(run, &(plugin.records_folder)(run.paths), plugin.is_record)
}

/// `uninstall --agent`.
pub fn turn_off(paths: &Paths, names: &[String], dry_run: bool) -> Result<ExitCode> {
    let mut run = Run::begin(paths, dry_run)?;
    for agent in AGENTS.iter().filter(|agent| names.iter().any(|name| name == agent.name)) {
        if !dry_run {
            Agents::edit(paths, |agents| agents.on.retain(|other| other != agent.name))?;
        }
        remove_plugin(&mut run, agent)?;
        run.printer.step("Turned off", "turn off", agent.name);
    }
    Ok(run.printer.exit_code())
}

pub(crate) async fn findings(paths: &Paths) -> Vec<Finding> {
    let on = Agents::read(paths).unwrap_or_default().on;
    let mut findings = Vec::new();
    for agent in AGENTS {
        if !on.contains(agent.name) {
            findings.extend(offer(paths, agent).map(|text| Finding::note("agent", text)));
            continue;
        }
        findings.extend(
            agent.limit.map(|limit| Finding::note("agent", format!("{} is on. {limit}", agent.name))),
        );
        if agent.plugin.is_some() {
            findings.push(check_version(agent).await.unwrap_or_else(|| check_files(paths, agent)));
        }
    }
    findings
}

/// A fault, if the agent's version is later than those that its plugin was made for.
async fn check_version(AgentSpec { name, plugin, .. }: &AgentSpec) -> Option<Finding> {
    let latest = plugin.as_ref()?.loads_up_to;
    let printed = output_of(Command::new(name).arg("--version")).await.unwrap_or_default();
    let version = Version::parse(printed.trim_start_matches(|char: char| !char.is_ascii_digit()))?;
    let message =
        format!("{name} {version} cannot be followed: our plugin is made for versions up to {latest}");
    let fix = format!("Upgrade {NAME}, use {name} {latest}, or run `{NAME} uninstall --agent {name}`");
    (version.0 > latest).then(|| Finding::fault("agent", "plugin-unsupported", message, fix))
}

fn check_files(paths: &Paths, agent: &AgentSpec) -> Finding {
    let name = agent.name;
    let Some((path, _)) = outdated_files(paths, agent).into_iter().next() else {
        return Finding::ok(
            "agent",
            format!(
                "{name} is on, with its plugin in {}",
                agent.folder(paths, &Environment::own()).display()
            ),
        );
    };
    let message = format!("{} is missing or out of date", path.display());
    Finding::mended_by("agent", "plugin-missing", message, format!("{NAME} install --agent {name}"))
}
