//! The little that each desktop must be able to do.

use crate::Window;
use anyhow::Result;
use async_trait::async_trait;
use futures_util::stream::BoxStream;

#[async_trait]
pub(crate) trait Compositor: Send + Sync {
    async fn windows(&self) -> Result<Vec<Window>>;

    /// Shows the window where it is: its workspace comes to the front.
    async fn focus(&self, window: u64) -> Result<()>;

    /// Reports from now on, until the stream is dropped.
    async fn changes(&self) -> Result<BoxStream<'static, Change>>;

    /// Whether something that is no window has the keyboard, although a window counts as focused.
    async fn is_covered(&self) -> Result<bool>;

    /// Whether a playing video or the like keeps the screen on, on a compositor that reports this as input.
    async fn feigns_input(&self) -> bool {
        false
    }

    /// The terminal that it comes with.
    fn usual_terminal(&self) -> &'static str;
}

pub(crate) enum Change {
    /// With the window that has it now, where that is told.
    Focus(Option<u64>),
    Title(u64, String),
}
