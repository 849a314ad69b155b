//! Tilix selects a tab and a split by `TILIX_ID`.

use anyhow::Result;
use async_trait::async_trait;

use super::tab::{Selector, Tab};
use crate::Trail;

pub(super) struct Tilix;

#[async_trait(?Send)]
impl Selector for Tilix {
    async fn select(&self, tab: &Tab<'_>, trail: &Trail) -> Result<()> {
        tab.note_unknown_front(trail);
        tab.present("/com/gexperts/Tilix", "activate-terminal", tab.variable("TILIX_ID")?.into()).await
    }
}
