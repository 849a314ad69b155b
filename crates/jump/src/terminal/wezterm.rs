//! WezTerm selects a tab and a split by `wezterm cli`, which raises no window.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use async_trait::async_trait;
use serde::Deserialize;
use tokio::process::Command;

use super::tab::{Selector, Tab};
use super::title::{heard, plain};
use crate::command::{nonce, run, stdout_of};
use crate::way_back::Restore;
use crate::{Request, tty};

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
    async fn select(&self, tab: &Tab<'_>) -> Result<Option<Arc<dyn Restore>>> {
        let (program, socket) = (tab.program("wezterm")?, tab.trusted_variable("WEZTERM_UNIX_SOCKET")?);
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

        let window = match &tab.windows[..] {
            [only] => only.clone(),
            _ => {
                let marker = nonce();
                tab.desktop.ask(Request::ListenForTitle(&marker)).await?;
                let _old =
                    tty::write(pty, &format!("\x1b]2;{marker}\x07")).then(|| OldTitle(pty, &pane.title));
                heard(tab.terminal.pid, tab.desktop).await?.context("no window shows its title")?
            }
        };
        tab.activate(&window).await?;
        Ok(None)
    }
}
