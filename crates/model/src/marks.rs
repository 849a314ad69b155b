//! What the user has done to an episode: seen it, dismissed it or snoozed it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Digest, Report, Time};

/// The oldest marks make way.
const MAX_MARKS: usize = 512;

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

/// One kind of mark on one episode, as it is stored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub episode: Time,
    /// When it was made. For a snooze, when that ends.
    pub at: Time,
    /// The user has marked the episode as unseen.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_undone: bool,
}

impl Mark {
    pub fn new(episode: Time, at: Time) -> Self {
        Self { episode, at, is_undone: false }
    }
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
    fn covering(&self, report: &Report) -> Option<Mark> {
        let keys = [Some(&report.key), report.former_key.as_ref()];
        let mut marks = keys.into_iter().filter_map(|key| self.sessions.get(key?));
        marks.find(|mark| mark.episode == report.verdict.episode).copied()
    }
}

/// Every mark that is stored on this machine.
#[derive(Clone, Default)]
pub struct AllMarks {
    pub seen: Marks,
    pub dismissals: Marks,
    pub snoozes: Marks,
    /// By key.
    pub unsent: BTreeMap<String, Unsent>,
}

impl AllMarks {
    /// A session's marks are kept by the machine that it runs on.
    pub(crate) fn on(&self, report: &Report) -> EpisodeMarks {
        if let Some(remote) = &report.remote {
            let episode = remote.need.map(|need| need.episode);
            let unsent = self.unsent.get(&report.key).filter(|unsent| Some(unsent.episode) == episode);
            return unsent.map_or(remote.marks, |unsent| unsent.merged_with(remote.marks, remote.revision));
        }
        let seen = self.seen.covering(report);
        EpisodeMarks {
            seen_at: seen.filter(|mark| !mark.is_undone).map(|mark| mark.at),
            is_marked_unseen: seen.is_some_and(|mark| mark.is_undone),
            dismissed_at: self.dismissals.covering(report).map(|mark| mark.at),
            snoozed_until: self.snoozes.covering(report).map(|mark| mark.at),
        }
    }
}
