//! `<account>/projects/<folder>/<session>.jsonl`, never read whole: first backwards from its end, and then
//! only what is appended.

mod lines;
mod notes;

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::Value;
use status_model::{MINUTE, SessionId, Time};

use crate::state::{Note, Transcript};

use crate::json::{Fields, read_object};
use lines::LinesBackwards;

/// How far from the end the last message may begin.
const MAX_BYTES: u64 = 16 * 1024 * 1024;
const MAX_RECORDS: usize = 2000;
/// How much is read before the last message, for the start of its turn and the title.
const CONTEXT_BYTES: u64 = 128 * 1024;
/// After more than this has been appended, reading from the end is cheaper.
const MAX_APPENDED: u64 = 1024 * 1024;
const FINGERPRINT_BYTES: usize = 64;

pub fn projects_folder(account: &Path) -> PathBuf {
    account.join("projects")
}

pub fn file_name(id: &SessionId) -> String {
    format!("{id}.jsonl")
}

/// Where the transcript is, unless the folder's name is very long or the session has moved.
pub fn usual_path(account: &Path, cwd: &str, id: &SessionId) -> PathBuf {
    let plain = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    projects_folder(account).join(cwd.encode_utf16().map(plain).collect::<String>()).join(file_name(id))
}

/// Says whether any project of the account has it. Claude Code deletes a transcript after 30 days.
pub fn exists(account: &Path, id: &SessionId) -> bool {
    let mut projects = std::fs::read_dir(projects_folder(account)).into_iter().flatten().flatten();
    projects.any(|project| project.path().join(file_name(id)).exists())
}

pub fn subagents_folder(transcript: &Path) -> PathBuf {
    transcript.with_extension("").join("subagents")
}

/// How far a transcript has been read, and what it says up to there.
#[derive(Default)]
pub struct Cursor {
    pub transcript: Transcript,
    /// The end of the last whole line.
    offset: u64,
    /// The bytes just before `offset`. If they change, the file was rewritten and not appended to.
    fingerprint: Vec<u8>,
}

impl Cursor {
    /// Call it when the file has been replaced.
    pub fn rewind(&mut self) {
        self.offset = 0;
        self.fingerprint.clear();
    }

    /// Reads what is new. `written_at` dates the records that have no usable time.
    pub fn advance(&mut self, mut file: impl Read + Seek, length: u64, written_at: Time) -> io::Result<()> {
        let start = self.offset - self.fingerprint.len() as u64;
        if self.offset > 0 && (self.offset..self.offset + MAX_APPENDED).contains(&length) {
            let bytes = read_range(&mut file, start..length)?;
            if let Some(appended) = bytes.strip_prefix(&*self.fingerprint) {
                let whole = memchr::memrchr(b'\n', appended).map_or(0, |newline| newline + 1);
                for line in appended[..whole].split_inclusive(|byte| *byte == b'\n') {
                    let record = read_object(line, notes::WANTED).unwrap_or_default();
                    let at = time_of(&record, written_at).unwrap_or(written_at);
                    notes::of(&record).into_iter().for_each(|note| self.transcript.read(note, at));
                }
                let end = self.fingerprint.len() + whole;
                self.fingerprint = bytes[end.saturating_sub(FINGERPRINT_BYTES)..end].to_vec();
                self.offset += whole as u64;
                return Ok(());
            }
        }

        let (mut transcript, offset) = read_backwards(&mut file, length, written_at)?;
        self.fingerprint = read_range(&mut file, offset.saturating_sub(FINGERPRINT_BYTES as u64)..offset)?;
        self.offset = offset;
        // A title may have scrolled out of the part that is read.
        transcript.custom_title = transcript.custom_title.or(self.transcript.custom_title.take());
        transcript.generated_title = transcript.generated_title.or(self.transcript.generated_title.take());
        self.transcript = transcript;
        Ok(())
    }
}

fn read_range(file: &mut (impl Read + Seek), range: Range<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; (range.end - range.start) as usize];
    file.seek(SeekFrom::Start(range.start))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}

/// A record cannot be later than the file's last write, unless the clock has been set back.
fn time_of(record: &Value, written_at: Time) -> Option<Time> {
    let time = record.time("timestamp").or_else(|| record["call"].time("at"));
    time.filter(|time| *time <= written_at + MINUTE)
}

/// Reads back to the start of the last turn that the user began. Also returns the end of the last whole line.
fn read_backwards(
    mut file: impl Read + Seek,
    length: u64,
    written_at: Time,
) -> io::Result<(Transcript, u64)> {
    let mut lines = LinesBackwards::new(length);
    let mut floor = length.saturating_sub(MAX_BYTES);
    // What follows the last line end is still being written.
    let end = lines.previous(&mut file, floor)?.map_or(length, |unfinished| unfinished.start);
    let (mut has_message, mut has_start, mut unread) = (false, false, end);
    let mut records = Vec::new();

    while records.len() < MAX_RECORDS
        && !has_start
        && let Some(line) = lines.previous(&mut file, floor)?
    {
        file.seek(SeekFrom::Start(line.start))?;
        let bytes = BufReader::new(file.by_ref().take(line.end - line.start));
        let record = read_object(bytes, notes::WANTED).unwrap_or_default();
        let notes = notes::of(&record);
        if !has_message
            && notes.iter().any(|note| *note != Note::CommandOver)
            && matches!(record.text("type"), Some("user" | "assistant"))
        {
            has_message = true;
            floor = floor.max(line.start.saturating_sub(CONTEXT_BYTES));
        }
        if notes.contains(&Note::Submitted { scheduled: true }) {
            floor = length.saturating_sub(MAX_BYTES).max(line.start.saturating_sub(CONTEXT_BYTES));
        }
        has_start = notes.contains(&Note::Submitted { scheduled: false });
        unread = line.start;
        records.push((notes, time_of(&record, written_at)));
    }
    if has_start {
        records.push((titles(&mut file, floor..unread)?, None));
    }

    let mut transcript = Transcript::default();
    for (notes, at) in records.into_iter().rev() {
        notes.into_iter().for_each(|note| transcript.read(note, at.unwrap_or(written_at)));
    }
    Ok((transcript, end))
}

/// Earlier turns matter only for their titles, so they are searched and not parsed.
fn titles(file: &mut (impl Read + Seek), range: Range<u64>) -> io::Result<Vec<Note>> {
    let bytes = read_range(file, range)?;
    let lines = memchr::memmem::find_iter(&bytes, "-title\"")
        .map(|at| memchr::memrchr(b'\n', &bytes[..at]).unwrap_or(0));
    let notes =
        lines.filter_map(|start| read_object(&bytes[start..], &[])).flat_map(|record| notes::of(&record));
    Ok(notes.filter(|note| matches!(note, Note::CustomTitle(_) | Note::GeneratedTitle(_))).collect())
}
