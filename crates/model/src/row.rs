//! One session as JSON and D-Bus carry it. docs/scripting.md describes each field.
//!
//! This is a promise to other programs: fields may be added, and none may change or go.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{
    Action, Attention, Confidence, Host, Icon, Line, Reason, SessionId, Settings, State, Time, ToolKind,
    Witness,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub key: String,
    pub id: SessionId,
    pub agent: Line,
    pub machine: Option<Line>,
    pub state: State,
    pub reason: Option<Reason>,
    pub former_reason: Option<Reason>,
    /// Another machine's rows may lack this field and the next. Each machine decides them for itself.
    #[serde(default)]
    pub icon: Icon,
    #[serde(default)]
    pub can: Vec<Action>,
    pub attention: Attention,
    pub seen: bool,
    pub snoozed_until: Option<Timestamp>,
    pub episode: Timestamp,
    pub since: Timestamp,
    pub age_from: Timestamp,
    pub detail: Option<Line>,
    pub tool: Option<Line>,
    pub tool_kind: Option<ToolKind>,
    pub resets_at: Option<Timestamp>,
    pub quiet_since: Option<Timestamp>,
    pub background_shell: bool,
    pub source: Witness,
    pub confidence: Confidence,
    pub name: Line,
    #[serde(default)]
    pub label: Line,
    #[serde(default)]
    pub project: Line,
    pub discreet_name: Line,
    pub title: Option<Line>,
    pub cwd: String,
    pub pid: Option<u32>,
    pub place: Option<Line>,
    #[serde(default)]
    pub place_helps: bool,
    pub host: Option<Host>,
    pub tab: Option<Line>,
    pub detached: bool,
    pub reachable: bool,
}

impl Row {
    pub fn shown_name(&self, settings: &Settings) -> &Line {
        if settings.hide_details { &self.discreet_name } else { &self.label }
    }

    /// Rows go by state. Within a state, prompts come first, then the others that want attention, each oldest first.
    pub(crate) fn rank(&self) -> impl Ord + use<> {
        (self.state, self.attention != Attention::Action, !self.wants_attention(), self.age_from)
    }

    pub fn is_failure(&self) -> bool {
        self.reason.is_some_and(Reason::is_failure)
    }

    pub fn is_ending(&self) -> bool {
        self.reason.is_some_and(Reason::is_ending)
    }

    pub fn wants_attention(&self) -> bool {
        self.attention != Attention::None
    }

    /// Says whether having looked at it would settle it. An open prompt needs an answer.
    pub fn is_unseen(&self) -> bool {
        matches!(self.attention, Attention::Recovery | Attention::Information)
    }
}

/// A time in RFC 3339. Stored files have the bare number of a [`Time`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(pub Time);

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let time: jiff::Timestamp =
            String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)?;
        Ok(Self(Time(time.as_millisecond())))
    }
}
