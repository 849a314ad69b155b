//! All that a front end draws.

use serde::{Deserialize, Serialize};
use status_model::{Board, Line, Settings};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub board: Board,
    pub settings: Settings,
    /// The keys of the sessions that have left their process for another, and have no row meanwhile.
    pub moving: Vec<String>,
    /// A machine or an agent has yet to give its first answer. That has a time limit of its own.
    pub is_connecting: bool,
    /// A bar shows this answer to a key for a moment, on a desktop that has no place for one.
    pub answer: Option<Line>,
}
