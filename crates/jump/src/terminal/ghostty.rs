//! Ghostty presents a tab and a split by the id in `GHOSTTY_SURFACE_ID`, which it sets after version 1.3.1.
//! That takes GNOME Shell. Elsewhere a window without tabs is found by its title.

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;

use super::tab::{Selector, Tab};
use super::title::window_showing_without_a_stack;
use crate::{Trail, Window};

pub(super) struct Ghostty;

#[async_trait(?Send)]
impl Selector for Ghostty {
    async fn select(&self, tab: &Tab<'_>, trail: &Trail) -> Result<()> {
        let (Ok(id), Ok(_)) = (tab.trusted_variable("GHOSTTY_SURFACE_ID"), tab.shell()) else {
            return raise_by_title(tab).await;
        };
        let surface = u64::from_str_radix(id.trim_start_matches("0x"), 16)?;
        tab.note_unknown_front(trail);
        tab.present(&tab.windows[0].application_path, "present-surface", surface.into()).await
    }
}

async fn raise_by_title(tab: &Tab<'_>) -> Result<()> {
    // Only the title that a window shows is known, and so can be given back.
    ensure!(tab.terminal.pty_masters() == tab.windows.len(), "it has tabs or splits");
    let old_title = |found: Option<&Window>| {
        let before = tab.windows.iter().find(|window| found.is_some_and(|found| found.id == window.id));
        before.map(|window| window.title.clone()).unwrap_or_default()
    };
    let pty = tab.pty.as_ref().context("it has no terminal")?;
    let window = window_showing_without_a_stack(pty, tab, old_title).await?;
    tab.desktop.activate(window.id).await
}
