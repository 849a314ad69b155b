//! Finds the accounts that running sessions use, above all in sandboxes and containers with a home folder of their own.
//!
//! A rootless container announces itself in its runtime's folder. Any other sandbox gives no sign, and is
//! found when one of its hooks reports, at start-up and when the menu opens.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use status_process::{Process, below};
use status_source::{Changes, Reader, Reading, clock};
use status_store::{Paths, file, folder_variable};

use crate::json::read_object;
use crate::{account, caller};

/// Each entry has a runtime's folder, its file for a container, and the field with the container's first process.
const RUNTIMES: [(&str, &str, &str); 2] =
    [("crun", "status", "pid"), ("runc", "state.json", "init_process_pid")];

const START_MS: u64 = 5000;

pub(super) struct Found {
    /// These accounts are named by paths below their sandboxes' roots.
    pub in_sandboxes: BTreeSet<PathBuf>,
    /// These are the accounts of the user's ordinary sessions, which may have a `CLAUDE_CONFIG_DIR` that we lack.
    pub outside: Vec<PathBuf>,
}

pub(super) struct Sandboxes {
    paths: Paths,
    watched: Vec<PathBuf>,
}

impl Sandboxes {
    pub fn new(paths: &Paths) -> Self {
        Self { paths: paths.clone(), watched: Vec::new() }
    }

    fn containers(&mut self) -> Vec<Process> {
        self.watched.clear();
        let mut found = Vec::new();
        let Some(runtime) = folder_variable("XDG_RUNTIME_DIR") else { return found };
        for (name, state, field) in RUNTIMES {
            let folder = runtime.join(name);
            for container in fs::read_dir(&folder).into_iter().flatten().flatten() {
                let bytes = file::read(&container.path().join(state), file::MAX_BYTES).unwrap_or_default();
                let pid = read_object(&bytes[..], &[]).and_then(|json| json[field].as_u64()?.try_into().ok());
                found.extend(pid.and_then(Process::find));
                self.watched.push(container.path());
            }
            self.watched.push(folder);
        }
        found
    }
}

impl Reader for Sandboxes {
    type Output = Found;

    fn paths(&self) -> Vec<PathBuf> {
        self.watched.clone()
    }

    fn read(&mut self, _: &Changes) -> Reading<Self::Output> {
        let ours = Process::find(std::process::id()).and_then(|process| process.mount_namespace());
        let mut accounts = BTreeMap::new();
        let containers = self.containers();
        // Like an account, a sandbox belongs to the home folder of whoever started it.
        let has_our_home =
            |process: Process| process.variable("HOME").is_some_and(|home| home == self.paths.home);
        let is_in_our_sandbox = |process: &Process| {
            let namespace = process.mount_namespace();
            namespace != ours
                && process
                    .clone()
                    .lineage()
                    .find(|each| each.mount_namespace() != namespace)
                    .is_some_and(has_our_home)
        };
        let sessions: Vec<_> = Process::all().filter(caller::is_claude).collect();
        let outside =
            sessions.iter().filter_map(|session| account::of_own_session(session, &self.paths)).collect();
        let sessions = sessions.into_iter().filter(is_in_our_sandbox);
        for process in containers.iter().cloned().chain(sessions) {
            let Some(namespace) = process.mount_namespace().filter(|namespace| Some(*namespace) != ours)
            else {
                continue;
            };
            let account = account::named_by(&process).unwrap_or_else(|| "/root/.claude".into());
            // Its root is reached through the oldest process inside, which outlives the others.
            let inside = process.lineage().take_while(|each| each.mount_namespace() == Some(namespace));
            let Some(oldest) = inside.last() else { continue };
            let below_root = below(&oldest.root(), &account);
            if !is_same_folder(&below_root, &account::default(&self.paths)) {
                accounts.entry((namespace, account)).or_insert(below_root);
            }
        }
        // A runtime announces a container just before that runs its own program, with its own variables.
        let is_young =
            |process: &Process| clock::since_boot().as_millis() < u128::from(process.start_ms() + START_MS);
        let found = Found { in_sandboxes: accounts.into_values().collect(), outside };
        Reading { output: Some(found), retry: containers.iter().any(is_young) }
    }
}

fn is_same_folder(one: &Path, other: &Path) -> bool {
    let identity = |path| fs::metadata(path).ok().map(|folder| (folder.dev(), folder.ino()));
    identity(one).is_some() && identity(one) == identity(other)
}
