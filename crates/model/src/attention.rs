//! Whether a session still wants the user, given what they have already looked at.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Attention, Report, State, Time, Verdict};

/// The oldest marks make way.
const MAX_MARKS: usize = 512;

/// The user has seen, or dismissed, one episode of a session.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub episode: Time,
    pub at: Time,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Marks {
    /// By key.
    pub sessions: BTreeMap<String, Mark>,
}

impl Marks {
    pub fn add(&mut self, key: &str, mark: Mark) {
        self.sessions.insert(key.to_owned(), mark);
        if self.sessions.len() > MAX_MARKS {
            let others = self.sessions.iter().filter(|(other, _)| *other != key);
            let oldest = others.min_by_key(|(_, mark)| mark.at).map(|(key, _)| key.clone());
            self.sessions.remove(&oldest.unwrap_or_default());
        }
    }

    /// The mark on the session's present episode. Whatever it asks next is another episode.
    pub(crate) fn covering(&self, report: &Report) -> Option<Mark> {
        let keys = [Some(&report.key), report.former_key.as_ref()];
        let mut marks = keys.into_iter().filter_map(|key| self.sessions.get(key?));
        marks.find(|mark| mark.episode == report.verdict.episode).copied()
    }
}

pub(crate) struct Assessment {
    pub attention: Attention,
    pub seen: bool,
    /// When time alone will change it.
    pub changes_at: Option<Time>,
}

pub(crate) fn assess(verdict: &Verdict, seen: Option<Mark>, now: Time) -> Assessment {
    let attention = match verdict.state {
        State::Blocked if verdict.is_failure() => Attention::Recovery,
        State::Blocked => Attention::Action,
        State::Waiting => Attention::Information,
        State::Busy | State::Idle => Attention::None,
    };
    let unseen = Assessment { attention, seen: false, changes_at: None };
    let Some(mark) = seen.filter(|_| matches!(attention, Attention::Recovery | Attention::Information))
    else {
        return unseen;
    };
    // A usage limit that was seen before its reset is news again after it: the user can now go on.
    let resets_at = verdict.resets_at.filter(|resets_at| mark.at < *resets_at);
    if resets_at.is_some_and(|resets_at| resets_at <= now) {
        return unseen;
    }
    Assessment { attention: Attention::None, seen: true, changes_at: resets_at }
}
