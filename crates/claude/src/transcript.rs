//! `<account>/projects/<folder>/<session>.jsonl`, read backwards from its end and never whole.

mod lines;
mod notes;

use std::io::{self, BufReader, Read, Seek, SeekFrom};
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
    let (mut has_message, mut has_start, mut has_title) = (false, false, false);
    let mut records = Vec::new();

    while records.len() < MAX_RECORDS
        && !(has_start && has_title)
        && let Some(line) = lines.previous(&mut file, floor)?
    {
        file.seek(SeekFrom::Start(line.start))?;
        let record = read_object(BufReader::new(file.by_ref().take(line.end - line.start)), notes::WANTED)
            .unwrap_or_default();
        let notes = notes::of(&record);
        if !has_message && !notes.is_empty() && matches!(record.text("type"), Some("user" | "assistant")) {
            has_message = true;
            floor = floor.max(line.start.saturating_sub(CONTEXT_BYTES));
        }
        has_start |= notes.iter().any(|note| matches!(note, Note::Submitted { .. }));
        has_title |= notes.iter().any(|note| matches!(note, Note::CustomTitle(_)));
        records.push((notes, record.time("timestamp").or_else(|| record["call"].time("at"))));
    }

    let mut transcript = Transcript::default();
    for (notes, at) in records.into_iter().rev() {
        notes.into_iter().for_each(|note| transcript.read(note, at.unwrap_or(written_at)));
    }
    Ok(transcript)
}
