//! A world in memory: Claude Code's files and hook events go through the real parsers, fold and settler.
#![allow(dead_code, reason = "each test binary uses a part")]

use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::Path;

use serde_json::Value;
use status_claude::{hook, registry, transcript};
use status_model::*;

const BOOT: &str = "boot";

#[derive(Default)]
pub struct Scene {
    pub now: Time,
    /// The boot clock, in milliseconds.
    pub ticks: u64,
    pub lives: BTreeMap<u32, Life>,
    pub nested: Vec<u32>,
    pub dismissal: Option<Dismissal>,
    pub registrations: BTreeMap<u32, Registration>,
    pub records: BTreeMap<SessionId, Record>,
    files: BTreeMap<String, (Vec<u8>, Transcript)>,
    settler: Settler,
}

impl Scene {
    pub fn at(now: Time) -> Self {
        Self { now, ..Self::default() }
    }

    pub fn pass(&mut self, millis: i64) -> &mut Self {
        self.now = self.now + millis;
        self.ticks += millis as u64;
        self
    }

    /// Whether the record changed.
    pub fn hook(&mut self, pid: u32, payload: &Value, entrypoint: Option<&str>) -> bool {
        let variable =
            |name: &str| entrypoint.filter(|_| name == "CLAUDE_CODE_ENTRYPOINT").map(str::to_owned);
        let Some(payload) = hook::read(payload.to_string().as_bytes(), variable) else { return false };
        let owner = Owner { boot: BOOT.to_owned(), namespace: 0, pid, start: 0 };
        let stamp = Stamp { boot: BOOT.to_owned(), nanos: self.ticks };
        let record = self.records.entry(payload.id.clone()).or_insert_with(|| Record::new(payload.id));
        let changed = record.hear(Some(&owner), &payload.context, &payload.event, &stamp, self.now);
        // As it would come back from its file.
        *record = serde_json::from_str(&serde_json::to_string(record).unwrap()).unwrap();
        changed
    }

    pub fn register(&mut self, pid: u32, entry: &Value) {
        match registry::parse(entry.to_string().as_bytes(), pid, Path::new("/account"), self.now) {
            Ok(entry) => {
                self.registrations.insert(pid, Registration { start: None, namespace: None, ..entry })
            }
            Err(_) => self.registrations.remove(&pid),
        };
    }

    pub fn append(&mut self, file: &str, record: &Value) {
        let (bytes, transcript) = self.files.entry(file.to_owned()).or_default();
        bytes.extend(format!("{record}\n").bytes());
        *transcript = transcript::read(Cursor::new(bytes), self.now).unwrap();
    }

    /// What the evidence says this instant.
    pub fn rows(&self) -> BTreeMap<Seat, Row> {
        let row = |sighting: Sighting<'_>| {
            let pid = sighting.owner()?.pid;
            let transcript =
                self.files.get(&transcript::file_name(sighting.id)).map(|(_, transcript)| transcript);
            let evidence = Evidence {
                life: self.lives.get(&pid).copied().unwrap_or(Life::Running),
                role: sighting.role(|| self.nested.contains(&pid)),
                registry: sighting.registry,
                hooks: sighting.hooks(),
                transcript,
                subagent_activity: None,
            };
            let row = Row {
                key: format!("{}:{pid}", sighting.id),
                id: sighting.id.clone(),
                agent: status_claude::AGENT,
                verdict: decide(&evidence, self.dismissal, &Settings::default(), self.now)?,
                name: Line::new("project"),
                discreet_name: Line::default(),
                title: sighting.title(transcript),
                cwd: String::new(),
                pid: Some(pid),
                place: Place::default(),
                project: Project::default(),
            };
            Some((sighting.seat, row))
        };
        roll_call(self.registrations.values(), self.records.values(), BOOT, 0)
            .into_iter()
            .filter_map(row)
            .collect()
    }

    /// What the panel shows, once blips are held back.
    pub fn board(&mut self) -> Board {
        self.settler.observe(self.rows(), &BTreeMap::new(), false, self.ticks, self.now);
        self.settler.drop_dead(
            |seat| matches!(seat, Seat::Process(owner) if self.lives.get(&owner.pid) == Some(&Life::Dead)),
        );
        Board::new(self.settler.rows().map(|(_, row)| row.clone()).collect())
    }
}

/// Such as `blocked/permission`.
pub fn words(verdict: &Verdict) -> String {
    verdict.reason.map_or_else(|| verdict.state.to_string(), |reason| format!("{}/{reason}", verdict.state))
}
