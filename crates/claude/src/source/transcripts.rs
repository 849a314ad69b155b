//! Finds each session's transcript, and reads its end when it has changed.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use status_claude::transcript;
use status_model::{SessionId, Sighting, Time, Transcript};

use super::file_cache::{FileCache, warn_once};
use crate::store;

/// A search among an account's projects, which is repeated only after a witness has spoken again.
struct Search {
    heard_at: (Option<Time>, Option<Time>),
    found: Option<PathBuf>,
    used: bool,
}

#[derive(Default)]
pub struct Transcripts {
    files: FileCache<Transcript>,
    searches: HashMap<SessionId, Search>,
}

impl Transcripts {
    /// The path is where it is expected, if there is no transcript yet.
    pub fn read(
        &mut self,
        sighting: &Sighting<'_>,
        accounts: &BTreeSet<PathBuf>,
    ) -> (Option<PathBuf>, Option<Rc<Transcript>>) {
        let named = sighting.entry.and_then(|entry| entry.context.transcript.as_ref().map(PathBuf::from));
        let usual =
            || Some(transcript::usual_path(&sighting.registry?.account, sighting.cwd()?, sighting.id));
        let expected = named.filter(|path| path.is_absolute()).or_else(usual);
        if let Some(transcript) = expected.as_deref().and_then(|path| self.load(path)) {
            return (expected, Some(transcript));
        }
        match self.search(sighting, accounts) {
            Some(path) => (Some(path.clone()), self.load(&path)),
            None => (expected, None),
        }
    }

    pub fn prune(&mut self) {
        self.files.prune();
        self.searches.retain(|_, search| std::mem::take(&mut search.used));
    }

    pub fn subagent_activity(transcript: &Path) -> Option<Time> {
        let files = fs::read_dir(transcript::subagents_folder(transcript)).ok()?.flatten();
        files.filter_map(|file| file.metadata().ok()?.modified().ok()).max().map(Time::from)
    }

    fn load(&mut self, path: &Path) -> Option<Rc<Transcript>> {
        self.files.get(path, |written_at, before| {
            let read = store::open(path).and_then(|(file, _)| transcript::read(file, written_at));
            let mut transcript =
                read.inspect_err(|error| warn_once(format!("transcript ignored: {error}"), path)).ok()?;
            // A title may have scrolled out of the part that is read.
            transcript.custom_title = transcript.custom_title.or_else(|| before?.custom_title.clone());
            transcript.generated_title =
                transcript.generated_title.or_else(|| before?.generated_title.clone());
            Some(transcript)
        })
    }

    /// For a session that has moved, a very long path, or a container that mounts the account elsewhere.
    fn search(&mut self, sighting: &Sighting<'_>, accounts: &BTreeSet<PathBuf>) -> Option<PathBuf> {
        let heard_at = (
            sighting.registry.map(|registry| registry.written_at),
            sighting.hooks().map(|hooks| hooks.changed_at),
        );
        let still_holds =
            |search: &Search| search.found.as_ref().map_or(search.heard_at == heard_at, |path| path.exists());
        let found = match self.searches.remove(sighting.id).filter(still_holds) {
            Some(search) => search.found,
            None => {
                let projects = accounts
                    .iter()
                    .filter_map(|account| fs::read_dir(transcript::projects_folder(account)).ok());
                projects
                    .flatten()
                    .flatten()
                    .map(|project| project.path().join(transcript::file_name(sighting.id)))
                    .find(|path| path.exists())
            }
        };
        self.searches.insert(sighting.id.clone(), Search { heard_at, found: found.clone(), used: true });
        found
    }
}
