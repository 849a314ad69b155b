//! Ptyxis selects a tab by an id that it gives away only in its "Command completed" notification.
//!
//! So this provokes one, which the extension swallows. That is no interface, and another tab's command
//! could end at the same moment, so the result counts only once the title confirms it.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use async_trait::async_trait;

use super::tab::{ApplicationProxy, Selector, Tab};
use super::title::{ANSWER_PATIENCE, window_showing};
use crate::Trail;
use crate::tty;

/// Ptyxis does not report commands of under 250 ms. On a busy machine it reads the start late, and the
/// first try can look shorter than that.
const COMMAND_TIMES: [Duration; 2] = [Duration::from_millis(320), Duration::from_millis(800)];

pub(super) struct Ptyxis;

#[async_trait(?Send)]
impl Selector for Ptyxis {
    async fn select(&self, tab: &Tab<'_>, _: &Trail) -> Result<()> {
        let pty = tab.pty.as_deref().context("it has no terminal")?;
        let showing = || window_showing(pty, tab.terminal.pid, tab.desktop);
        let window = match showing().await? {
            Some(window) => window,
            None => {
                ensure!(tab.settings.ptyxis_tabs, "background tabs are switched off");
                bring_forward(tab, pty).await?;
                showing().await?.context("another tab came forward")?
            }
        };
        tab.desktop.activate(window.id).await
    }
}

async fn bring_forward(tab: &Tab<'_>, pty: &Path) -> Result<()> {
    let window = &tab.windows[0];
    // A focused window sends no notification, and needs a moment to learn that it has lost the focus.
    tab.shell()?.unfocus(window).await?;
    let id = tab_id(tab, pty).await?;

    let application: ApplicationProxy<'_> = tab.proxy("/org/gnome/Ptyxis").await?;
    application.activate_action("focus-tab-by-uuid", vec![id.into()], tab.token().await?).await?;
    // The title tells afterwards whether the right tab came forward.
    let _ = tab.shell()?.await_focus(window).await;
    Ok(())
}

async fn tab_id(tab: &Tab<'_>, pty: &Path) -> Result<String> {
    for command_time in COMMAND_TIMES {
        ensure!(tty::write(pty, "\x1b]666;vte.shell.preexec!\x1b\\"), "its terminal takes no output");
        tokio::time::sleep(command_time).await;
        let notification = tab.shell()?.watch_notification(&tab.windows[0], None).await?;
        tty::write(pty, "\x1b]666;vte.shell.precmd!\x1b\\");
        if let Some(id) = notification.wait(ANSWER_PATIENCE).await? {
            return Ok(id);
        }
    }
    bail!("it sent no notification")
}
