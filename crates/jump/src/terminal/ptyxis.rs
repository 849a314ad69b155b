//! Ptyxis selects a tab by an id that it gives away only in its "Command completed" notification.
//!
//! So this provokes one, which the extension swallows. That is no interface, and another tab's command
//! could end at the same moment, so the result counts only once the title confirms it.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use async_trait::async_trait;

use super::tab::{ApplicationProxy, Selector, Tab};
use super::title::window_showing;
use crate::way_back::Restore;
use crate::{Request, tty};

/// Ptyxis does not report commands of under 250 ms. On a busy machine it reads the start late, and the
/// first try can look shorter than that.
const COMMAND_TIMES: [Duration; 2] = [Duration::from_millis(320), Duration::from_millis(800)];

pub(super) struct Ptyxis;

#[async_trait(?Send)]
impl Selector for Ptyxis {
    async fn select(&self, tab: &Tab<'_>) -> Result<Option<Arc<dyn Restore>>> {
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
        tab.activate(&window).await?;
        Ok(None)
    }
}

async fn bring_forward(tab: &Tab<'_>, pty: &Path) -> Result<()> {
    let window = &tab.windows[0];
    // A focused window sends no notification, and needs a moment to learn that it has lost the focus.
    tab.desktop.ask(Request::Unfocus(window)).await?;
    let id = tab_id(tab, pty).await?;

    let application: ApplicationProxy<'_> = tab.proxy("/org/gnome/Ptyxis").await?;
    application.activate_action("focus-tab-by-uuid", vec![id.into()], tab.token().await?).await?;
    tab.desktop.ask(Request::AwaitFocus(window)).await?;
    Ok(())
}

async fn tab_id(tab: &Tab<'_>, pty: &Path) -> Result<String> {
    for command_time in COMMAND_TIMES {
        ensure!(tty::write(pty, "\x1b]666;vte.shell.preexec!\x1b\\"), "its terminal takes no output");
        tokio::time::sleep(command_time).await;
        tab.desktop.ask(Request::ListenForNotification(&tab.windows[0])).await?;
        tty::write(pty, "\x1b]666;vte.shell.precmd!\x1b\\");
        let id = tab.desktop.ask(Request::Heard).await?.text;
        if !id.is_empty() {
            return Ok(id);
        }
    }
    bail!("it sent no notification")
}
