//! Whether a session still wants the user, given what they have already done about it.

use crate::{Attention, EpisodeMarks, Settings, State, Time, Verdict};

pub(crate) struct Assessment {
    pub attention: Attention,
    pub seen: bool,
    pub snoozed_until: Option<Time>,
    /// When time alone will change it.
    pub changes_at: Option<Time>,
}

pub(crate) fn assess(verdict: &Verdict, marks: &EpisodeMarks, settings: &Settings, now: Time) -> Assessment {
    let quiet = Assessment { attention: Attention::None, seen: false, snoozed_until: None, changes_at: None };
    let attention = match verdict.state {
        State::Blocked if verdict.is_failure() => Attention::Recovery,
        State::Blocked => Attention::Action,
        State::Waiting => Attention::Information,
        State::Busy | State::Idle => return quiet,
    };
    if let Some(end) = marks.snoozed_until.filter(|end| *end > now) {
        return Assessment { snoozed_until: Some(end), changes_at: Some(end), ..quiet };
    }

    let calling = Assessment { attention, ..quiet };
    let is_seen_from_start = verdict.is_users_doing
        && settings.track_seen
        && !marks.is_marked_unseen
        && marks.snoozed_until.is_none();
    let seen_at = marks.counted_look().or(is_seen_from_start.then_some(verdict.since));
    let Some(seen_at) = seen_at.filter(|_| attention != Attention::Action) else { return calling };
    // A usage limit that was seen before its reset is news again after it: the user can now go on.
    let resets_at = verdict.resets_at.filter(|resets_at| seen_at < *resets_at);
    if resets_at.is_some_and(|resets_at| resets_at <= now) {
        return calling;
    }
    Assessment { seen: true, changes_at: resets_at, ..quiet }
}
