//! Reads the titles of the sessions that were cut off before this process began. A title is never stored.

use std::path::PathBuf;

use status_claude::transcript::{Cursor, usual_path};
use status_model::{Line, RosterEntries, RosterEntry};
use status_process::Process;
use status_source::{Changes, Reader, Reading, clock};
use status_store::{Paths, file};

pub(super) struct TitleReader {
    paths: Paths,
    unread: RosterEntries,
}

impl TitleReader {
    pub fn new(paths: &Paths, entries: &RosterEntries) -> Self {
        Self { paths: paths.clone(), unread: entries.clone() }
    }

    /// An entry with an obstacle may be a sandbox's, whose word must not choose what is read.
    fn title_of(&self, entry: &RosterEntry) -> Option<Line> {
        let is_ours_to_read = *entry.agent == *status_claude::AGENT && entry.launch.obstacle.is_none();
        if !is_ours_to_read || !entry.has_ended && Process::with_id(entry.process).is_some() {
            return None;
        }
        let account = status_claude::account::of_launch(&entry.launch, &self.paths);
        let (transcript, metadata) =
            file::open(&usual_path(&account, &entry.launch.folder, &entry.id)).ok()?;
        let mut cursor = Cursor::default();
        cursor.advance(transcript, metadata.len(), clock::now()).ok()?;
        cursor.transcript.generated_title
    }
}

impl Reader for TitleReader {
    /// Each title comes with its entry's key.
    type Output = Vec<(String, Line)>;

    fn paths(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn read(&mut self, _: &Changes) -> Reading<Self::Output> {
        let entries = std::mem::take(&mut self.unread).0;
        let titles: Vec<_> =
            entries.into_iter().filter_map(|(key, entry)| Some((key, self.title_of(&entry)?))).collect();
        Reading::of((!titles.is_empty()).then_some(titles))
    }
}
