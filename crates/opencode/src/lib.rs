//! opencode as a source of sessions. Our plugin runs inside each process, and keeps one record for it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use status_model::{
    Line, ProcessId, Reason, Report, SessionId, Settings, State, Time, ToolKind, Verdict, Witness,
};
use status_process::Process;
use status_source::{
    Agent, AgentSession, AgentSpec, Context, FileChange, FolderReader, Following, Mailbox, Plugin, warn_once,
    workers,
};
use status_store::{NAME, Paths, file, folder_variable};

pub const SPEC: AgentSpec = AgentSpec {
    name: "opencode",
    label: "opencode",
    notice: "It adds a plugin. With any plugin, opencode's next start may wait for an npm install, which takes over a minute without a network",
    limit: None,
    folder: config_folder,
    plugin: Some(Plugin {
        path: |paths| config_folder(paths).join(format!("plugins/{NAME}.js")),
        text: include_str!("../plugin.js"),
        loads_up_to: 1,
        records_folder,
        is_record,
    }),
    start,
};

fn config_folder(paths: &Paths) -> PathBuf {
    folder_variable("XDG_CONFIG_HOME").unwrap_or_else(|| paths.home.join(".config")).join("opencode")
}

fn records_folder(paths: &Paths) -> PathBuf {
    paths.default_state().join("opencode")
}

/// Whether the plugin would give a record, or its draft, this name: `PID-START.json`.
fn is_record(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let numbers = name.trim_end_matches(".new").strip_suffix(".json").and_then(|stem| stem.split_once('-'));
    numbers.is_some_and(|(pid, start)| pid.parse::<u32>().is_ok() && start.parse::<u64>().is_ok())
}

#[derive(Serialize, Deserialize)]
struct Record {
    pid: u32,
    start: u64,
    boot: String,
    namespace: u64,
    cwd: String,
    /// Empty until a message is sent.
    session: String,
    title: String,
    state: State,
    reason: Option<Reason>,
    detail: Option<String>,
    tool: Option<Line>,
    resets_at: Option<Time>,
    #[serde(default)]
    by_user: bool,
    since: Time,
    active_at: Time,
}

impl file::Format for Record {
    const VERSION: u32 = 1;
}

struct Opencode {
    changes: Mailbox<Vec<FileChange<Record>>>,
    _reader: Following,
    records: BTreeMap<PathBuf, Record>,
}

fn start(context: &Context) -> Box<dyn Agent> {
    let changes = Mailbox::new(&context.wake);
    let is_wanted = |name: &OsStr| is_record(Path::new(name)) && name.as_encoded_bytes().ends_with(b".json");
    let reader = FolderReader::new(records_folder(&context.paths), is_wanted, load);
    Box::new(Opencode {
        _reader: context.follow(reader, &changes, |read| read),
        changes,
        records: BTreeMap::new(),
    })
}

impl Agent for Opencode {
    fn sessions(&mut self, _: &Settings, _: Time) -> Option<Vec<AgentSession>> {
        let changes = self.changes.take();
        if changes.is_empty() {
            return None;
        }
        for FileChange { path, contents } in changes.into_iter().flatten() {
            match contents {
                Some(record) => self.records.insert(path, record),
                None => self.records.remove(&path),
            };
        }
        Some(self.records.values().filter_map(Record::session).collect())
    }

    fn processes(&self) -> Vec<ProcessId> {
        self.records.values().map(Record::process).collect()
    }

    fn process_exited(&mut self, process: ProcessId) {
        for (path, _) in self.records.iter().filter(|(_, record)| record.process() == process) {
            self.changes.sender().send(vec![FileChange { path: path.clone(), contents: None }]);
            let path = path.clone();
            tokio::spawn(workers::run(move || drop(file::remove_without_following(&path))));
        }
    }
}

/// Only the record of a process that runs here. One that a killed process has left is deleted.
fn load(path: &Path, _: Time) -> io::Result<Record> {
    let record: Record = file::load(path).inspect_err(|error| {
        if error.kind() != io::ErrorKind::NotFound {
            warn_once(format!("opencode's record ignored: {error}"), path);
        }
    })?;
    let is_this_boot = record.boot == status_process::boot_id();
    let is_visible = is_this_boot && record.namespace == status_process::pid_namespace();
    if is_visible && !Process::has_exited(record.process()) {
        return Ok(record);
    }
    // Another machine that shares the home folder writes its record again at the next event.
    if is_visible || !is_this_boot && record.active_at < status_source::clock::booted_at() {
        let _ = file::remove_without_following(path);
    }
    Err(io::ErrorKind::NotFound.into())
}

impl Record {
    fn process(&self) -> ProcessId {
        ProcessId { pid: self.pid, start: self.start }
    }

    fn session(&self) -> Option<AgentSession> {
        // The process is the row, and goes from one session to the next.
        let key = format!("opencode:{}:{}", self.pid, self.start);
        let id = SessionId::try_from(self.session.clone())
            .or_else(|_| format!("opencode-{}", self.pid).try_into())
            .ok()?;
        let tool_kind = self.tool.as_deref().map(|tool| match tool {
            "bash" => ToolKind::Run,
            "edit" => ToolKind::Edit,
            "read" => ToolKind::Read,
            _ => ToolKind::Other,
        });
        let since = Time::plausible(self.since.0)?;
        let verdict = Verdict {
            detail: self.detail.as_deref().and_then(Line::with_both_ends),
            tool: self.tool.clone(),
            tool_kind,
            is_users_doing: self.by_user,
            resets_at: self.resets_at.and_then(|at| Time::plausible(at.0)),
            ..Verdict::new(self.state, self.reason, since, Witness::Hook, "the plugin says so")
        };
        let report = Report {
            active_at: self.active_at,
            title: Line::visible(&self.title),
            cwd: self.cwd.clone(),
            target: Some(self.process().into()),
            ..Report::new(key.clone(), id, SPEC.name, verdict)
        };
        let facts = vec![("plugin", format!("{} since {since}; last event {}", self.state, self.active_at))];
        Some(AgentSession { slot: key, report, facts })
    }
}
