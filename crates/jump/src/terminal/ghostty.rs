//! Ghostty selects a tab and a split by its id for the surface.
//!
//! After 1.3.1 that is in `GHOSTTY_SURFACE_ID`. Up to then it is a pointer, which must never be guessed:
//! only a notification from that surface gives it away.

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;

use super::tab::{Selector, Tab};
use super::title::ANSWER_PATIENCE;
use crate::Trail;
use crate::command::nonce;
use crate::tty;

pub(super) struct Ghostty;

#[async_trait(?Send)]
impl Selector for Ghostty {
    async fn select(&self, tab: &Tab<'_>, _: &Trail) -> Result<()> {
        let surface = match tab.trusted_variable("GHOSTTY_SURFACE_ID") {
            Ok(id) => u64::from_str_radix(id.trim_start_matches("0x"), 16)?,
            Err(_) => surface_by_notification(tab).await?,
        };
        tab.present(&tab.windows[0].application_path, "present-surface", surface.into()).await
    }
}

async fn surface_by_notification(tab: &Tab<'_>) -> Result<u64> {
    // Ghostty takes a text that starts with a digit for another command. The text becomes the notification's id.
    let marker = format!("m{}", nonce());
    let pty = tab.pty.as_deref().context("it has no terminal")?;
    let target = tab.shell()?.watch_notification(&tab.windows[0], Some(&marker)).await?;
    ensure!(tty::write(pty, &format!("\x1b]9;{marker}\x1b\\")), "its terminal takes no output");
    Ok(target.wait(ANSWER_PATIENCE).await?.context("it sent no notification")?.parse()?)
}
