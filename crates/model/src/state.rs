//! The four states and their modifiers, with the words that every interface uses for them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Declares an enum whose JSON form, `Display` and `FromStr` are one word per variant.
macro_rules! words {
    ($(#[$meta:meta])* $name:ident { $($variant:ident = $word:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum $name { $(#[serde(rename = $word)] $variant,)+ }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word,)+ }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.word())
            }
        }

        impl FromStr for $name {
            type Err = String;

            fn from_str(word: &str) -> Result<Self, String> {
                match word {
                    $($word => Ok(Self::$variant),)+
                    _ => Err(format!("expected one of: {}", [$($word),+].join(", "))),
                }
            }
        }
    };
}

words! {
    /// In panel order: the most urgent first.
    State {
        Blocked = "blocked",
        Waiting = "waiting",
        Busy = "busy",
        Idle = "idle",
    }
}

words! {
    /// Why a session is in its state.
    Reason {
        Permission = "permission",
        Question = "question",
        Plan = "plan",
        Dialog = "dialog",
        RateLimit = "rate_limit",
        Auth = "auth",
        Error = "error",
        Finished = "finished",
        Interrupted = "interrupted",
        Suspended = "suspended",
        Compacting = "compacting",
        Subagents = "subagents",
        Retrying = "retrying",
        Stalled = "stalled",
        Scheduled = "scheduled",
        Dismissed = "dismissed",
        Expired = "expired",
        Unknown = "unknown",
    }
}

words! {
    /// The kind of evidence that decided a state.
    Witness {
        Registry = "registry",
        Hook = "hook",
        Transcript = "transcript",
        Process = "process",
        Silence = "silence",
    }
}

words! {
    /// Whether a witness said so, or it follows from what they left unsaid.
    Confidence {
        Explicit = "explicit",
        Inferred = "inferred",
    }
}

words! {
    /// What a session still wants from the user. Having looked at it changes this, and never its state.
    Attention {
        Action = "action",
        Recovery = "recovery",
        Information = "information",
        None = "none",
    }
}

words! {
    /// What a tool would do with the subject of a permission prompt.
    ToolKind {
        Run = "run",
        Edit = "edit",
        Read = "read",
        Other = "other",
    }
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

    /// The turn is over without a failure.
    pub fn is_ending(self) -> bool {
        matches!(self, Self::Finished | Self::Interrupted)
    }
}
