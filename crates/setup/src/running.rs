//! Our processes that run for this home folder: an upgrade replaces them, and `uninstall` ends them.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use status_jump::{OwnTmux, poll};
use status_process::{Environment, Process, terminate};
use status_store::Paths;

use crate::printer::Printer;

/// A `watch` becomes the new release by itself once its helper has gone. One of version 0.3.0 never does.
const RESTART_PATIENCE: Duration = Duration::from_secs(2);
const HELPERS: &[&str] = &["helper", "daemon"];
const WATCH: &[&str] = &["watch"];

/// Says whether a process runs for this home folder, and in no sandbox.
pub fn is_users(process: &Process, paths: &Paths) -> bool {
    process.is_trusted() && process.variable("HOME").is_some_and(|home| paths.is_home(home))
}

pub fn watches(paths: &Paths) -> Vec<Process> {
    running(paths, WATCH)
}

/// Says whether another machine has a link to this one.
pub fn is_followed_from_afar(paths: &Paths) -> bool {
    !running(paths, &["serve"]).is_empty()
}

fn running(paths: &Paths, commands: &[&str]) -> Vec<Process> {
    let is_one = |process: &Process| {
        process.is_ours()
            && process.arguments().get(1).is_some_and(|word| commands.iter().any(|command| word == command))
            && is_users(process, paths)
    };
    Process::all().filter(is_one).collect()
}

fn outdated(paths: &Paths, commands: &[&str]) -> Vec<Process> {
    running(paths, commands).into_iter().filter(|process| process.replaced_binary().is_some()).collect()
}

/// Replaces each lasting process whose program an upgrade has replaced.
pub async fn replace_outdated(paths: &Paths, printer: &Printer) -> Result<()> {
    // The other end of a link connects again by itself.
    let links = outdated(paths, &["serve"]).into_iter().filter(|process| process.has_argument(&["--stdio"]));
    for process in links.chain(outdated(paths, HELPERS)) {
        terminate(process.id()).await;
    }
    poll(RESTART_PATIENCE, async || outdated(paths, WATCH).is_empty().then_some(())).await;
    for watch in outdated(paths, WATCH) {
        restart(&watch, printer).await.context("cannot start a `watch` again")?;
    }
    if !outdated(paths, &["wait", "pick"]).is_empty() {
        printer.note("A `wait` or a picker of the earlier release goes on until it has its answer");
    }
    Ok(())
}

async fn restart(watch: &Process, printer: &Printer) -> Result<()> {
    let program = watch.replaced_binary().unwrap_or_default();
    let arguments: Vec<_> = watch.arguments().into_iter().skip(1).collect();
    let environment = Environment::of(watch);
    let tmux = OwnTmux::of(watch).ok().filter(|_| watch.has_argument(&["--tmux"]));
    let is_the_tray = watch.has_argument(&["--tray"]);
    terminate(watch.id()).await;
    if let Some(tmux) = tmux {
        let words = [program.into_os_string()].into_iter().chain(arguments);
        let words: Vec<_> = words.map(|word| word.to_string_lossy().into_owned()).collect();
        let command = shlex::try_join(words.iter().map(String::as_str))?;
        // tmux would expand a format in the path.
        tmux.run_in_background(&format!("exec {}", command.replace('#', "##"))).await?;
    } else if is_the_tray {
        start_detached(&program, &arguments, &environment)?;
    } else {
        printer.note("Ended a `watch` of the earlier release. Waybar starts its own again, and any other is yours to start");
    }
    Ok(())
}

fn start_detached(program: &Path, arguments: &[OsString], environment: &Environment) -> Result<()> {
    let mut command = Command::new(program);
    command.args(arguments).env_clear().envs(environment.variables()).current_dir("/").process_group(0);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    Ok(command.spawn().map(drop)?)
}

/// Ends the front ends first, because each would start another helper.
pub async fn end_all(paths: &Paths, printer: &Printer) {
    let stages = [
        (WATCH, "Stopped each `watch`. tmux keeps our keys until it ends, and Plasma until you log out"),
        (HELPERS, "Stopped the helper"),
    ];
    for (commands, note) in stages {
        let processes = running(paths, commands);
        for process in &processes {
            terminate(process.id()).await;
        }
        if !processes.is_empty() {
            printer.note(note);
        }
    }
}
