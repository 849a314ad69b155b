//! What a record no longer needs to hold: sessions that are gone, and commands that were refused.

use std::collections::BTreeMap;
use std::path::PathBuf;

use status_model::{Digest, HOUR, MINUTE, SETTLE_MS, Time};

use super::{Group, TrackedProcess, Tracker};
use crate::state::{Entry, Life, Phase, Prompt, Record, Status, closed_at};
use crate::system::System;
use crate::title;

/// For this long after `SessionEnd`, a session's entry turns late events away.
const CLOSED_MS: i64 = MINUTE;
/// Another machine's entry is left alone until it has been silent for this long.
const ABANDONED_MS: i64 = 30 * 24 * HOUR;

#[derive(Default)]
pub(crate) struct Tidying {
    /// Each pair is a record as it was read, and as it should be.
    pub changes: BTreeMap<PathBuf, (Record, Record)>,
    /// When more will be certain.
    pub again_at: Option<Time>,
}

impl<S: System> Tracker<S> {
    /// `machine` and `booted_at` are this machine's.
    pub(crate) fn tidy(&mut self, machine: Digest, booted_at: Time, now: Time) -> Tidying {
        let mut tidying = Tidying::default();
        let mut unfinished = Vec::new();
        for group in std::mem::take(&mut self.to_tidy) {
            for (path, record) in self.files.records(group) {
                let mut tidy = record.clone();
                tidy.entries.retain(|entry| !self.is_gone(entry, machine, booted_at, now));
                for entry in tidy.entries.iter_mut().filter(|entry| entry.stamp.boot == self.system.boot()) {
                    entry.context.custom_title =
                        entry.context.custom_title.take().and_then(title::chosen_by_user);
                    let Some(session) =
                        self.session_of(entry).filter(|session| session.sighting.id == record.id)
                    else {
                        continue;
                    };
                    for prompt in entry.hooks.prompts.iter_mut().filter(|prompt| prompt.ask.detail.is_some())
                    {
                        match over_at(prompt, session) {
                            Some(at) if at <= now => prompt.ask.detail = None,
                            Some(at) => unfinished.push((at, group)),
                            None => {}
                        }
                    }
                }
                if tidy != *record {
                    tidying.changes.insert(path.clone(), (record.clone(), tidy));
                }
            }
        }
        tidying.again_at = unfinished.iter().map(|(at, _)| *at).min();
        self.to_tidy.extend(unfinished.into_iter().map(|(_, group)| group));
        tidying
    }

    fn session_of(&self, entry: &Entry) -> Option<&TrackedProcess> {
        let group: Group = entry.owner.as_ref().map(|owner| owner.pid);
        let is_its_own = |session: &&TrackedProcess| match &entry.owner {
            Some(owner) => session.sighting.owner() == Some(owner),
            None => session.sighting.entry.as_ref().is_some_and(|own| own.stamp == entry.stamp),
        };
        self.groups.get(&group)?.iter().find(is_its_own)
    }

    fn is_gone(&self, entry: &Entry, machine: Digest, booted_at: Time, now: Time) -> bool {
        let silence = now - entry.hooks.changed_at;
        if entry.stamp.boot != self.system.boot() {
            let is_ours = entry.machine == Some(machine);
            return is_ours && entry.hooks.changed_at < booted_at || silence >= ABANDONED_MS;
        }
        let life = match (self.session_of(entry), &entry.owner) {
            (Some(session), _) => session.life,
            (None, Some(owner)) if self.system.can_prove_exit(owner) => Life::Dead,
            (None, _) => Life::Unknown,
        };
        match life {
            Life::Dead => true,
            Life::Unknown if silence >= self.settings.forget_ms() => true,
            _ => entry.hooks.phase == Phase::Closed && silence >= CLOSED_MS,
        }
    }
}

/// When the prompt is certain to be over. No hook reports Esc or a denial, so the command that was
/// refused would stay in the record.
fn over_at(prompt: &Prompt, session: &TrackedProcess) -> Option<Time> {
    if session.transcript.as_ref().is_some_and(|transcript| closed_at(prompt, transcript).is_some()) {
        return Some(Time::default());
    }
    let registry = session.sighting.registry.as_ref().filter(|_| !session.shares_entry)?;
    let has_moved_on =
        matches!(registry.status, Status::Busy | Status::AtRest { .. }) && registry.status_at > prompt.at;
    has_moved_on.then_some(registry.status_at + SETTLE_MS as i64)
}
