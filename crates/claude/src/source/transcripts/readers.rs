//! The work on transcripts that touches the disk.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use status_model::{SessionId, Time};
use status_source::workers::lock;
use status_source::{Changes, Reader, Reading, is_transient, warn_once};
use status_store::file;

use crate::state::Transcript;
use crate::transcript::{self, Cursor};

/// With more transcripts to find than this, listing a project is cheaper than asking for each.
const FEW: usize = 4;
/// A workflow's agents write in `workflows/<run>/`.
const SUBAGENT_DEPTH: usize = 2;

pub(super) struct TranscriptReader {
    path: PathBuf,
    inode: u64,
    cursor: Cursor,
    delivered: Option<Option<Arc<Transcript>>>,
}

impl TranscriptReader {
    pub fn new(path: PathBuf) -> Self {
        Self { path, inode: 0, cursor: Cursor::default(), delivered: None }
    }

    fn advance(&mut self) -> io::Result<()> {
        let (file, metadata) = file::open(&self.path)?;
        if std::mem::replace(&mut self.inode, metadata.ino()) != metadata.ino() {
            self.cursor.rewind();
        }
        self.cursor.advance(file, metadata.len(), metadata.modified()?.into())
    }
}

impl Reader for TranscriptReader {
    type Output = Option<Arc<Transcript>>;

    fn paths(&self) -> Vec<PathBuf> {
        vec![self.path.clone()]
    }

    fn read(&mut self, _: &Changes) -> Reading<Self::Output> {
        let transcript = match self.advance() {
            Ok(()) => Some(Arc::new(self.cursor.transcript.clone())),
            Err(error) if is_transient(&error) => return Reading { output: None, retry: true },
            Err(error) => {
                if !matches!(
                    error.kind(),
                    ErrorKind::NotFound
                        | ErrorKind::NotADirectory
                        | ErrorKind::InvalidFilename
                        | ErrorKind::PermissionDenied
                ) {
                    warn_once(format!("transcript ignored: {error}"), &self.path);
                }
                self.cursor = Cursor::default();
                None
            }
        };
        let before = self.delivered.replace(transcript.clone());
        Reading::of((before != self.delivered).then_some(transcript))
    }
}

/// Tells when any of a session's sub-agents last wrote. It reads only when asked.
pub(super) struct SubagentReader(pub PathBuf);

impl Reader for SubagentReader {
    type Output = Time;

    fn paths(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn read(&mut self, _: &Changes) -> Reading<Time> {
        Reading::of(last_write(&self.0, SUBAGENT_DEPTH))
    }
}

fn last_write(folder: &Path, depth: usize) -> Option<Time> {
    let written_at = |file: fs::DirEntry| match file.metadata().ok()? {
        metadata if metadata.is_dir() => last_write(&file.path(), depth.checked_sub(1)?),
        metadata => metadata.modified().ok().map(Time::from),
    };
    fs::read_dir(folder).ok()?.flatten().filter_map(written_at).max()
}

/// The sessions whose transcripts are wanted, by account.
pub(super) type Search = HashMap<PathBuf, BTreeSet<SessionId>>;

/// Finds the transcript of a session that has moved, has a very long path, or is in a container that mounts the account
/// elsewhere. One walk through the projects serves all the sessions that are waiting.
pub(super) struct Searcher(pub Arc<Mutex<Search>>);

impl Reader for Searcher {
    type Output = HashMap<(PathBuf, SessionId), PathBuf>;

    fn paths(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn read(&mut self, _: &Changes) -> Reading<Self::Output> {
        let search = std::mem::take(&mut *lock(&self.0));
        let mut found = HashMap::new();
        for (account, ids) in search {
            let wanted: HashMap<_, _> = ids.into_iter().map(|id| (transcript::file_name(&id), id)).collect();
            let projects =
                fs::read_dir(transcript::projects_folder(&account)).into_iter().flatten().flatten();
            for project in projects.map(|project| project.path()) {
                let names: Vec<String> = if wanted.len() <= FEW {
                    wanted.keys().filter(|name| project.join(name).exists()).cloned().collect()
                } else {
                    let files = fs::read_dir(&project).into_iter().flatten().flatten();
                    files.filter_map(|file| file.file_name().into_string().ok()).collect()
                };
                for (name, id) in names.iter().filter_map(|name| wanted.get_key_value(name)) {
                    found.insert((account.clone(), id.clone()), project.join(name));
                }
            }
        }
        Reading::of((!found.is_empty()).then_some(found))
    }
}
