//! Ghostty presents a tab and a split by the id in `GHOSTTY_SURFACE_ID`, which it sets after version 1.3.1.

use anyhow::Result;
use async_trait::async_trait;

use super::tab::{Selector, Tab};
use crate::Trail;

pub(super) struct Ghostty;

#[async_trait(?Send)]
impl Selector for Ghostty {
    async fn select(&self, tab: &Tab<'_>, trail: &Trail) -> Result<()> {
        let id = tab.trusted_variable("GHOSTTY_SURFACE_ID")?;
        let surface = u64::from_str_radix(id.trim_start_matches("0x"), 16)?;
        tab.note_unknown_front(trail);
        tab.present(&tab.windows[0].application_path, "present-surface", surface.into()).await
    }
}
