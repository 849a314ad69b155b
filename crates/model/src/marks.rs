//! What the user has done to an episode: seen it, dismissed it or snoozed it.

use serde::{Deserialize, Serialize};

use crate::{Digest, Time};

/// One thing that the user, or the rule for seen, can do to an episode.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Marking {
    Seen,
    Unseen,
    Dismissed,
    BroughtBack,
    SnoozedUntil(Time),
    Woken,
}

/// A mark that a front end can offer on a row.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    MarkSeen,
    MarkUnseen,
    Snooze,
    Wake,
    Dismiss,
    BringBack,
}

/// This is all that has been done to one episode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct EpisodeMarks {
    pub seen_at: Option<Time>,
    /// This outweighs having ended the turn oneself.
    pub is_marked_unseen: bool,
    pub dismissed_at: Option<Time>,
    /// The time stays here when it has passed, because only a later look counts as seen.
    pub snoozed_until: Option<Time>,
}

impl EpisodeMarks {
    pub fn after(self, marking: Marking, now: Time) -> Self {
        match marking {
            Marking::Seen => Self { seen_at: Some(now), is_marked_unseen: false, ..self },
            Marking::Unseen => Self { seen_at: None, is_marked_unseen: true, ..self },
            Marking::Dismissed => Self { dismissed_at: Some(now), ..self },
            Marking::BroughtBack => Self { dismissed_at: None, ..self },
            Marking::SnoozedUntil(time) => Self { snoozed_until: Some(time), ..self },
            Marking::Woken => Self { snoozed_until: None, ..self },
        }
    }

    /// Returns the marks by a clock that is this many milliseconds ahead.
    pub fn shifted(self, millis: i64) -> Self {
        let [seen_at, dismissed_at, snoozed_until] =
            [self.seen_at, self.dismissed_at, self.snoozed_until].map(|time| Some(time? + millis));
        Self { seen_at, dismissed_at, snoozed_until, ..self }
    }

    /// The revision changes whenever the marks do. It is stored, and compared between machines that may have
    /// different releases, so the text that is hashed must never change.
    pub fn revision(&self) -> Digest {
        let [seen, dismissed, snoozed] = [self.seen_at, self.dismissed_at, self.snoozed_until]
            .map(|time| time.map_or("None".to_owned(), |time| format!("Some({time})")));
        let unseen = self.is_marked_unseen;
        Digest::of(format!(
            "EpisodeMarks {{ seen_at: {seen}, is_marked_unseen: {unseen}, dismissed_at: {dismissed}, snoozed_until: {snoozed} }}"
        ))
    }

    /// A look from before the end of a snooze no longer counts.
    pub(crate) fn counted_look(&self) -> Option<Time> {
        self.seen_at.filter(|at| Some(*at) >= self.snoozed_until)
    }

    /// Ranks how long these marks keep a session quiet. In a conflict the lower rank wins, so nothing unread is hidden.
    fn silence_rank(&self) -> (bool, bool, Option<Time>) {
        (self.dismissed_at.is_some(), self.counted_look().is_some(), self.snoozed_until)
    }
}

/// Marks that were made here on another machine's session, and that machine has not yet confirmed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unsent {
    pub episode: Time,
    /// The revision of that machine's marks when these were made.
    pub base: Digest,
    pub marks: EpisodeMarks,
}

impl Unsent {
    /// Where both ends have changed the episode, the one that calls wins.
    pub fn merged_with(&self, theirs: EpisodeMarks, revision: Digest) -> EpisodeMarks {
        let do_ours_hold = revision == self.base || self.marks.silence_rank() <= theirs.silence_rank();
        if do_ours_hold { self.marks } else { theirs }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_revision_is_the_one_that_version_0_3_0_gives() {
        let seen = EpisodeMarks::default().after(Marking::Seen, Time(1_800_000_000_000));
        assert_eq!(
            [EpisodeMarks::default(), seen].map(|marks| marks.revision().to_string()),
            ["e45362a6", "026bc80f"]
        );
    }
}
