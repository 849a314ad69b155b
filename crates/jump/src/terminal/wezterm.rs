//! WezTerm selects a tab and a split by `wezterm cli`, which raises no window.

use std::path::PathBuf;

use anyhow::{Context, Result};
use async_trait::async_trait;
use serde::Deserialize;
use tokio::process::Command;

use super::tab::{Selector, Tab, program_beside};
use super::title::window_showing_without_a_stack;
use crate::Trail;
use crate::command::{run, stdout_of};

#[derive(Deserialize)]
struct Pane {
    pane_id: u64,
    tty_name: Option<PathBuf>,
    title: String,
}

pub(super) struct WezTerm;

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
        let window = window_showing_without_a_stack(pty, tab, |_| pane.title.clone()).await?;
        tab.desktop.activate(window.id).await
    }
}
