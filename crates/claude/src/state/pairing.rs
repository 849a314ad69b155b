//! Pairs registry entries with hook entries, so that each process is listed once.

use std::collections::BTreeMap;

use status_model::{Line, SessionId, Time};

use super::{Entry, Hooks, Owner, Phase, Record, Registration, Status, Transcript};

/// What a row belongs to. A process stays the same through `/clear` and `/resume`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Identity {
    Process(Owner),
    Unidentified(SessionId),
}

/// What the registry and the hooks say of one process.
#[derive(Clone, Debug, PartialEq)]
pub struct Sighting {
    pub identity: Identity,
    pub id: SessionId,
    pub registry: Option<Registration>,
    pub entry: Option<Entry>,
}

/// `boot` and `namespace` are ours, and stand in where a registry entry does not say.
pub fn pair<'a>(
    registrations: impl IntoIterator<Item = &'a Registration>,
    records: impl IntoIterator<Item = &'a Record>,
    boot: &str,
    namespace: u64,
) -> Vec<Sighting> {
    let mut hooked = BTreeMap::<Identity, Vec<(&SessionId, &Entry)>>::new();
    for record in records {
        // Any other entry is from an earlier boot, or from another machine that shares the home folder.
        for entry in record.entries.iter().filter(|entry| entry.stamp.boot == boot) {
            let unidentified = || Identity::Unidentified(record.id.clone());
            let identity = entry.owner.clone().map_or_else(unidentified, Identity::Process);
            hooked.entry(identity).or_default().push((&record.id, entry));
        }
    }

    let mut sightings = BTreeMap::new();
    for registry in registrations {
        let (pid, start) = (registry.pid, registry.start.unwrap_or_default());
        // Older versions do not name their namespace, but the hook does.
        let by_hook = hooked.keys().find_map(|identity| match identity {
            Identity::Process(owner) if (owner.pid, owner.start) == (pid, start) => Some(owner.namespace),
            _ => None,
        });
        let namespace = registry.namespace.or(by_hook).unwrap_or(namespace);
        let identity = Identity::Process(Owner { boot: boot.to_owned(), namespace, pid, start });
        let unidentified = Identity::Unidentified(registry.id.clone());
        let entries = hooked.remove(&identity).or_else(|| hooked.remove(&unidentified)).unwrap_or_default();
        // A forged record could name any other session, whose transcript would then seem to confirm it.
        let may_be_calling = matches!(registry.status, Status::Asking(_) | Status::AtRest { .. });
        let (id, entry) = match newest_open(&entries) {
            Some((id, entry)) if !may_be_calling && registry.seems_frozen(&entry.hooks) => (id, Some(entry)),
            _ => (&registry.id, entries.iter().find(|(id, _)| **id == registry.id).map(|(_, entry)| *entry)),
        };
        let registry = Some(registry.clone());
        let sighting =
            Sighting { identity: identity.clone(), id: id.clone(), registry, entry: entry.cloned() };
        // One account can be reached by two paths.
        sightings.entry(identity).or_insert(sighting);
    }
    for (identity, entries) in hooked {
        // A process whose sessions have all ended is still listed, so that its exit is noticed.
        if let Some((id, entry)) = newest_open(&entries).or(entries.first().copied()) {
            let entry = Some(entry.clone());
            sightings.insert(identity.clone(), Sighting { identity, id: id.clone(), registry: None, entry });
        }
    }
    sightings.into_values().collect()
}

fn newest_open<'a>(entries: &[(&'a SessionId, &'a Entry)]) -> Option<(&'a SessionId, &'a Entry)> {
    let open = entries.iter().filter(|(_, entry)| entry.hooks.phase != Phase::Closed);
    open.max_by_key(|(_, entry)| entry.stamp.nanos).copied()
}

impl Sighting {
    pub fn owner(&self) -> Option<&Owner> {
        match &self.identity {
            Identity::Process(owner) => Some(owner),
            Identity::Unidentified(_) => None,
        }
    }

    pub fn hooks(&self) -> Option<&Hooks> {
        self.entry.as_ref().map(|entry| &entry.hooks)
    }

    pub fn cwd(&self) -> Option<&str> {
        let registered = self.registry.as_ref().and_then(|registry| registry.cwd.as_deref());
        registered.or_else(|| self.entry.as_ref()?.context.cwd.as_deref())
    }

    /// How it was started, such as `cli`, `sdk-ts` or `claude-vscode`.
    pub fn entrypoint(&self) -> Option<&str> {
        let registered = self.registry.as_ref().and_then(|registry| registry.entrypoint.as_deref());
        registered.or_else(|| self.entry.as_ref()?.context.entrypoint.as_deref())
    }

    /// Returns the session's name as a background job.
    pub fn job(&self) -> Option<&SessionId> {
        self.registry.as_ref()?.job.as_ref()
    }

    /// When this process last began a turn. Of two that share a transcript, the later one wrote its end.
    pub fn last_asked(&self) -> Option<Time> {
        let registered = self.registry.as_ref().and_then(|registry| registry.prompted_at);
        registered.max(self.hooks().and_then(|hooks| hooks.turn_began))
    }

    /// The `/rename` name.
    pub fn custom_title(&self, transcript: Option<&Transcript>) -> Option<Line> {
        let registered = self.registry.as_ref().and_then(|registry| registry.custom_title.clone());
        let logged = || transcript?.custom_title.clone();
        let hooked = || crate::title::chosen_by_user(self.entry.as_ref()?.context.custom_title.clone()?);
        registered.or_else(logged).or_else(hooked)
    }

    pub fn title(&self, transcript: Option<&Transcript>) -> Option<Line> {
        let logged = || transcript?.generated_title.clone();
        let registered = || self.registry.as_ref()?.generated_title.clone();
        self.custom_title(transcript).or_else(logged).or_else(registered)
    }
}
