//! opencode as a source of sessions. Our plugin runs inside each process, and keeps one record for it.

mod instance;
mod record;
mod rows;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use status_model::{ProcessId, Settings, Time};
use status_source::{
    Agent, AgentSession, AgentSpec, Context, FileChange, FolderReader, Following, Mailbox, Plugin, clock,
};
use status_store::Paths;

use crate::process_record;
use instance::Instance;

pub const SPEC: AgentSpec = AgentSpec {
    name: "opencode",
    label: "opencode",
    notice: "It adds a plugin. With any plugin, opencode 1's next start may wait for an npm install, which takes over a minute without a network",
    limit: None,
    usual_folder: config_folder,
    folder_variable: None,
    plugin: Some(Plugin {
        files: &[
            ("plugins/claude-code-status.js", include_str!("../opencode/plugin.js")),
            ("plugins/claude-code-status/tui.js", include_str!("../opencode/terminal.js")),
        ],
        loads_up_to: 2,
        records_folder,
        is_record: process_record::is_record_or_draft,
    }),
    start,
};

fn config_folder(paths: &Paths) -> PathBuf {
    paths.config().join("opencode")
}

fn records_folder(paths: &Paths) -> PathBuf {
    paths.default_state().join("opencode")
}

struct Opencode {
    changes: Mailbox<Vec<FileChange<Instance>>>,
    _reader: Following,
    instances: BTreeMap<PathBuf, Instance>,
    /// When a process last went, and may have left a prompt without a terminal.
    last_exit: Time,
    unfinished: BTreeSet<String>,
    due: Option<Time>,
}

/// The records are in our state folder, wherever opencode has its own.
fn start(context: &Context, _: &Path) -> Box<dyn Agent> {
    let changes = Mailbox::new(&context.wake);
    let reader = FolderReader::new(records_folder(&context.paths), process_record::is_record, Instance::load);
    Box::new(Opencode {
        _reader: context.follow(reader, &changes, |read| read),
        changes,
        instances: BTreeMap::new(),
        last_exit: Time::default(),
        unfinished: BTreeSet::new(),
        due: None,
    })
}

impl Agent for Opencode {
    fn sessions(&mut self, _: &Settings, now: Time) -> Option<Vec<AgentSession>> {
        let changes = self.changes.take();
        if changes.is_empty() && self.due.is_none_or(|due| now < due) {
            return None;
        }
        for FileChange { path, contents } in changes.into_iter().flatten() {
            match contents {
                Some(instance) => drop(self.instances.insert(path, instance)),
                None if self.instances.remove(&path).is_some() => self.last_exit = now,
                None => {}
            }
        }
        let sessions;
        (sessions, self.due) =
            rows::of(&self.instances.values().collect::<Vec<_>>(), &mut self.unfinished, self.last_exit, now);
        Some(sessions)
    }

    fn processes(&self) -> Vec<ProcessId> {
        self.instances.values().flat_map(Instance::processes).collect()
    }

    fn process_exited(&mut self, process: ProcessId) {
        if !self.processes().contains(&process) {
            return;
        }
        self.last_exit = clock::now();
        self.due = Some(self.last_exit);
        for (path, _) in self.instances.extract_if(.., |_, instance| instance.terminal.process == process) {
            process_record::remove_soon(path);
        }
        for instance in self.instances.values_mut() {
            instance.clients.retain(|client| client.terminal.process != process);
        }
    }

    fn due(&self) -> Option<Time> {
        self.due
    }
}
