//! The transcript is read from its end, at a cost that does not depend on its length.

use std::io::{self, Cursor, Read, Seek, SeekFrom};

use serde_json::json;
use status_claude::state::{Ending, Progress};
use status_claude::transcript;
use status_model::Time;

/// Counts the bytes read.
struct Metered<'a>(Cursor<&'a [u8]>, usize);

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|length| self.1 += length)
    }
}

impl Seek for Metered<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

fn read(text: &str) -> (Progress, usize) {
    let mut file = Metered(Cursor::new(text.as_bytes()), 0);
    let mut cursor = transcript::Cursor::default();
    cursor.advance(&mut file, text.len() as u64, Time(0)).unwrap();
    (cursor.transcript.progress, file.1)
}

fn line(kind: &str, text: &str) -> String {
    format!("{}\n", json!({"type": kind, "message": {"content": text}}))
}

#[test]
fn a_long_transcript_costs_what_a_short_one_does() {
    let turn = line("user", "go") + &line("assistant", &"x".repeat(2000));
    assert_eq!(read(&turn.repeat(10_000)), read(&turn.repeat(100)));
}

#[test]
fn the_last_message_is_found_behind_bulk_and_a_half_written_record() {
    let interrupted = line("user", &format!("[Request interrupted by user]{}", "x".repeat(3_000_000)));
    let text = interrupted
        + &line("attachment", &"y".repeat(126_000)).repeat(3)
        + "garbage\n\n{\"type\":\"user\",\"mess";
    assert_eq!(read(&text).0, Progress::Ended(Ending::Interrupted));
}

#[test]
fn a_file_without_line_ends_is_given_up_at_the_limit() {
    let (progress, bytes) = read(&"x".repeat(40 << 20));
    assert_eq!((progress, bytes >> 20), (Progress::Empty, 16));
}

#[test]
fn the_latest_titles_are_found_in_earlier_turns() {
    let title = |kind: &str, field: &str, text: &str| format!("{}\n", json!({"type": kind, field: text}));
    let turn = line("user", "about \"ai-title\"") + &line("assistant", "Done.");
    let titles = [
        title("custom-title", "customTitle", "mine"),
        title("ai-title", "aiTitle", "old"),
        title("ai-title", "aiTitle", "new"),
    ];
    let text = titles.join(&turn) + &turn.repeat(3);
    let mut cursor = transcript::Cursor::default();
    cursor.advance(Cursor::new(&text), text.len() as u64, Time(0)).unwrap();
    let found = cursor.transcript;
    assert_eq!(
        (found.custom_title.as_deref(), found.generated_title.as_deref()),
        (Some("mine"), Some("new"))
    );
}

#[test]
fn an_append_costs_little_more_than_its_own_bytes() {
    let mut text = (line("user", "go") + &line("assistant", &"x".repeat(2000))).repeat(500);
    let mut cursor = transcript::Cursor::default();
    cursor.advance(Cursor::new(&text), text.len() as u64, Time(0)).unwrap();
    let appended = line("user", "[Request interrupted by user]");
    text += &appended;
    let mut file = Metered(Cursor::new(text.as_bytes()), 0);
    cursor.advance(&mut file, text.len() as u64, Time(0)).unwrap();
    assert_eq!(cursor.transcript.progress, Progress::Ended(Ending::Interrupted));
    assert!(file.1 <= 3 * appended.len());
}
