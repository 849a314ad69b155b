//! Ghostty presents a tab and a split by the id in `GHOSTTY_SURFACE_ID`.
//!
//! Up to 1.3.1 it sets no such variable. Then the tab is made to send a notification, which the extension
//! activates before it shows, as a click would.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use async_trait::async_trait;

use super::tab::{Selector, Tab};
use super::title::ANSWER_PATIENCE;
use crate::command::nonce;
use crate::{Trail, tty};

/// Before each try. Ghostty sends one notification a second, for all its windows, and drops the others.
const PAUSES: [Duration; 2] = [Duration::ZERO, Duration::from_millis(600)];

pub(super) struct Ghostty;

#[async_trait(?Send)]
impl Selector for Ghostty {
    async fn select(&self, tab: &Tab<'_>, trail: &Trail) -> Result<()> {
        tab.note_unknown_front(trail);
        let Ok(id) = tab.trusted_variable("GHOSTTY_SURFACE_ID") else {
            return select_by_notification(tab).await;
        };
        let surface = u64::from_str_radix(id.trim_start_matches("0x"), 16)?;
        tab.present(&tab.windows[0].application_path, "present-surface", surface.into()).await
    }
}

async fn select_by_notification(tab: &Tab<'_>) -> Result<()> {
    let (shell, window) = (tab.shell()?, &tab.windows[0]);
    let pty = tab.pty.as_deref().context("it has no terminal")?;
    // The return of the focus is the proof.
    shell.unfocus(window).await?;
    for pause in PAUSES {
        tokio::time::sleep(pause).await;
        // Ghostty takes a text that starts with a digit for another command. The text becomes the notification's id.
        let marker = format!("m{}", nonce());
        let activated = shell.watch_notification(window, Some(&marker)).await?;
        ensure!(tty::write(pty, &format!("\x1b]9;{marker}\x1b\\")), "its terminal takes no output");
        if activated.wait(ANSWER_PATIENCE).await?.is_some() {
            return shell.await_focus(window).await;
        }
    }
    bail!("it sent no notification")
}
