//! `<account>/projects/<folder>/<session>.jsonl`, read backwards from its end and never whole.

mod lines;
mod notes;

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use status_model::{Note, SessionId, Time, Transcript};

use crate::json::{Fields, read_object};
use lines::LinesBackwards;

/// How far from the end the last message may begin.
const MAX_BYTES: u64 = 16 * 1024 * 1024;
const MAX_RECORDS: usize = 2000;
/// How much is read before the last message, for the start of its turn and the title.
const CONTEXT_BYTES: u64 = 128 * 1024;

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

pub fn subagents_folder(transcript: &Path) -> PathBuf {
    transcript.with_extension("").join("subagents")
}

/// `written_at` dates the records that have no usable time.
pub fn read(mut file: impl Read + Seek, written_at: Time) -> io::Result<Transcript> {
    let length = file.seek(SeekFrom::End(0))?;
    let mut lines = LinesBackwards::new(length);
    let mut floor = length.saturating_sub(MAX_BYTES);
    let (mut has_message, mut has_start, mut unread) = (false, false, length);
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
        has_start = notes.iter().any(|note| matches!(note, Note::Submitted { .. }));
        unread = line.start;
        records.push((notes, record.time("timestamp").or_else(|| record["call"].time("at"))));
    }
    if has_start {
        records.push((titles(&mut file, floor..unread)?, None));
    }

    let mut transcript = Transcript::default();
    for (notes, at) in records.into_iter().rev() {
        notes.into_iter().for_each(|note| transcript.read(note, at.unwrap_or(written_at)));
    }
    Ok(transcript)
}

/// Earlier turns matter only for their titles, so they are searched and not parsed.
fn titles(file: &mut (impl Read + Seek), range: Range<u64>) -> io::Result<Vec<Note>> {
    let mut bytes = vec![0; (range.end - range.start) as usize];
    file.seek(SeekFrom::Start(range.start))?;
    file.read_exact(&mut bytes)?;
    let lines = memchr::memmem::find_iter(&bytes, "-title\"")
        .map(|at| memchr::memrchr(b'\n', &bytes[..at]).unwrap_or(0));
    let notes =
        lines.filter_map(|start| read_object(&bytes[start..], &[])).flat_map(|record| notes::of(&record));
    Ok(notes.filter(|note| matches!(note, Note::CustomTitle(_) | Note::GeneratedTitle(_))).collect())
}
