//! What the records and the registries hold, found by pid.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use status_model::SessionId;

use crate::state::{Record, Registration};

/// The pid by the process's own count, so sandboxes can share one. `None` stands for the processes that
/// their hook could not identify.
pub(super) type Group = Option<u32>;

#[derive(Default)]
pub(super) struct Files {
    records: HashMap<PathBuf, Record>,
    record_paths: HashMap<Group, BTreeSet<PathBuf>>,
    registrations: BTreeMap<u32, BTreeMap<PathBuf, Registration>>,
}

impl Files {
    /// Returns the groups that it concerns.
    pub fn set_record(&mut self, path: &Path, record: Option<Record>) -> BTreeSet<Group> {
        let mut groups = BTreeSet::new();
        for group in self.records.remove(path).iter().flat_map(groups_of) {
            if let Some(paths) = self.record_paths.get_mut(&group) {
                paths.remove(path);
                if paths.is_empty() {
                    self.record_paths.remove(&group);
                }
            }
            groups.insert(group);
        }
        if let Some(record) = record {
            for group in groups_of(&record) {
                self.record_paths.entry(group).or_default().insert(path.to_owned());
                groups.insert(group);
            }
            self.records.insert(path.to_owned(), record);
        }
        groups
    }

    pub fn records(&self, group: Group) -> impl Iterator<Item = (&PathBuf, &Record)> {
        self.record_paths
            .get(&group)
            .into_iter()
            .flatten()
            .filter_map(|path| self.records.get_key_value(path))
    }

    pub fn registrations(&self, group: Group) -> impl Iterator<Item = &Registration> {
        group.and_then(|pid| self.registrations.get(&pid)).into_iter().flat_map(BTreeMap::values)
    }

    pub fn registration(&self, account: &Path, pid: u32) -> Option<&Registration> {
        self.registrations.get(&pid)?.get(account)
    }

    pub fn add_registration(&mut self, registration: Registration) {
        self.registrations
            .entry(registration.pid)
            .or_default()
            .insert(registration.account.clone(), registration);
    }

    pub fn remove_registration(&mut self, account: &Path, pid: u32) {
        if let Some(by_account) = self.registrations.get_mut(&pid) {
            by_account.remove(account);
            if by_account.is_empty() {
                self.registrations.remove(&pid);
            }
        }
    }

    /// The groups in which a registry entry has this id.
    pub fn groups_registered_as<'a>(&'a self, id: &'a SessionId) -> impl Iterator<Item = Group> + 'a {
        let all = self.registrations.values().flat_map(BTreeMap::values);
        all.filter(move |registration| registration.id == *id).map(|registration| Some(registration.pid))
    }
}

fn groups_of(record: &Record) -> impl Iterator<Item = Group> {
    record.entries.iter().map(|entry| entry.owner.as_ref().map(|owner| owner.pid))
}
