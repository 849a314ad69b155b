//! All that is known about one session, and the terms that its witnesses share.

use serde::{Deserialize, Serialize};

use status_model::{Line, Reason, Time};

use super::{Hooks, Registration, Team, Transcript};

#[derive(Clone, Copy, Debug)]
pub struct Evidence<'a> {
    pub life: Life,
    pub role: Role,
    pub registry: Option<&'a Registration>,
    pub hooks: Option<&'a Hooks>,
    pub transcript: Option<&'a Transcript>,
    /// When a sub-agent last wrote to its own transcript.
    pub subagent_activity: Option<Time>,
    /// These are the session's teammates that have processes of their own.
    pub team: Option<&'a Team>,
}

impl Evidence<'_> {
    /// The latest sign of progress from any witness.
    pub fn last_activity(&self) -> Time {
        let times = [
            self.registry.map(|registry| registry.status_at),
            self.hooks.map(|hooks| hooks.changed_at),
            self.transcript.map(|transcript| transcript.written_at),
            self.subagent_activity,
            self.team.map(|team| team.active_at),
        ];
        times.into_iter().flatten().max().unwrap_or_default()
    }
}

/// What the kernel says of the session's process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Life {
    Running,
    Dead,
    /// The process is in another pid namespace, or was never identified. Unknown is not dead.
    Unknown,
}

/// Who is there to answer the session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Attended,
    /// `claude -p` or the SDK.
    Scripted,
    /// A scripted run started by another session.
    Nested,
    /// A member of a team, in a process of its own.
    Teammate,
}

/// What a prompt wants from the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ask {
    pub kind: AskKind,
    pub tool: Option<Line>,
    pub detail: Option<Line>,
}

impl Ask {
    pub fn bare(kind: AskKind) -> Self {
        Self { kind, tool: None, detail: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AskKind {
    Permission,
    Question,
    Plan,
    Dialog,
}

impl From<AskKind> for Reason {
    fn from(kind: AskKind) -> Self {
        match kind {
            AskKind::Permission => Self::Permission,
            AskKind::Question => Self::Question,
            AskKind::Plan => Self::Plan,
            AskKind::Dialog => Self::Dialog,
        }
    }
}

/// How a turn ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Finished,
    Interrupted,
    /// One of the user's hooks refused the message, so the turn never ran.
    Rejected,
    Failed(Failure),
}

impl Ending {
    pub fn reason(&self) -> Reason {
        match self {
            Self::Finished => Reason::Finished,
            Self::Interrupted | Self::Rejected => Reason::Interrupted,
            Self::Failed(failure) => match failure.cause {
                Cause::RateLimit => Reason::RateLimit,
                Cause::Auth => Reason::Auth,
                Cause::Error => Reason::Error,
            },
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub cause: Cause,
    /// Claude Code's own sentence.
    pub detail: Option<Line>,
    pub resets_at: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    RateLimit,
    Auth,
    Error,
}
