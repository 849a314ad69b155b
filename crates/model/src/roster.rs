//! The sessions that could be opened again, as they are stored: those that live, and those that were cut off.
//!
//! It is on the disk while they live, because the helper is the first to end at a shutdown. It holds no text of a
//! conversation, and no flag's value.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::row::Timestamp;
use crate::{
    Attention, Board, CutOff, Digest, HOUR, Line, ProcessId, Reason, Row, SessionId, State, Time, Verdict,
    Witness,
};

const MAX_ENTRIES: usize = 200;
const MAX_TITLE_CHARS: usize = 40;
const QUIET_LIFE: i64 = 7 * 24 * HOUR;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Roster {
    /// Machines that share a home folder each have their own, by key.
    pub machines: BTreeMap<Digest, RosterEntries>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RosterEntries(pub BTreeMap<String, RosterEntry>);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct RosterEntry {
    pub id: SessionId,
    pub agent: Line,
    pub name: Line,
    pub discreet_name: Line,
    pub boot: String,
    pub process: ProcessId,
    pub had: Had,
    pub launch: Launch,
    /// When `had` last changed, or else when the session ended.
    pub changed_at: Time,
    pub has_ended: bool,
    /// No helper saw the session end, so it may have ended long after `changed_at`.
    #[serde(default)]
    pub was_end_missed: bool,
    /// The user has had the list in front of them since then.
    pub is_acknowledged: bool,
}

/// What a session had for the user.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Had {
    pub state: State,
    pub reason: Option<Reason>,
    /// The session was at work, at a prompt or unread.
    pub is_open: bool,
    /// This is set while a reply or a failure is unread.
    pub unread_episode: Option<Time>,
}

/// What opens a session again.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub words: Vec<String>,
    pub folder: String,
    /// A variable with no value must not be set.
    pub variables: BTreeMap<String, Option<String>>,
    pub obstacle: Option<Line>,
    pub may_start_work: bool,
}

pub fn roster_key(agent: &str, id: &SessionId) -> String {
    format!("{id}:{agent}:cut-off")
}

impl Roster {
    /// Replaces the entries of the machines that `newer` has, and leaves those of the others.
    pub fn take_over(&mut self, newer: &Self) {
        self.machines.extend(newer.machines.clone());
        self.machines.retain(|_, entries| !entries.0.is_empty());
    }
}

impl Had {
    pub fn of(row: &Row) -> Self {
        let is_unread = !row.seen && (row.is_ending() || row.is_failure());
        Self {
            state: row.state,
            // A busy session changes its reason often, and each change would be a write.
            reason: row.reason.filter(|_| row.state != State::Busy),
            is_open: row.state != State::Idle && !row.seen,
            unread_episode: is_unread.then_some(row.episode.0),
        }
    }

    /// Returns the verdict of a session that was opened again, and has done nothing since.
    pub fn unread_verdict(&self) -> Option<Verdict> {
        let why = "it was unread when its session was cut off";
        Some(Verdict::new(self.state, self.reason, self.unread_episode?, Witness::Process, why).inferred())
    }
}

impl RosterEntries {
    /// Drops the quiet entries after a week. Past the limit, the quiet ones make way first, and then the oldest.
    pub fn prune(&mut self, now: Time) {
        self.0
            .retain(|_, entry| !entry.has_ended || entry.had.is_open || now - entry.changed_at < QUIET_LIFE);
        while self.0.len() > MAX_ENTRIES {
            let least = self
                .0
                .iter()
                .min_by_key(|(_, entry)| (entry.had.is_open, !entry.has_ended, entry.changed_at));
            let key = least.map(|(key, _)| key.clone()).unwrap_or_default();
            self.0.remove(&key);
        }
    }

    /// Returns the cut-off sessions, with those that had something open first, and the latest first within each kind.
    /// An entry keeps its place when it stops calling, which it does while the user looks at it.
    pub fn cut_off(&self, titles: &BTreeMap<String, Line>, board: &Board) -> Vec<CutOff> {
        let ended = self.0.iter().filter(|(_, entry)| entry.has_ended);
        let mut list: Vec<_> = ended.map(|(key, entry)| entry.to_cut_off(key)).collect();
        list.sort_by_key(|each| std::cmp::Reverse((each.was_open, each.ended_at)));
        let live = board.sessions.iter().map(|session| session.project.full_name());
        let names: Vec<_> = list.iter().map(|each| each.name.clone()).chain(live).collect();
        add_where_shared(&mut list, &names, |each| {
            Some(
                titles
                    .get(&each.key)
                    .filter(|title| **title != each.name)?
                    .shortened(MAX_TITLE_CHARS)
                    .to_string(),
            )
        });
        let names: Vec<_> = list.iter().map(|each| each.name.clone()).collect();
        add_where_shared(&mut list, &names, |each| Some(format!("{:.8}", each.id)));
        list
    }
}

/// Adds something in brackets to the name of each entry that `names` has more than once.
fn add_where_shared(list: &mut [CutOff], names: &[Line], addition: impl Fn(&CutOff) -> Option<String>) {
    for entry in list.iter_mut().filter(|entry| names.iter().filter(|name| **name == entry.name).count() > 1)
    {
        if let Some(addition) = addition(entry) {
            entry.name = Line::new(&format!("{} ({addition})", entry.name));
        }
    }
}

impl RosterEntry {
    /// Returns the call that a cut-off session has once it is opened again. A prompt or a turn does not come back, so
    /// it waits for the user to say that it should go on.
    pub fn call_after_reopening(&self) -> Option<Verdict> {
        let why = "its turn was under way when it was cut off";
        let stopped =
            Verdict::new(State::Waiting, Some(Reason::Interrupted), self.changed_at, Witness::Process, why);
        let has_stopped = self.had.is_open && !self.launch.may_start_work;
        self.had.unread_verdict().or(has_stopped.then(|| stopped.inferred()))
    }

    fn to_cut_off(&self, key: &str) -> CutOff {
        let calls = self.had.is_open && !self.is_acknowledged;
        CutOff {
            key: key.to_owned(),
            id: self.id.clone(),
            agent: self.agent.clone(),
            name: self.name.clone(),
            discreet_name: self.discreet_name.clone(),
            cwd: self.launch.folder.replace(char::is_control, "\u{fffd}"),
            ended_at: Timestamp(self.changed_at),
            may_have_ended_later: self.was_end_missed,
            state: self.had.state,
            reason: self.had.reason,
            was_open: self.had.is_open,
            attention: if calls { Attention::Recovery } else { Attention::None },
            obstacle: self.launch.obstacle.clone(),
            may_start_work: self.launch.may_start_work,
        }
    }
}
