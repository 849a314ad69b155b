//! What the user has done to an episode: seen it, dismissed it or snoozed it.

use serde::{Deserialize, Serialize};

use crate::{Digest, Time};

/// One thing that the user, or the rule for seen, can do to an episode.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Marking {
    Seen,
    Unseen,
    Dismissed,
    BroughtBack,
    SnoozedUntil(Time),
    Woken,
}

/// All that has been done to one episode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct EpisodeMarks {
    pub seen_at: Option<Time>,
    /// This outweighs having ended the turn oneself.
    pub is_marked_unseen: bool,
    pub dismissed_at: Option<Time>,
    /// It stays when that time has passed, because only a later look counts as seen.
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

    /// By a clock that is this many milliseconds ahead.
    pub fn shifted(self, millis: i64) -> Self {
        let [seen_at, dismissed_at, snoozed_until] =
            [self.seen_at, self.dismissed_at, self.snoozed_until].map(|time| Some(time? + millis));
        Self { seen_at, dismissed_at, snoozed_until, ..self }
    }

    /// It changes whenever the marks do.
    pub fn revision(&self) -> Digest {
        Digest::of(format!("{self:?}"))
    }

    /// A look from before the end of a snooze no longer counts.
    pub(crate) fn counted_look(&self) -> Option<Time> {
        self.seen_at.filter(|at| Some(*at) >= self.snoozed_until)
    }

    /// The marks that call sooner are the lesser.
    fn quietness(&self) -> (bool, bool, Option<Time>) {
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
        let do_ours_hold = revision == self.base || self.marks.quietness() <= theirs.quietness();
        if do_ours_hold { self.marks } else { theirs }
    }
}
