//! WezTerm selects a tab and a split by `wezterm cli`, which raises no window.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use async_trait::async_trait;
use serde::Deserialize;
use tokio::process::Command;

use super::tab::{Selector, Tab, program_beside};
use super::title::{plain, titled_window};
use crate::Trail;
use crate::command::{nonce, run, stdout_of};
use crate::tty;

#[derive(Deserialize)]
struct Pane {
    pane_id: u64,
    tty_name: Option<PathBuf>,
    title: String,
}

pub(super) struct WezTerm;

/// WezTerm has no stack of titles, so the old one is written back, also when the jump is cancelled.
struct OldTitle<'a>(&'a PathBuf, &'a str);

impl Drop for OldTitle<'_> {
    fn drop(&mut self) {
        tty::await_gap(self.0, Duration::from_millis(400));
        tty::write(self.0, &format!("\x1b]2;{}\x07", plain(self.1)));
    }
}

#[async_trait(?Send)]
impl Selector for WezTerm {
    async fn select(&self, tab: &Tab<'_>, trail: &Trail) -> Result<()> {
        tab.note_unknown_front(trail);
        let (program, socket) =
            (program_beside(&tab.terminal, "wezterm")?, tab.trusted_variable("WEZTERM_UNIX_SOCKET")?);
        let cli = async |arguments: &[&str]| {
            let mut wezterm = Command::new(&program);
            wezterm.env("WEZTERM_UNIX_SOCKET", &socket).args(["cli", "--no-auto-start"]).args(arguments);
            stdout_of(run(&mut wezterm).await?)
        };
        let pty = tab.pty.as_ref().context("it has no terminal")?;
        let panes: Vec<Pane> = serde_json::from_str(&cli(&["list", "--format", "json"]).await?)?;
        let pane = panes
            .iter()
            .find(|pane| pane.tty_name.as_ref() == Some(pty))
            .context("it does not list the pane")?;
        cli(&["activate-pane", "--pane-id", &pane.pane_id.to_string()]).await?;

        // Even a lone window may show another workspace, which `activate-pane` does not change.
        let marker = nonce();
        let watch = tab.desktop.watch_title(&marker).await?;
        let _old = tty::write(pty, &format!("\x1b]2;{marker}\x07")).then(|| OldTitle(pty, &pane.title));
        let window = titled_window(&*watch, tab.terminal.pid).await?.context("no window shows its title")?;
        tab.desktop.activate(window.id).await
    }
}
