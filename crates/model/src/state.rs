//! The four states and their modifiers, with the words that every interface uses for them.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray, VariantNames};

/// The states are in the panel's order, with the most urgent first.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    Display,
    PartialOrd,
    Ord,
    EnumString,
    VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum State {
    Blocked,
    Waiting,
    Busy,
    Idle,
}

/// Why a session is in its state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    Permission,
    Question,
    Plan,
    Dialog,
    RateLimit,
    Auth,
    Error,
    Finished,
    Interrupted,
    Suspended,
    Compacting,
    Subagents,
    Retrying,
    Stalled,
    Scheduled,
    Dismissed,
    Expired,
    Unknown,
}

/// The kind of evidence that decided a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Witness {
    Registry,
    Hook,
    Transcript,
    Process,
    Silence,
}

/// This says whether a witness told the state, or it follows from what they left unsaid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Confidence {
    Explicit,
    Inferred,
}

/// What a session still wants from the user. Having looked at it changes this, and never its state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Attention {
    Action,
    Recovery,
    Information,
    None,
}

/// What a tool would do with the subject of a permission prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ToolKind {
    Run,
    Edit,
    Read,
    Other,
}

/// How a process came to be stopped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    /// A shell has taken its terminal back, as after Ctrl-Z.
    InShell,
    Otherwise,
}

impl State {
    pub fn needs_user(self) -> bool {
        matches!(self, Self::Blocked | Self::Waiting)
    }
}

impl Reason {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::RateLimit | Self::Auth | Self::Error)
    }

    pub fn is_prompt(self) -> bool {
        matches!(self, Self::Permission | Self::Question | Self::Plan | Self::Dialog)
    }

    pub fn is_blocking(self) -> bool {
        self.is_prompt() || self.is_failure()
    }

    /// The turn is over without a failure.
    pub fn is_ending(self) -> bool {
        matches!(self, Self::Finished | Self::Interrupted)
    }
}
