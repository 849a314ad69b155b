//! The seam between the engine and whatever it lists sessions from, and the tools that every source needs.
//!
//! A source runs on the engine's thread, which also serves D-Bus, so it never touches a disk itself. It has
//! a [`Reader`] follow each file or folder on a worker thread, and gets the results through a [`Mailbox`].

pub mod clock;
pub mod conversations;
mod folder;
mod follow;
mod inbox;
mod log;
mod mailbox;
mod optional;
mod starter;
mod watcher;
pub mod workers;

use std::sync::Arc;

pub use folder::{FileChange, FolderReader};
pub use follow::{Following, Reader, Reading, StoredReader, is_transient};
pub use inbox::{Changes, Workload};
pub use log::warn_once;
pub use mailbox::{Mailbox, Sender};
pub use optional::{Agent, AgentSession, AgentSpec, Optional, Plugin};
pub use starter::starter_of;
use status_model::{Line, Outage, ProcessId, Quit, Settings, Time, Update};
use status_process::Environment;
use status_store::{Paths, Stored};
use tokio::sync::Notify;
pub use watcher::{Watcher, can_watch};

/// A source is one agent, or anything else that has sessions.
pub trait Source: Send {
    /// Takes in what its readers have found, and tells what that changed. The engine calls it at each
    /// wake-up, so with nothing new it must cost next to nothing.
    fn updates(&mut self, now: Time) -> Vec<Update>;

    /// When it needs a wake-up although nothing has happened.
    fn due(&self) -> Option<Time>;

    /// The processes whose exit matters to it. The engine watches them, and knows which are stopped.
    fn processes(&self) -> Vec<ProcessId> {
        Vec::new()
    }

    fn process_exited(&mut self, _process: ProcessId) {}

    /// Returns the sessions that it has learned the user to have quit, since the last call.
    fn take_quits(&mut self) -> Vec<Quit> {
        Vec::new()
    }

    /// Called every 20 s while any session is busy.
    fn tick(&mut self) {}

    /// Looks again at what changes without notice. The watcher has every file read again by itself.
    fn look_again(&mut self) {}

    fn configure(&mut self, settings: &Settings);

    /// A caller's variables may name an account, a folder or an ssh agent that this source does not know yet.
    fn learn_from(&mut self, caller: &Environment);

    /// Links to other machines are made only while somebody needs them.
    fn set_links_wanted(&mut self, _are_wanted: bool) {}

    /// Returns the evidence for `explain`. It holds no session text.
    fn explain(&self) -> Explanation;

    /// The machines that it cannot reach.
    fn outages(&self) -> Vec<Outage> {
        Vec::new()
    }

    /// The machines that have more sessions than it lists.
    fn crowded(&self) -> Vec<Line> {
        Vec::new()
    }

    /// Says whether its first answers are still to come from another program. That has a time limit of its own.
    fn is_connecting(&self) -> bool {
        false
    }
}

/// What a source is built with.
#[derive(Clone)]
pub struct Context {
    pub paths: Paths,
    pub watcher: Watcher,
    /// Wakes the engine.
    pub wake: Arc<Notify>,
}

impl Context {
    /// Starts a reader whose findings go to `mailbox`.
    pub fn follow<R: Reader, M: Send + 'static>(
        &self,
        reader: R,
        mailbox: &Mailbox<M>,
        to_message: impl Fn(R::Output) -> M + Send + 'static,
    ) -> Following {
        let sender = mailbox.sender();
        Following::start(&self.watcher, reader, move |output| sender.send(to_message(output)))
    }

    /// Starts a reader for one of our stored files.
    pub fn follow_stored<T: Stored + Send + 'static, M: Send + 'static>(
        &self,
        mailbox: &Mailbox<M>,
        to_message: impl Fn(T) -> M + Send + 'static,
    ) -> Following {
        self.follow(StoredReader::new(&self.paths), mailbox, to_message)
    }
}

/// A label and its text.
pub type Fact = (&'static str, String);

#[derive(Default)]
pub struct Explanation {
    pub general: Vec<Fact>,
    /// This has each live session's key and evidence, also for those without a row.
    pub sessions: Vec<(String, Vec<Fact>)>,
}
