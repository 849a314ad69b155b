//! Finds each session's transcript, and follows it.

mod readers;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use status_model::{SessionId, Time};
use status_process::below;
use status_source::workers::lock;
use status_source::{Context, Following, Mailbox, Watcher};

use crate::state::{Sighting, Transcript};
use crate::system::System;
use crate::{TrackedProcess, Tracker, transcript};
use readers::{Search, Searcher, SubagentReader, TranscriptReader};

enum Message {
    /// The transcript is `None` where the file is missing.
    Read {
        slot: String,
        path: PathBuf,
        transcript: Option<Arc<Transcript>>,
    },
    SubagentsWrote {
        slot: String,
        id: SessionId,
        at: Time,
    },
    /// The transcripts are keyed by account and id.
    Found(HashMap<(PathBuf, SessionId), PathBuf>),
}

struct Followed {
    id: SessionId,
    account: Option<PathBuf>,
    /// Where the witnesses say that it is.
    expected: Option<PathBuf>,
    /// The file that is being read.
    reading: Option<(PathBuf, Following)>,
    subagents: Option<Following>,
    is_missing: bool,
    /// A search is repeated only after the session has moved on from this.
    searched_at: Option<[Option<Time>; 2]>,
}

pub(super) struct Transcripts {
    watcher: Watcher,
    mailbox: Mailbox<Message>,
    /// The transcripts are keyed by slot.
    followed: HashMap<String, Followed>,
    search: Arc<Mutex<Search>>,
    searcher: Following,
}

impl Transcripts {
    pub fn new(context: &Context) -> Self {
        let mailbox = Mailbox::new(&context.wake);
        let search = Arc::<Mutex<Search>>::default();
        let sender = mailbox.sender();
        let deliver = move |found| sender.send(Message::Found(found));
        let searcher = Following::start(&context.watcher, Searcher(search.clone()), deliver);
        Self { watcher: context.watcher.clone(), mailbox, followed: HashMap::new(), search, searcher }
    }

    pub fn is_following(&self, slot: &str) -> bool {
        self.followed.contains_key(slot)
    }

    pub fn path(&self, slot: &str) -> Option<&Path> {
        self.followed.get(slot)?.reading.as_ref().map(|(path, _)| &**path)
    }

    pub fn forget(&mut self, slot: &str) {
        self.followed.remove(slot);
    }

    /// Call it when the session appears, and whenever its registry entry or record changes.
    pub fn follow(&mut self, session: &TrackedProcess) {
        let sighting = &session.sighting;
        let expected = expected_path(session);
        let account = account_of(session).map(Path::to_owned);
        let is_same = |followed: &Followed| {
            followed.id == sighting.id && followed.account == account && followed.expected == expected
        };
        if !self.followed.get(&session.slot).is_some_and(is_same) {
            let followed = Followed {
                id: sighting.id.clone(),
                reading: expected.clone().map(|path| self.start_reading(&session.slot, path)),
                is_missing: expected.is_none(),
                account,
                expected,
                subagents: None,
                searched_at: None,
            };
            self.followed.insert(session.slot.clone(), followed);
        }
        self.search_if_missing(&session.slot, sighting);
    }

    /// Only a session that seems silent is worth a listing of its sub-agents' files.
    pub fn look_at_subagents(&mut self, slot: &str, again: bool) {
        let Some(followed) = self.followed.get_mut(slot) else { return };
        match (&followed.subagents, &followed.reading) {
            (Some(reader), _) if again => reader.outdate(),
            (None, Some((path, _))) => {
                let (sender, slot, id) = (self.mailbox.sender(), slot.to_owned(), followed.id.clone());
                let deliver =
                    move |at| sender.send(Message::SubagentsWrote { slot: slot.clone(), id: id.clone(), at });
                let reader = SubagentReader(transcript::subagents_folder(path));
                followed.subagents = Some(Following::start(&self.watcher, reader, deliver));
            }
            _ => {}
        }
    }

    /// Tells the tracker what has been read.
    pub fn deliver(&mut self, tracker: &mut Tracker<impl System>) {
        for message in self.mailbox.take() {
            match message {
                Message::Read { slot, path, transcript } if self.path(&slot) == Some(&path) => {
                    let Some(followed) = self.followed.get_mut(&slot) else { continue };
                    followed.is_missing = transcript.is_none();
                    tracker.set_transcript(&slot, &followed.id, transcript);
                    if let Some(session) = tracker.session(&slot) {
                        self.search_if_missing(&slot, &session.sighting);
                    }
                }
                Message::Read { .. } => {}
                Message::SubagentsWrote { slot, id, at } => tracker.set_subagent_activity(&slot, &id, at),
                Message::Found(paths) => self.read_found(&paths),
            }
        }
    }

    fn start_reading(&self, slot: &str, path: PathBuf) -> (PathBuf, Following) {
        let (sender, slot, read) = (self.mailbox.sender(), slot.to_owned(), path.clone());
        let deliver = move |transcript| {
            sender.send(Message::Read { slot: slot.clone(), path: read.clone(), transcript })
        };
        (path.clone(), Following::start(&self.watcher, TranscriptReader::new(path), deliver))
    }

    fn search_if_missing(&mut self, slot: &str, sighting: &Sighting) {
        let Some(followed) = self.followed.get_mut(slot) else { return };
        let status_at = sighting.registry.as_ref().map(|registry| registry.status_at);
        let progress = Some([status_at, sighting.hooks().map(|hooks| hooks.since)]);
        if !followed.is_missing {
            followed.searched_at = None;
        } else if let Some(account) = followed.account.clone().filter(|_| followed.searched_at != progress) {
            followed.searched_at = progress;
            lock(&self.search).entry(account).or_default().insert(followed.id.clone());
            self.searcher.outdate();
        }
    }

    fn read_found(&mut self, paths: &HashMap<(PathBuf, SessionId), PathBuf>) {
        let missing = self.followed.iter().filter(|(_, followed)| followed.is_missing);
        let found = missing.filter_map(|(slot, followed)| {
            let path = paths.get(&(followed.account.clone()?, followed.id.clone()))?;
            Some((slot.clone(), path.clone()))
        });
        for (slot, path) in found.collect::<Vec<_>>() {
            let reading = self.start_reading(&slot, path);
            if let Some(followed) = self.followed.get_mut(&slot) {
                followed.reading = Some(reading);
                followed.subagents = None;
            }
        }
    }
}

/// The only account in which its transcript is looked for. A record does not choose it.
fn account_of(session: &TrackedProcess) -> Option<&Path> {
    let registered = session.sighting.registry.as_ref().map(|registry| registry.account.as_path());
    registered.or(session.origin.account.as_deref())
}

fn expected_path(session: &TrackedProcess) -> Option<PathBuf> {
    let sighting = &session.sighting;
    let named = sighting.entry.as_ref().and_then(|entry| entry.context.transcript.as_deref()).map(Path::new);
    if let (Some(root), Some(path)) = (&session.origin.sandbox_root, named) {
        return Some(below(root, path));
    }
    let account = account_of(session)?;
    match named.and_then(|path| path.parent()?.file_name()) {
        Some(project) => {
            Some(transcript::projects_folder(account).join(project).join(transcript::file_name(&sighting.id)))
        }
        None => Some(transcript::usual_path(account, sighting.cwd()?, &sighting.id)),
    }
}
