//! Ptyxis selects a tab by an id that it gives away only in its "Command completed" notification.
//!
//! So this provokes one, which the extension swallows. That is no interface, and another tab's command
//! could end at the same moment, so the result counts only once the title confirms it.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use status_process::Process;
use zbus::Variant;

use super::application::{activation, call};
use super::title::{window_showing, write};
use crate::{Desktop, Request, Window};

/// Ptyxis does not report commands of under 250 ms.
const COMMAND_TIME: Duration = Duration::from_millis(320);

/// `window` is any of the terminal's.
pub(super) async fn show_tab(
    pty: &Path,
    terminal: &Process,
    window: &Window,
    desktop: &impl Desktop,
) -> Result<bool> {
    // A focused window sends no notification, and needs a moment to learn that it has lost the focus.
    desktop.ask(Request::Unfocus(window)).await?;
    if !write(pty, "\x1b]666;vte.shell.preexec!\x1b\\") {
        return Ok(false);
    }
    tokio::time::sleep(COMMAND_TIME).await;
    desktop.ask(Request::ListenForNotification(window)).await?;
    write(pty, "\x1b]666;vte.shell.precmd!\x1b\\");
    let tab = desktop.ask(Request::Heard).await?.text;
    if tab.is_empty() {
        return Ok(false);
    }

    let action = ("focus-tab-by-uuid", vec![Variant::from(tab)], activation(desktop, window).await?);
    if !call(desktop, window, "/org/gnome/Ptyxis", ("org.freedesktop.Application", "ActivateAction"), &action)
        .await
    {
        return Ok(false);
    }
    desktop.ask(Request::AwaitFocus(window)).await?;
    match window_showing(pty, terminal, desktop).await? {
        Some(window) => Ok(!desktop.ask(Request::Activate(&window)).await?.windows.is_empty()),
        None => Ok(false),
    }
}
