//! Each press of a key is a process of its own, so they take turns to jump.

use std::fs::File;
use std::time::Duration;

use status_jump::poll;
use status_store::{JUMP_TURN, Paths};

/// A jump that takes longer has met something that hangs, and holds up no other.
const LONGEST_TURN: Duration = Duration::from_millis(1500);

/// It lasts until it is dropped. Take it before looking at any pane, since the jump ahead may yet switch that.
pub struct Turn {
    _lock: Option<File>,
}

impl Turn {
    pub async fn take(paths: &Paths) -> Self {
        Self { _lock: lock(paths).await }
    }
}

async fn lock(paths: &Paths) -> Option<File> {
    let file = File::create(paths.kept().join(JUMP_TURN)).ok()?;
    poll(LONGEST_TURN, async || file.try_lock().ok()).await.map(|()| file)
}
