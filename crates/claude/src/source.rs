//! Reads every state folder and every account's registry, and makes sessions of what they hold.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use status_claude::registry;
use status_model::{
    Life, Line, Record, Registration, Role, Seat, Settings, Sighting, Status, Time, roll_call,
};
use status_process::Process;

use super::file_cache::{FileCache, warn_once};
use super::life::Host;
use super::session::{self, Session};
use super::transcripts::Transcripts;
use crate::kept::{Ages, Dismissals, Kept};
use crate::paths::Paths;
use crate::setup::Receipt;
use crate::store;

pub struct Witnesses {
    paths: Paths,
    host: Host,
    records: FileCache<Record>,
    registrations: FileCache<Registration>,
    transcripts: Transcripts,
    settings: FileCache<Settings>,
    dismissals: FileCache<Dismissals>,
    ages: FileCache<Ages>,
    receipt: FileCache<Receipt>,
}

/// The files at one moment.
pub struct Snapshot {
    pub(super) host: Host,
    pub(super) records: Vec<(PathBuf, Rc<Record>)>,
    /// The records beside which a lock file lies.
    pub(super) locked: Vec<PathBuf>,
    registrations: Vec<Rc<Registration>>,
    dismissals: Rc<Dismissals>,
    pub(super) ages: Rc<Ages>,
    pub settings: Rc<Settings>,
    pub accounts: BTreeSet<PathBuf>,
    /// Those in which a change would matter.
    pub(super) folders: Vec<PathBuf>,
}

impl Witnesses {
    pub fn new(paths: Paths) -> Self {
        Self {
            paths,
            host: Host::new(),
            records: FileCache::default(),
            registrations: FileCache::default(),
            transcripts: Transcripts::default(),
            settings: FileCache::default(),
            dismissals: FileCache::default(),
            ages: FileCache::default(),
            receipt: FileCache::default(),
        }
    }

    pub fn read(&mut self) -> Snapshot {
        let mut folders = self.paths.state_folders();
        let (mut records, mut locked) = (Vec::new(), Vec::new());
        for (name, path) in folders.iter().flat_map(|folder| files_in(folder)) {
            if name.ends_with(".json") {
                records
                    .extend(self.records.get(&path, |_, _| load_record(&path)).map(|record| (path, record)));
            } else if let Some(name) = name.strip_suffix(store::LOCK_SUFFIX) {
                locked.push(path.with_file_name(name));
            }
        }

        let mut accounts = BTreeSet::from([self.paths.default_account(), self.paths.account()]);
        accounts.extend(kept(&mut self.receipt, &self.paths).accounts.keys().cloned());
        let entries = records.iter().flat_map(|(_, record)| &record.entries);
        accounts.extend(entries.filter_map(|entry| entry.context.account.as_ref().map(PathBuf::from)));
        let mut registrations = Vec::new();
        for account in &accounts {
            for (name, path) in files_in(&registry::folder(account)) {
                let Some(pid) = registry::pid_of(&name) else { continue };
                let load = |written_at, before: Option<&_>| {
                    load_registration(&path, pid, account, written_at, before, &self.host)
                };
                registrations.extend(self.registrations.get(&path, load));
            }
        }
        self.records.prune();
        self.registrations.prune();

        folders.extend(accounts.iter().map(|account| registry::folder(account)));
        folders.extend([self.paths.kept(), self.paths.state_links()]);
        Snapshot {
            host: self.host.clone(),
            records,
            locked,
            registrations,
            dismissals: kept(&mut self.dismissals, &self.paths),
            ages: kept(&mut self.ages, &self.paths),
            settings: kept(&mut self.settings, &self.paths),
            accounts,
            folders,
        }
    }

    /// Also those that get no row, the dead included.
    pub fn sessions<'a>(&mut self, snapshot: &'a Snapshot, now: Time) -> Vec<Session<'a>> {
        let registrations = snapshot.registrations.iter().map(|registration| &**registration);
        let records = snapshot.records.iter().map(|(_, record)| &**record);
        let sightings = roll_call(registrations, records, &self.host.boot, self.host.namespace);
        let mut sessions: Vec<_> = sightings.into_iter().map(|sighting| self.examine(sighting)).collect();

        let pids: BTreeSet<_> =
            sessions.iter().filter_map(|session| Some(session.process.as_ref()?.pid)).collect();
        for session in sessions.iter_mut().filter(|session| session.life != Life::Dead) {
            let process = session.process.as_ref();
            session.role =
                session.sighting.role(|| process.is_some_and(|process| is_inside_a_session(process, &pids)));
            (session.transcript_path, session.transcript) =
                self.transcripts.read(&session.sighting, &snapshot.accounts);
        }
        self.transcripts.prune();
        session::judge_all(&mut sessions, &snapshot.dismissals, &snapshot.settings, now);
        sessions
    }

    pub(super) fn is_dead(&self, seat: &Seat) -> bool {
        matches!(seat, Seat::Process(owner) if self.host.examine(Some(owner), crate::clock::now()).0 == Life::Dead)
    }

    fn examine<'a>(&self, sighting: Sighting<'a>) -> Session<'a> {
        let heard_at = sighting
            .registry
            .map(|registry| registry.written_at)
            .max(sighting.hooks().map(|hooks| hooks.changed_at));
        let (life, process) = self.host.examine(sighting.owner(), heard_at.unwrap_or_default());
        let key = match sighting.owner() {
            Some(owner) if owner.namespace == self.host.namespace => format!("{}:{}", sighting.id, owner.pid),
            Some(owner) => format!("{}:{}@{}", sighting.id, owner.pid, owner.namespace),
            None => format!("{}:unknown", sighting.id),
        };
        Session {
            sighting,
            key,
            life,
            role: Role::Attended,
            process,
            transcript_path: None,
            transcript: None,
            verdict: None,
        }
    }
}

fn is_inside_a_session(process: &Process, sessions: &BTreeSet<u32>) -> bool {
    process.variable("CLAUDECODE").is_some()
        || process.clone().lineage().skip(1).any(|ancestor| sessions.contains(&ancestor.pid))
}

fn files_in(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.path())))
}

fn kept<T: Kept>(cache: &mut FileCache<T>, paths: &Paths) -> Rc<T> {
    cache.get(&T::path(paths), |_, _| T::load(paths).ok()).unwrap_or_default()
}

fn load_record(path: &Path) -> Option<Record> {
    let loaded = store::load::<Record>(path).inspect_err(|error| {
        if error.kind() != std::io::ErrorKind::NotFound {
            warn_once(format!("record ignored: {error}"), path);
        }
    });
    loaded.ok()
}

fn load_registration(
    path: &Path,
    pid: u32,
    account: &Path,
    written_at: Time,
    before: Option<&Registration>,
    host: &Host,
) -> Option<Registration> {
    let bytes = store::read(path, store::MAX_BYTES);
    let parsed = match &bytes {
        Ok(bytes) => registry::parse(bytes, pid, account, written_at).map_err(str::to_owned),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return None,
        Err(error) => Err(error.to_string()),
    };
    let mut registration = match parsed {
        Ok(registration) => registration,
        Err(cause) => {
            // Every entry is empty for a moment, between its creation and its first write.
            if !bytes.is_ok_and(|bytes| bytes.is_empty()) {
                warn_once(format!("registry entry ignored, so the hooks decide: {cause}"), path);
            }
            return before.map(|before| Registration {
                status: Status::Unknown(Line::new("(unreadable)")),
                ..before.clone()
            });
        }
    };
    if let Status::Unknown(word) = &registration.status {
        warn_once(format!("the registry's status \"{word}\" is unknown, so the hooks decide"), path);
    }
    registration.start = registration.start.or_else(|| host.infer_start(&registration));
    Some(registration)
}
