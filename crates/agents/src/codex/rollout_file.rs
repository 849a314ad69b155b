//! Finds and follows a thread's `sessions/Y/M/D/rollout-*.jsonl`: its first line, its last turn, and what is appended.
//!
//! When the user edits an earlier message, the thread goes on in a new file, in the folder of that day.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde_json::Value;
use status_model::{HOUR, ProcessId, SessionId, Time};
use status_process::Process;
use status_source::{Changes, Reader, Reading, clock, is_transient};
use status_store::file;

use crate::codex::rollout::{Rollout, made_at};

const MEGABYTE: u64 = 1024 * 1024;
/// A longer record is an image or a tool's output, and is passed over.
const MAX_RECORD_BYTES: u64 = MEGABYTE;
/// How much of a file's end is read to find the start of its last turn. Each is tried in turn.
const ENDS: [u64; 3] = [MEGABYTE, 8 * MEGABYTE, 64 * MEGABYTE];

pub(crate) struct RolloutReader {
    sessions: PathBuf,
    id: SessionId,
    holder: ProcessId,
    path: Option<PathBuf>,
    /// The holder has `path` open, so there is no later file.
    is_current: bool,
    offset: u64,
    rollout: Rollout,
}

impl RolloutReader {
    pub fn new(home: &Path, id: &SessionId, holder: ProcessId) -> Self {
        let (sessions, id) = (home.join("sessions"), id.clone());
        Self { sessions, id, holder, path: None, is_current: false, offset: 0, rollout: Rollout::default() }
    }

    /// Where a file of the thread can be. A folder is named after the local date, which can be a day off ours.
    fn days(&self) -> Vec<PathBuf> {
        let times = made_at(&self.id).into_iter().chain([clock::now()]);
        let around = times.flat_map(|time| [-24, 0, 24].map(|hours| time + hours * HOUR));
        let dates = around.filter_map(|time| jiff::Timestamp::from_millisecond(time.0).ok());
        let mut days: Vec<_> =
            dates.map(|date| self.sessions.join(date.strftime("%Y/%m/%d").to_string())).collect();
        days.sort();
        days.dedup();
        days
    }

    fn latest(&self, files: impl Iterator<Item = PathBuf>) -> Option<PathBuf> {
        let marker = format!("-{}", self.id);
        let is_its_own = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            name.ends_with(".jsonl") && name.contains(&marker)
        };
        files.filter(is_its_own).max_by_key(|path| path.metadata().and_then(|file| file.modified()).ok())
    }

    fn find(&mut self) {
        let real_folder = self.sessions.canonicalize().unwrap_or_else(|_| self.sessions.clone());
        let open = Process::with_id(self.holder).into_iter().flat_map(|holder| holder.open_files());
        let open = self
            .latest(open.filter_map(|path| Some(self.sessions.join(path.strip_prefix(&real_folder).ok()?))));
        self.is_current = open.is_some();
        let found = open.or_else(|| {
            let listed = self.days().into_iter().flat_map(std::fs::read_dir).flatten().flatten();
            self.latest(listed.map(|file| file.path()).chain(self.path.clone()))
        });
        if found != self.path {
            (self.path, self.offset) = (found, 0);
        }
    }

    fn advance(&mut self, path: &Path) -> io::Result<()> {
        let (file, metadata) = file::open(path)?;
        let (length, written_at) = (metadata.len(), metadata.modified()?.into());
        let mut file = BufReader::new(file);
        let is_followed = self.offset > 0 && (self.offset..self.offset + ENDS[2]).contains(&length);
        if is_followed {
            return self.read_from(self.offset, &mut file, written_at);
        }
        for end in ENDS {
            (self.offset, self.rollout) = (0, Rollout::default());
            file.rewind()?;
            if !self.read_record(&mut file, written_at)? {
                break;
            }
            self.read_from(self.offset.max(length.saturating_sub(end)), &mut file, written_at)?;
            if length <= end || !self.rollout.turns_began.is_empty() {
                break;
            }
        }
        Ok(())
    }

    fn read_from(
        &mut self,
        offset: u64,
        file: &mut (impl BufRead + Seek),
        written_at: Time,
    ) -> io::Result<()> {
        self.offset = file.seek(SeekFrom::Start(offset))?;
        while self.read_record(file, written_at)? {}
        Ok(())
    }

    /// Says whether there was one. A record that is half written waits for the next read.
    fn read_record(&mut self, file: &mut impl BufRead, written_at: Time) -> io::Result<bool> {
        let mut line = Vec::new();
        let length = file.take(MAX_RECORD_BYTES).read_until(b'\n', &mut line)? as u64;
        if length == MAX_RECORD_BYTES {
            self.rollout.call = None;
        } else if !line.ends_with(b"\n") {
            return Ok(false);
        } else if let Ok(record) = serde_json::from_slice::<Value>(&line) {
            let at = record["timestamp"].as_str().and_then(Time::parse);
            self.rollout.read(&record, at.unwrap_or(written_at));
        }
        self.offset += length;
        Ok(true)
    }
}

impl Reader for RolloutReader {
    type Output = Rollout;

    fn paths(&self) -> Vec<PathBuf> {
        let days = if self.is_current { Vec::new() } else { self.days() };
        self.path.clone().into_iter().chain(days).collect()
    }

    fn read(&mut self, changes: &Changes) -> Reading<Rollout> {
        if changes.everything || !self.is_current {
            self.find();
        }
        let Some(path) = self.path.clone() else { return Reading::of(None) };
        let before = self.rollout.clone();
        let retry = self.advance(&path).is_err_and(|error| is_transient(&error));
        Reading { output: (self.rollout != before).then(|| self.rollout.clone()), retry }
    }
}
