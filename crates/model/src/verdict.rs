//! The conclusion drawn from a session's evidence.

use serde::{Deserialize, Serialize};

use crate::{Confidence, Line, Reason, Source, State, Time};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Verdict {
    pub state: State,
    pub reason: Option<Reason>,
    #[serde(serialize_with = "Time::as_text")]
    pub since: Time,
    pub detail: Option<Line>,
    /// The tool that asks.
    pub tool: Option<Line>,
    /// When a usage limit lifts.
    #[serde(serialize_with = "Time::as_text_or_null")]
    pub resets_at: Option<Time>,
    /// The last sign of progress from a stalled session.
    #[serde(serialize_with = "Time::as_text_or_null")]
    pub quiet_since: Option<Time>,
    pub background_shell: bool,
    pub source: Source,
    pub confidence: Confidence,
    /// Tells one need of the user from the next. Unlike `since`, a menu or `/rename` never moves it.
    #[serde(skip)]
    pub episode: Time,
    /// When time alone will change this verdict.
    #[serde(skip)]
    pub lapses_at: Option<Time>,
    /// The rule that decided, for `explain`.
    #[serde(skip)]
    pub why: &'static str,
}

impl Verdict {
    pub fn new(state: State, reason: Option<Reason>, since: Time, source: Source, why: &'static str) -> Self {
        Self {
            state,
            reason,
            since,
            detail: None,
            tool: None,
            resets_at: None,
            quiet_since: None,
            background_shell: false,
            source,
            confidence: Confidence::Explicit,
            episode: since,
            lapses_at: None,
            why,
        }
    }

    pub(crate) fn inferred(self) -> Self {
        Self { confidence: Confidence::Inferred, ..self }
    }

    /// The same episode, no longer asking for the user.
    pub(crate) fn into_idle(self, reason: Option<Reason>, why: &'static str) -> Self {
        Self {
            state: State::Idle,
            reason,
            detail: None,
            tool: None,
            resets_at: None,
            quiet_since: None,
            why,
            ..self
        }
    }

    pub fn is_failure(&self) -> bool {
        self.reason.is_some_and(Reason::is_failure)
    }

    pub fn is_ending(&self) -> bool {
        self.reason.is_some_and(Reason::is_ending)
    }
}

/// The user has seen this episode of a session.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dismissal {
    pub episode: Time,
    pub at: Time,
}
