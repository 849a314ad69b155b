//! A world in memory. Only the disk and the kernel are stand-ins: Claude Code's files and hook events go
//! through the parsers, the tracker and the composer that ship.
#![allow(dead_code, reason = "each test binary uses a part")]

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use status_claude::state::{Life, Owner, Record, Registration, Sighting, Stamp};
use status_claude::system::{Origin, Start, System};
use status_claude::{Tracker, hook, registry, transcript};
use status_model::{Board, Composer, Marks, ProcessId, Row, SessionId, Time};

const BOOT: &str = "boot";
const ACCOUNT: &str = "/account";

#[derive(Default)]
pub struct Processes {
    lives: BTreeMap<u32, Life>,
    pub origins: BTreeMap<u32, Origin>,
}

impl System for Processes {
    fn boot(&self) -> &str {
        BOOT
    }

    fn namespace(&self) -> u64 {
        0
    }

    fn find(&mut self, sighting: &Sighting) -> Result<ProcessId, Life> {
        let process = ProcessId { pid: sighting.owner().unwrap().pid, start: 0 };
        if self.life(process) == Life::Unknown { Err(Life::Unknown) } else { Ok(process) }
    }

    fn life(&self, process: ProcessId) -> Life {
        self.lives.get(&process.pid).copied().unwrap_or(Life::Running)
    }

    fn origin(&self, process: ProcessId) -> Origin {
        self.origins.get(&process.pid).cloned().unwrap_or_default()
    }

    fn start_of(&self, pid: u32) -> Option<Start> {
        let start = Start { process: ProcessId { pid, start: 0 }, cwd: String::new(), is_at_rest: true };
        self.lives.contains_key(&pid).then_some(start)
    }
}

pub struct Scene {
    pub now: Time,
    /// The boot clock, in milliseconds.
    pub ticks: u64,
    pub tracker: Tracker<Processes>,
    records: BTreeMap<SessionId, Record>,
    files: BTreeMap<String, (Vec<u8>, transcript::Cursor)>,
    panel: Composer,
    /// Shows every change at once.
    instant: Composer,
}

impl Scene {
    pub fn at(now: Time) -> Self {
        Self {
            now,
            ticks: 0,
            tracker: Tracker::new(Processes::default()),
            records: BTreeMap::new(),
            files: BTreeMap::new(),
            panel: Composer::default(),
            instant: Composer::default(),
        }
    }

    pub fn pass(&mut self, millis: i64) -> &mut Self {
        self.now = self.now + millis;
        self.ticks += millis as u64;
        self
    }

    pub fn set_life(&mut self, pid: u32, life: Life) {
        self.tracker.system().lives.insert(pid, life);
        self.tracker.check_processes(|_| true);
    }

    pub fn set_parent(&mut self, pid: u32, parent: u32) {
        self.tracker.system().origins.entry(pid).or_default().ancestors =
            vec![ProcessId { pid: parent, start: 0 }];
    }

    pub fn set_stopped(&mut self, pid: Option<u32>) {
        let stopped =
            pid.map(|pid| (ProcessId { pid, start: 0 }, status_model::Stop::InShell)).into_iter().collect();
        self.panel.set_stopped(&stopped);
        self.instant.set_stopped(&stopped);
    }

    pub fn set_dismissals(&mut self, dismissals: Marks) {
        self.panel.change_marks(|marks| marks.dismissals = dismissals.clone());
        self.instant.change_marks(|marks| marks.dismissals = dismissals);
    }

    pub fn hook(&mut self, pid: u32, payload: &Value, entrypoint: Option<&str>) {
        let variable =
            |name: &str| entrypoint.filter(|_| name == "CLAUDE_CODE_ENTRYPOINT").map(str::to_owned);
        let Some(payload) = hook::read(payload.to_string().as_bytes(), variable) else { return };
        let owner = Owner { boot: BOOT.to_owned(), namespace: 0, pid, start: 0 };
        let stamp = Stamp { boot: BOOT.to_owned(), nanos: self.ticks };
        let record = self.records.entry(payload.id.clone()).or_insert_with(|| Record::new(payload.id));
        record.add_event(Some(&owner), &payload.context, &payload.event, &stamp, self.now);
        // As it would come back from its file.
        *record = serde_json::from_str(&serde_json::to_string(record).unwrap()).unwrap();
        self.tracker.set_record(Path::new(record.id.as_str()), Some(record.clone()));
    }

    pub fn register(&mut self, pid: u32, entry: &Value) {
        match registry::parse(entry.to_string().as_bytes(), pid, Path::new(ACCOUNT), self.now) {
            Ok(entry) => self.tracker.register(Registration { start: None, namespace: None, ..entry }),
            Err(_) => self.tracker.unregister(Path::new(ACCOUNT), pid),
        }
    }

    pub fn append(&mut self, file: &str, record: &Value) {
        let (bytes, cursor) = self.files.entry(file.to_owned()).or_default();
        bytes.extend(format!("{record}\n").bytes());
        cursor.advance(io::Cursor::new(&bytes), bytes.len() as u64, self.now).unwrap();
    }

    /// What the evidence says this instant.
    pub fn rows(&mut self) -> Vec<Row> {
        self.deliver();
        self.instant.compose(self.now, self.ticks, true);
        self.instant.board().to_wire().sessions
    }

    /// What the panel shows, once blips are held back.
    pub fn board(&mut self) -> Board {
        self.deliver();
        self.panel.compose(self.now, self.ticks, false);
        self.panel.board().clone()
    }

    fn deliver(&mut self) {
        let mut updates = self.tracker.updates(self.now);
        let mut unread = Vec::new();
        for session in self.tracker.sessions() {
            let id = &session.sighting.id;
            let transcript = self.files.get(&transcript::file_name(id)).map(|(_, cursor)| &cursor.transcript);
            if session.transcript.as_deref() != transcript {
                unread.push((session.slot.clone(), id.clone(), transcript.cloned().map(Arc::new)));
            }
        }
        for (slot, id, transcript) in unread {
            self.tracker.set_transcript(&slot, &id, transcript);
        }
        updates.extend(self.tracker.updates(self.now));
        for update in updates {
            self.panel.apply(update.clone());
            self.instant.apply(update);
        }
    }
}

/// Such as `blocked/permission`.
pub fn words(row: &Row) -> String {
    row.reason.map_or_else(|| row.state.to_string(), |reason| format!("{}/{reason}", row.state))
}
