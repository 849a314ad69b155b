//! A session that ended with something open, as JSON and D-Bus carry it. docs/scripting.md describes each field.

use serde::{Deserialize, Serialize};

use crate::row::Timestamp;
use crate::{Attention, Line, Reason, SessionId, Settings, State};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CutOff {
    pub key: String,
    pub id: SessionId,
    pub agent: Line,
    pub name: Line,
    pub discreet_name: Line,
    pub cwd: String,
    pub ended_at: Timestamp,
    /// No helper saw it end, and `ended_at` is the last time at which it is known to have run.
    #[serde(default)]
    pub may_have_ended_later: bool,
    pub state: State,
    pub reason: Option<Reason>,
    /// The session was at work, at a prompt or unread.
    pub was_open: bool,
    pub attention: Attention,
    /// Why we would not start it, as the end of a sentence.
    pub obstacle: Option<Line>,
    pub may_start_work: bool,
}

impl CutOff {
    pub fn calls(&self) -> bool {
        self.attention != Attention::None
    }

    pub fn shown_name(&self, settings: &Settings) -> &Line {
        if settings.hide_details { &self.discreet_name } else { &self.name }
    }

    /// Says whether "Reopen All" takes it.
    pub fn needs_no_word(&self) -> bool {
        self.obstacle.is_none() && !self.may_start_work
    }
}
