//! Opens the user's terminal, and hands the keyboard to its window.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Result, bail};
use tokio::process::Command;
use tokio::time::{Instant, sleep};

use super::Wayland;
use super::hold::LONGEST_HOLD;
use crate::{Desktop, Window};

const WINDOW_PAUSE: Duration = Duration::from_millis(50);

/// Returns the option that sets a window's app id, for the terminals that are known to have one.
fn app_id_option(terminal: &OsStr) -> Option<&'static str> {
    match Path::new(terminal).file_name()?.to_str()? {
        "foot" | "footclient" | "xdg-terminal-exec" => Some("--app-id"),
        "kitty" | "alacritty" => Some("--class"),
        _ => None,
    }
}

impl Wayland {
    /// With an `app_id`, the window is a dialog of ours, and floats.
    pub async fn open(&self, command: &[String], app_id: Option<&str>) -> Result<()> {
        let chosen = self.caller.get("TERMINAL").unwrap_or_default();
        let usual = OsStr::new(self.compositor().usual_terminal());
        let starts = [(chosen, Some("-e")), (OsStr::new("xdg-terminal-exec"), None), (usual, Some("-e"))];
        let before = self.windows().await.unwrap_or_default();
        for (program, flag) in starts {
            let mut terminal = Command::new(program);
            terminal.args(app_id_option(program).zip(app_id).map(|(option, id)| format!("{option}={id}")));
            terminal.args(flag).args(command).env_clear().envs(self.caller.variables());
            terminal.current_dir(self.caller.path("HOME").unwrap_or_else(|| "/".into())).process_group(0);
            terminal.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            let Ok(mut terminal) = terminal.spawn() else { continue };
            // xdg-terminal-exec can choose one that does not start, such as footclient with no server.
            let has_failed = async { terminal.wait().await.is_ok_and(|status| !status.success()) };
            let new = tokio::select! {
                true = has_failed => continue,
                new = self.new_window(&before) => new,
            };
            let Some(new) = new else { return Ok(()) };
            if app_id.is_some() {
                // A tiled picker works as well.
                let _ = self.ask(self.compositor().float(new)).await;
            }
            // The caller finds out for itself whether the window has the focus.
            let _ = self.activate(new).await;
            return Ok(());
        }
        bail!("no terminal starts: name yours in TERMINAL")
    }

    /// A held keyboard stays held for as long as this waits.
    async fn new_window(&self, before: &[Window]) -> Option<u64> {
        let deadline = Instant::now() + LONGEST_HOLD;
        while Instant::now() < deadline {
            let windows = self.windows().await.ok()?;
            if let Some(new) = windows.iter().find(|window| before.iter().all(|old| old.id != window.id)) {
                return Some(new.id);
            }
            sleep(WINDOW_PAUSE).await;
        }
        None
    }
}
