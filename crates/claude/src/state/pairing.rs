//! Pairs registry entries and hook entries, so that each process is sighted once.

use std::collections::BTreeMap;

use crate::{Entry, Hooks, Line, Owner, Phase, Record, Registration, Role, SessionId, Time, Transcript};

/// What a row belongs to. A process keeps its seat through `/clear` and `/resume`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Seat {
    Process(Owner),
    Unidentified(SessionId),
}

#[derive(Clone, Debug)]
pub struct Sighting<'a> {
    pub seat: Seat,
    pub id: &'a SessionId,
    pub registry: Option<&'a Registration>,
    pub entry: Option<&'a Entry>,
}

/// `boot` and `namespace` are ours, and stand in where a registry entry does not say.
pub fn roll_call<'a>(
    registrations: impl IntoIterator<Item = &'a Registration>,
    records: impl IntoIterator<Item = &'a Record>,
    boot: &str,
    namespace: u64,
) -> Vec<Sighting<'a>> {
    let mut heard = BTreeMap::<Seat, Vec<(&SessionId, &Entry)>>::new();
    for record in records {
        // Any other entry is from an earlier boot, or from another machine that shares the home folder.
        for entry in record.entries.iter().filter(|entry| entry.stamp.boot == boot) {
            let seat =
                entry.owner.clone().map_or_else(|| Seat::Unidentified(record.id.clone()), Seat::Process);
            heard.entry(seat).or_default().push((&record.id, entry));
        }
    }

    let mut sightings = BTreeMap::new();
    for registry in registrations {
        let (pid, start) = (registry.pid, registry.start.unwrap_or_default());
        // Older versions do not name their namespace, but the hook does.
        let namespace_heard = || {
            heard.keys().find_map(|seat| match seat {
                Seat::Process(owner) if (owner.pid, owner.start, &*owner.boot) == (pid, start, boot) => {
                    Some(owner.namespace)
                }
                _ => None,
            })
        };
        let namespace = registry.namespace.or_else(namespace_heard).unwrap_or(namespace);
        let seat = Seat::Process(Owner { boot: boot.to_owned(), namespace, pid, start });
        let entries = heard.remove(&seat).or_else(|| heard.remove(&Seat::Unidentified(registry.id.clone())));
        let entries = entries.unwrap_or_default();
        let (id, entry) = match newest_open(&entries) {
            Some((id, entry)) if registry.is_frozen(&entry.hooks) => (id, Some(entry)),
            _ => (&registry.id, entries.iter().find(|(id, _)| **id == registry.id).map(|(_, entry)| *entry)),
        };
        // One account can be reached by two paths.
        sightings.entry(seat.clone()).or_insert(Sighting { seat, id, registry: Some(registry), entry });
    }
    for (seat, entries) in heard {
        if let Some((id, entry)) = newest_open(&entries) {
            sightings.insert(seat.clone(), Sighting { seat, id, registry: None, entry: Some(entry) });
        }
    }
    sightings.into_values().collect()
}

fn newest_open<'a>(entries: &[(&'a SessionId, &'a Entry)]) -> Option<(&'a SessionId, &'a Entry)> {
    let newest = entries.iter().filter(|(_, entry)| entry.hooks.phase != Phase::Closed);
    newest.max_by_key(|(_, entry)| entry.stamp.nanos).copied()
}

impl<'a> Sighting<'a> {
    pub fn owner(&self) -> Option<&Owner> {
        match &self.seat {
            Seat::Process(owner) => Some(owner),
            Seat::Unidentified(_) => None,
        }
    }

    pub fn hooks(&self) -> Option<&'a Hooks> {
        self.entry.map(|entry| &entry.hooks)
    }

    pub fn cwd(&self) -> Option<&'a str> {
        self.registry
            .and_then(|registry| registry.cwd.as_deref())
            .or_else(|| self.entry?.context.cwd.as_deref())
    }

    /// When this process last began a turn. Of two that share a transcript, the later one wrote its end.
    pub fn last_asked(&self) -> Option<Time> {
        let registry = self.registry.and_then(|registry| registry.prompted_at);
        registry.max(self.hooks().and_then(|hooks| hooks.turn_began))
    }

    /// `inside_a_session` is asked only where it matters: a session in a terminal can inherit another's
    /// variables through tmux, and a background session descends from the one that started it.
    pub fn role(&self, inside_a_session: impl FnOnce() -> bool) -> Role {
        let context = self.entry.map(|entry| &entry.context);
        let entrypoint = self.registry.and_then(|registry| registry.entrypoint.as_deref());
        match entrypoint.or_else(|| context?.entrypoint.as_deref()) {
            None | Some("cli") => Role::Attended,
            _ if self.registry.is_some_and(|registry| registry.job.is_some()) => Role::Attended,
            _ if inside_a_session() => Role::Nested,
            Some(name) if name.starts_with("sdk-") || context.is_some_and(|context| context.unattended) => {
                Role::Scripted
            }
            Some(_) => Role::Attended,
        }
    }

    /// The `/rename` name.
    pub fn custom_title(&self, transcript: Option<&Transcript>) -> Option<Line> {
        let registry = self.registry.and_then(|registry| registry.custom_title.as_ref());
        let told = || transcript?.custom_title.as_ref();
        registry.or_else(told).or_else(|| self.entry?.context.custom_title.as_ref()).cloned()
    }

    pub fn title(&self, transcript: Option<&Transcript>) -> Option<Line> {
        let told = || transcript?.generated_title.clone();
        self.custom_title(transcript).or_else(told).or_else(|| self.registry?.generated_title.clone())
    }
}
