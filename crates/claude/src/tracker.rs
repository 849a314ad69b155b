//! Keeps every session's report up to date. A change costs work on the session that it concerns, and on
//! those that are tied to it. It reads no file: it is told what they hold.

mod files;
mod session;
mod starting;
mod tidy;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use status_model::{Line, News, ProcessId, Quit, SessionId, Settings, Time, Update};

use crate::state::{Life, Record, Registration, Role, Sighting, Status, Team, Transcript, pair};
use crate::system::{Origin, System};
use files::{Files, Group};
pub use session::TrackedProcess;
use starting::Starts;

pub struct Tracker<S> {
    system: S,
    settings: Settings,
    files: Files,
    starts: Starts,
    /// The teams are keyed by their leads.
    teams: BTreeMap<SessionId, Team>,
    /// The live sessions.
    groups: BTreeMap<Group, Vec<TrackedProcess>>,
    group_of_slot: BTreeMap<String, Group>,
    /// The groups whose files or processes have changed.
    to_pair: BTreeSet<Group>,
    /// The groups whose verdicts may have changed.
    to_judge: BTreeSet<Group>,
    /// The groups whose records may hold something that is no longer needed.
    to_tidy: BTreeSet<Group>,
    /// The slots whose sessions have come, gone or changed their files.
    touched: BTreeSet<String>,
    quits: Vec<Quit>,
}

impl<S: System> Tracker<S> {
    pub fn new(system: S) -> Self {
        Self {
            system,
            settings: Settings::default(),
            files: Files::default(),
            starts: Starts::default(),
            teams: BTreeMap::new(),
            groups: BTreeMap::new(),
            group_of_slot: BTreeMap::new(),
            to_pair: BTreeSet::new(),
            to_judge: BTreeSet::new(),
            to_tidy: BTreeSet::new(),
            touched: BTreeSet::new(),
            quits: Vec::new(),
        }
    }

    pub fn system(&mut self) -> &mut S {
        &mut self.system
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn configure(&mut self, settings: &Settings) {
        self.settings = settings.clone();
        self.to_judge.extend(self.groups.keys());
    }

    pub fn sessions(&self) -> impl Iterator<Item = &TrackedProcess> {
        self.groups.values().flatten()
    }

    pub fn session(&self, slot: &str) -> Option<&TrackedProcess> {
        self.groups.get(self.group_of_slot.get(slot)?)?.iter().find(|session| session.slot == slot)
    }

    /// Returns `None` for a record that is gone.
    pub fn set_record(&mut self, path: &Path, record: Option<Record>) {
        let id = record.as_ref().map(|record| record.id.clone());
        for record in record.iter() {
            let owners =
                record.entries.iter().filter(|entry| entry.hooks.was_quit).flat_map(|entry| &entry.owner);
            self.quits.extend(owners.map(|owner| Quit { id: record.id.clone(), start: owner.start }));
        }
        let groups = self.files.set_record(path, record);
        // An entry without a process joins the registry entry that has its id.
        match id {
            _ if !groups.contains(&None) => {}
            Some(id) => self.to_pair.extend(self.files.groups_registered_as(&id)),
            None => self.to_pair.extend(self.groups.keys()),
        }
        self.to_pair.extend(groups);
    }

    pub fn register(&mut self, registration: Registration) {
        self.to_pair.extend([Some(registration.pid), None]);
        self.files.add_registration(registration);
    }

    /// A `.key` file in a registry, with its process and its time. `None` for one that is gone.
    pub fn set_key(&mut self, path: &Path, key: Option<(u32, Time)>) {
        self.starts.set_key(path, key);
    }

    /// What Claude Code's own files say of each lead's team.
    pub fn set_teams(&mut self, teams: BTreeMap<SessionId, Team>) {
        self.teams = teams;
        self.to_judge.extend(self.groups.keys());
    }

    /// The processes that are stopped at a dialog before their session has begun.
    pub fn at_dialogs(&self) -> impl Iterator<Item = ProcessId> {
        self.starts.at_dialogs()
    }

    /// When time alone will change something.
    pub fn due(&self) -> Option<Time> {
        self.sessions().filter_map(|session| session.changes_at).chain(self.starts.due()).min()
    }

    pub fn unregister(&mut self, account: &Path, pid: u32) {
        self.to_pair.extend([Some(pid), None]);
        self.files.remove_registration(account, pid);
    }

    /// The session keeps its row, and the hooks decide its state.
    pub fn mark_unreadable(&mut self, account: &Path, pid: u32) {
        if let Some(before) = self.files.registration(account, pid) {
            self.register(Registration {
                status: Status::Unknown(Line::new("(unreadable)")),
                ..before.clone()
            });
        }
    }

    pub fn set_transcript(&mut self, slot: &str, id: &SessionId, transcript: Option<Arc<Transcript>>) {
        self.edit(slot, id, |session| session.transcript = transcript);
    }

    pub fn set_subagent_activity(&mut self, slot: &str, id: &SessionId, at: Time) {
        self.edit(slot, id, |session| session.subagent_activity = Some(at));
    }

    /// The process may have moved on to another session since its transcript was read.
    fn edit(&mut self, slot: &str, id: &SessionId, edit: impl FnOnce(&mut TrackedProcess)) {
        let Some(group) = self.group_of_slot.get(slot) else { return };
        let mut sessions = self.groups.get_mut(group).into_iter().flatten();
        if let Some(session) = sessions.find(|session| session.slot == slot && session.sighting.id == *id) {
            edit(session);
            self.to_judge.insert(*group);
        }
    }

    /// Asks the system again about these sessions' processes.
    pub fn check_processes(&mut self, is_chosen: impl Fn(&TrackedProcess) -> bool) {
        for (group, sessions) in &self.groups {
            let has_changed = |session: &TrackedProcess| {
                session.process.is_none_or(|process| self.system.life(process) != session.life)
            };
            if sessions.iter().any(|session| is_chosen(session) && has_changed(session)) {
                self.to_pair.insert(*group);
            }
        }
    }

    /// The slots whose sessions have come, gone or changed their files since this was last called.
    pub fn take_touched(&mut self) -> BTreeSet<String> {
        std::mem::take(&mut self.touched)
    }

    pub fn take_quits(&mut self) -> Vec<Quit> {
        std::mem::take(&mut self.quits)
    }

    pub fn updates(&mut self, now: Time) -> Vec<Update> {
        self.system.begin_round();
        let is_due = |session: &TrackedProcess| session.changes_at.is_some_and(|at| at <= now);
        let due = self.groups.iter().filter(|(_, sessions)| sessions.iter().any(is_due));
        self.to_judge.extend(due.map(|(group, _)| *group));
        let of_sessions = self.update_sessions(now);
        let has_session = |pid| self.groups.contains_key(&Some(pid));
        // A session takes over the slot of its dialog, so its news comes second.
        let mut updates = self.starts.updates(&self.system, has_session, now);
        updates.extend(of_sessions);
        updates
    }

    fn update_sessions(&mut self, now: Time) -> Vec<Update> {
        let mut updates = Vec::new();
        let mut ties = BTreeSet::new();
        let mut have_come_or_gone = false;
        for group in std::mem::take(&mut self.to_pair) {
            ties.extend(self.ties_in(group));
            have_come_or_gone |= self.pair_group(group, &mut updates);
            self.to_judge.insert(group);
        }
        let mut groups = std::mem::take(&mut self.to_judge);
        if groups.is_empty() {
            return updates;
        }
        ties.extend(groups.iter().flat_map(|group| self.ties_in(*group)));
        let is_affected = |session: &TrackedProcess| {
            have_come_or_gone && session.can_be_nested() || session.ties().any(|id| ties.contains(id))
        };
        let affected = self.groups.iter().filter(|(_, sessions)| sessions.iter().any(is_affected));
        groups.extend(affected.map(|(group, _)| *group));
        self.judge(&groups, now, &mut updates);
        self.to_tidy.extend(groups);
        updates
    }

    fn ties_in(&self, group: Group) -> Vec<SessionId> {
        self.groups.get(&group).into_iter().flatten().flat_map(TrackedProcess::ties).cloned().collect()
    }

    fn judge(&mut self, groups: &BTreeSet<Group>, now: Time, updates: &mut Vec<Update>) {
        let all: Vec<&TrackedProcess> = self.sessions().collect();
        let mut verdicts = Vec::new();
        for session in groups.iter().filter_map(|group| self.groups.get(group)).flatten() {
            let is_related =
                |other: &&TrackedProcess| other.ties().any(|id| session.ties().any(|own| own == id));
            let related: Vec<_> = all.iter().copied().filter(is_related).collect();
            let role = session.role_among(&all);
            verdicts.push((
                role,
                session.judge(role, &related, self.teams.get(&session.sighting.id), &self.settings, now),
            ));
        }
        let mut verdicts = verdicts.into_iter();
        for group in groups {
            for (session, (role, (news, changes_at))) in
                self.groups.get_mut(group).into_iter().flatten().zip(&mut verdicts)
            {
                session.role = role;
                session.changes_at = changes_at;
                if session.news.as_ref() != Some(&news) {
                    updates.push(Update { slot: session.slot.clone(), news: news.clone() });
                    session.news = Some(news);
                }
            }
        }
    }

    /// Makes the group's sessions anew from its files. Says whether any has come or gone.
    fn pair_group(&mut self, group: Group, updates: &mut Vec<Update>) -> bool {
        let mut before = self.groups.remove(&group).unwrap_or_default();
        let count_before = before.len();
        let mut sessions = Vec::new();
        for sighting in self.sightings(group) {
            let known = before.iter().position(|session| session.sighting.identity == sighting.identity);
            let known = known.map(|index| before.swap_remove(index));
            let (process, life) = self.examine(&sighting, known.as_ref().and_then(|session| session.process));
            if life == Life::Dead {
                // Claude Code leaves a killed session's entry behind, and there can be thousands.
                if let Some(registry) = &sighting.registry {
                    self.files.remove_registration(&registry.account, registry.pid);
                }
                before.extend(known);
                continue;
            }
            sessions.push(self.renew(known, sighting, process, life));
        }
        mark_shared_entries(&mut sessions);

        let have_come_or_gone = !before.is_empty() || sessions.len() != count_before;
        for gone in before {
            // While its process lives, the files may be missing for just a moment.
            let is_dead = gone.process.is_some_and(|process| self.system.life(process) == Life::Dead);
            updates.push(Update {
                slot: gone.slot.clone(),
                news: if is_dead { News::Ended } else { News::Hidden },
            });
            self.group_of_slot.remove(&gone.slot);
            self.touched.insert(gone.slot);
        }
        for session in &sessions {
            self.group_of_slot.insert(session.slot.clone(), group);
            self.touched.insert(session.slot.clone());
        }
        if !sessions.is_empty() {
            self.groups.insert(group, sessions);
        }
        have_come_or_gone
    }

    fn sightings(&self, group: Group) -> Vec<Sighting> {
        let records: BTreeMap<_, _> = self.files.records(group).chain(self.files.records(None)).collect();
        let mut sightings = pair(
            self.files.registrations(group),
            records.into_values(),
            self.system.boot(),
            self.system.namespace(),
        );
        sightings.retain(|sighting| match sighting.owner() {
            Some(owner) => group == Some(owner.pid),
            None => group.is_none() && self.files.groups_registered_as(&sighting.id).next().is_none(),
        });
        sightings
    }

    fn examine(&mut self, sighting: &Sighting, known: Option<ProcessId>) -> (Option<ProcessId>, Life) {
        match known.map_or_else(|| self.system.find(sighting), Ok) {
            Ok(process) => (Some(process), self.system.life(process)),
            Err(life) => (None, life),
        }
    }

    fn renew(
        &self,
        known: Option<TrackedProcess>,
        sighting: Sighting,
        process: Option<ProcessId>,
        life: Life,
    ) -> TrackedProcess {
        match known {
            Some(known) if known.sighting.id == sighting.id => {
                TrackedProcess { sighting, process, life, ..known }
            }
            Some(known) => {
                TrackedProcess { sighting, process, life, transcript: None, subagent_activity: None, ..known }
            }
            None => TrackedProcess {
                slot: session::slot_of(&sighting.identity),
                is_in_container: sighting
                    .owner()
                    .is_some_and(|owner| owner.namespace != self.system.namespace())
                    || sighting
                        .registry
                        .as_ref()
                        .is_some_and(|registry| status_store::file::is_in_a_sandbox(&registry.account)),
                origin: process.map_or_else(Origin::default, |process| self.system.origin(process)),
                sighting,
                life,
                process,
                shares_entry: false,
                transcript: None,
                subagent_activity: None,
                role: Role::Attended,
                news: None,
                changes_at: None,
            },
        }
    }
}

/// A registry entry is named after a pid. Two sandboxes with one pid write their states into one file,
/// while the hooks tell them apart.
fn mark_shared_entries(sessions: &mut [TrackedProcess]) {
    let is_unregistered =
        |session: &TrackedProcess| session.sighting.owner().is_some() && session.sighting.registry.is_none();
    if sessions.len() > 1 && sessions.iter().any(is_unregistered) {
        sessions.iter_mut().for_each(|session| session.shares_entry = true);
    }
}
