//! Which icon stands for a session, and for the whole board. A front end chooses only how to draw it.

use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use crate::{Reason, State};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Icon {
    Blocked,
    Failed,
    Waiting,
    Busy,
    Stalled,
    #[default]
    Idle,
    /// A machine went out of reach with something going on. No session has this icon.
    Lost,
    /// A session ended with something open. No live session has this icon.
    #[serde(rename = "cut-off")]
    #[strum(serialize = "cut-off")]
    CutOff,
    /// Something of ours does not work, so the board may be wrong. No session has this icon.
    Broken,
}

#[derive(Clone, Copy)]
pub enum Colour {
    Orange,
    Blue,
    Red,
}

impl Icon {
    /// Returns the character that stands for this icon in a terminal or a bar.
    pub fn glyph(self) -> char {
        match self {
            Self::Blocked => '◉',
            Self::Failed => '!',
            Self::Waiting => '●',
            Self::Busy => '○',
            Self::Stalled => '⊖',
            Self::Idle => '◌',
            Self::Lost => '⊗',
            Self::CutOff => '↻',
            Self::Broken => '⚠',
        }
    }

    /// Returns the colour that goes with this icon, where it has one.
    pub fn colour(self) -> Option<Colour> {
        match self {
            Self::Blocked => Some(Colour::Orange),
            Self::Waiting => Some(Colour::Blue),
            Self::Failed | Self::Lost | Self::CutOff | Self::Broken => Some(Colour::Red),
            Self::Busy | Self::Stalled | Self::Idle => None,
        }
    }

    pub(crate) fn of(state: State, reason: Option<Reason>) -> Self {
        match state {
            State::Blocked if reason.is_some_and(Reason::is_failure) => Self::Failed,
            State::Blocked => Self::Blocked,
            State::Waiting => Self::Waiting,
            State::Busy if reason == Some(Reason::Stalled) => Self::Stalled,
            State::Busy => Self::Busy,
            State::Idle => Self::Idle,
        }
    }
}
