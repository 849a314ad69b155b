//! A session's state, with its reason, age and origin.

use crate::{Confidence, Line, Reason, State, Time, ToolKind, Witness};

#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    pub state: State,
    pub reason: Option<Reason>,
    pub since: Time,
    pub detail: Option<Line>,
    /// The tool that asks.
    pub tool: Option<Line>,
    pub tool_kind: Option<ToolKind>,
    /// When a usage limit lifts.
    pub resets_at: Option<Time>,
    /// The last sign of progress from a stalled session.
    pub quiet_since: Option<Time>,
    pub background_shell: bool,
    pub witness: Witness,
    pub confidence: Confidence,
    /// Tells one need of the user from the next. Unlike `since`, a menu or a rename never moves it.
    pub episode: Time,
    /// The rule that decided, for `explain`.
    pub why: &'static str,
}

impl Verdict {
    pub fn new(
        state: State,
        reason: Option<Reason>,
        since: Time,
        witness: Witness,
        why: &'static str,
    ) -> Self {
        Self {
            state,
            reason,
            since,
            detail: None,
            tool: None,
            tool_kind: None,
            resets_at: None,
            quiet_since: None,
            background_shell: false,
            witness,
            confidence: Confidence::Explicit,
            episode: since,
            why,
        }
    }

    pub fn inferred(self) -> Self {
        Self { confidence: Confidence::Inferred, ..self }
    }

    /// The same episode, no longer asking for the user.
    pub fn into_idle(self, reason: Option<Reason>, why: &'static str) -> Self {
        Self {
            episode: self.episode,
            background_shell: self.background_shell,
            confidence: self.confidence,
            ..Self::new(State::Idle, reason, self.since, self.witness, why)
        }
    }

    pub fn is_failure(&self) -> bool {
        self.reason.is_some_and(Reason::is_failure)
    }

    pub fn is_ending(&self) -> bool {
        self.reason.is_some_and(Reason::is_ending)
    }
}
