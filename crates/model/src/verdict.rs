//! A session's state, with its reason, age and origin.

use serde::{Deserialize, Serialize};

use crate::{Confidence, Line, Reason, State, Stop, Time, ToolKind, Witness};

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
    /// The user ended the turn, or stopped the process, and so has nothing to read.
    pub is_users_doing: bool,
    /// Turns that a schedule or a monitor began have run since this reply, and another is pending.
    pub is_carried_over: bool,
    /// The rule that decided, for `explain`.
    pub why: &'static str,
}

/// What a blocked or waiting session has for the user, whatever they have done about it. Marks go to this.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Need {
    pub episode: Time,
    /// The need takes an answer, so a look does not settle it.
    pub is_prompt: bool,
    pub is_users_doing: bool,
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
            is_users_doing: false,
            is_carried_over: false,
            why,
        }
    }

    pub fn inferred(self) -> Self {
        Self { confidence: Confidence::Inferred, ..self }
    }

    /// Returns the same episode, which no longer asks for the user.
    pub fn into_idle(self, reason: Option<Reason>, why: &'static str) -> Self {
        Self {
            episode: self.episode,
            background_shell: self.background_shell,
            confidence: self.confidence,
            ..Self::new(State::Idle, reason, self.since, self.witness, why)
        }
    }

    pub fn need(&self) -> Option<Need> {
        let need =
            Need { episode: self.episode, is_prompt: self.is_prompt(), is_users_doing: self.is_users_doing };
        self.state.needs_user().then_some(need)
    }

    /// What this becomes while the process is stopped. What was unread stays so, and keeps its marks.
    pub(crate) fn suspended(&self, stop: Stop, active_at: Time) -> Self {
        let why = "the process is stopped";
        let need = self.need();
        Self {
            episode: need.map_or(active_at, |need| need.episode),
            is_users_doing: need.map_or(stop == Stop::InShell, |need| need.is_users_doing),
            ..Self::new(State::Waiting, Some(Reason::Suspended), active_at, Witness::Process, why)
        }
    }

    pub fn is_prompt(&self) -> bool {
        self.state == State::Blocked && !self.is_failure()
    }

    /// Says whether a turn is under way.
    pub fn is_in_turn(&self) -> bool {
        self.state == State::Busy || self.is_prompt()
    }

    pub fn is_failure(&self) -> bool {
        self.reason.is_some_and(Reason::is_failure)
    }

    pub fn is_ending(&self) -> bool {
        self.reason.is_some_and(Reason::is_ending)
    }
}
