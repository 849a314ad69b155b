//! Marks as they are stored, and those that hold for a report.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{EpisodeMarks, ProcessId, Report, SECOND, Time, Unsent, Verdict};

/// The oldest marks make way, first those whose sessions have ended.
const MAX_MARKS: usize = 512;
const CARRY_SKEW: i64 = SECOND;

/// One kind of mark on one episode, as it is stored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub episode: Time,
    /// When it was made. For a snooze, when that ends.
    pub at: Time,
    /// The user has marked the episode as unseen.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_undone: bool,
    /// The process of its session, where that can be seen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub process: Option<ProcessId>,
}

impl Mark {
    pub fn new(episode: Time, at: Time) -> Self {
        Self { episode, at, is_undone: false, process: None }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Marks {
    /// The marks are keyed by the session's key.
    pub sessions: BTreeMap<String, Mark>,
}

impl Marks {
    pub fn add(&mut self, key: &str, mark: Mark, is_alive: impl Fn(ProcessId) -> bool) {
        self.sessions.insert(key.to_owned(), mark);
        if self.sessions.len() > MAX_MARKS {
            let others = self.sessions.iter().filter(|(other, _)| *other != key);
            let oldest = others
                .min_by_key(|(_, mark)| (mark.process.is_some_and(&is_alive), mark.at))
                .map(|(key, _)| key.clone());
            self.sessions.remove(&oldest.unwrap_or_default());
        }
    }

    /// The mark on the session's present episode. Whatever it asks next is another episode.
    fn covering(&self, report: &Report) -> Option<Mark> {
        let keys = [Some(&report.key), report.former_key.as_ref()];
        let mut marks = keys.into_iter().filter_map(|key| self.sessions.get(key?));
        let Verdict { episode, is_carried_over, .. } = report.verdict;
        // Once later turns have run, the witnesses date a reply's end a little differently.
        marks
            .find(|mark| mark.episode == episode || is_carried_over && mark.episode + CARRY_SKEW >= episode)
            .copied()
    }
}

/// Every mark that is stored on this machine.
#[derive(Clone, Default)]
pub struct AllMarks {
    pub seen: Marks,
    pub dismissals: Marks,
    pub snoozes: Marks,
    /// The marks are keyed by the session's key.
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
