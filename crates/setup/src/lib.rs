//! Putting the product in place for one user, checking it, and taking it away again.

mod account;
pub mod agents;
mod assets;
mod claude_version;
mod desktop_kind;
pub mod doctor;
mod draft;
mod editor;
mod files;
pub mod front_ends;
mod gnome;
pub mod import;
mod init;
mod install;
mod known_editors;
mod next_step;
mod plasma;
mod printer;
mod run;
mod running;
mod session;
mod settings_io;
mod state;
mod uninstall;

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
pub use assets::{Manuals, stage};
pub use init::{Init, init};
pub use install::{Install, install};
pub use printer::{complain, say};
use status_store::{NAME, Paths};
pub use uninstall::uninstall;

const UUID: &str = "claude-code-status@local";

/// Returns one of our commands as the user can type it, also where `~/.local/bin` is not on their `PATH`.
fn command(arguments: &str) -> String {
    let is_only_at_home = on_path(NAME).is_none() && Paths::find().is_ok_and(|paths| paths.binary().exists());
    let folder = if is_only_at_home { "~/.local/bin/" } else { "" };
    format!("{folder}{NAME} {arguments}").trim_end().to_owned()
}

/// The stdout of a program that must succeed within ten seconds.
async fn output_of(command: &mut tokio::process::Command) -> Result<String> {
    output_within(command, Duration::from_secs(10)).await
}

async fn output_within(command: &mut tokio::process::Command, limit: Duration) -> Result<String> {
    let name = command.as_std().get_program().display().to_string();
    let output = tokio::time::timeout(limit, command.stdin(Stdio::null()).kill_on_drop(true).output()).await;
    let output = output
        .with_context(|| format!("{name} does not answer"))?
        .with_context(|| format!("cannot run {name}"))?;
    ensure!(output.status.success(), "{name} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// Finds a program by its name, or checks that one with a full path is still there.
fn on_path(program: impl AsRef<Path>) -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut candidates = std::env::split_paths(&path).map(|folder| folder.join(&program));
    candidates.find(|file| file.is_absolute() && file.is_file())
}
