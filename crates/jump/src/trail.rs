//! The switches that jumps make. Each is noted before it is made, so that a jump that is cut short can be undone.

use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};
use status_model::ProcessId;
use status_process::Process;

/// The pane or the tab that was in front, in the words of the layer or the terminal that can show it again.
pub(crate) type Bookmark = serde_json::Value;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Step {
    /// The layer's server, or the terminal.
    pub owner: ProcessId,
    /// The client or the terminal that was switched.
    pub switched: u32,
    pub bookmark: Bookmark,
}

#[derive(Clone, Default)]
pub struct Trail(Arc<Mutex<Vec<Step>>>);

impl Trail {
    pub(crate) fn note(&self, owner: &Process, switched: u32, bookmark: impl Serialize) {
        let step = Step { owner: owner.id(), switched, bookmark: serde_json::json!(bookmark) };
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(step);
    }

    pub(crate) fn steps(&self) -> Vec<Step> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
