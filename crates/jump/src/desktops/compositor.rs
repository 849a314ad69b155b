//! The little that each desktop must be able to do.

use crate::{Scene, Window};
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

    /// Returns what has the keyboard in the place of the window that counts as focused.
    async fn cover(&self) -> Result<Option<Cover>>;

    async fn scene(&self) -> Result<Scene> {
        Ok(Scene::default())
    }

    async fn restore_scene(&self, _scene: &Scene) -> Result<()> {
        Ok(())
    }

    /// Takes a window out of the tiles.
    async fn float(&self, _window: u64) -> Result<()> {
        Ok(())
    }

    /// Says whether it has a place for a message.
    async fn show_message(&self, _text: &str) -> Result<bool> {
        Ok(false)
    }

    /// Says whether a playing video or the like keeps the screen on, on a compositor that reports this as input.
    async fn feigns_input(&self) -> bool {
        false
    }

    /// The terminal that it comes with.
    fn usual_terminal(&self) -> &'static str;
}

#[derive(PartialEq)]
pub(crate) enum Cover {
    Lock,
    /// An overview or a launcher has the keyboard.
    Overlay,
}

pub(crate) enum Change {
    /// The focus has moved, to this window if the desktop tells which.
    Focus(Option<u64>),
    Title(u64, String),
}
