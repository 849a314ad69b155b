//! The changes that wait for one reader, and the count of reads that are still to finish.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use tokio::sync::Notify;

use crate::workers::lock;

/// With more changed files than this, listing the folder is cheaper.
const MAX_NAMES: usize = 1024;

/// What has happened to a reader's paths since its last read. With neither field set, a file was written.
#[derive(Default)]
pub struct Changes {
    /// Anything may have changed: this is the first read, a path was replaced, or events were lost.
    pub everything: bool,
    /// The files of a folder that changed.
    pub names: BTreeSet<OsString>,
}

/// Counts over all readers.
#[derive(Default)]
pub struct Workload {
    unfinished: AtomicUsize,
    pub(crate) polling: AtomicUsize,
    progress: Notify,
}

impl Workload {
    /// Says whether every reader has delivered what it was asked for, apart from those that hang.
    pub fn is_done(&self) -> bool {
        self.unfinished.load(Ordering::Relaxed) == 0
    }

    /// Says whether inotify cannot serve some reader, so that it polls.
    pub fn is_polling(&self) -> bool {
        self.polling.load(Ordering::Relaxed) > 0
    }

    /// Returns when a reader has finished.
    pub async fn progress(&self) {
        self.progress.notified().await;
    }
}

pub(crate) struct Inbox {
    /// Which files of a folder the reader cares about.
    wants: fn(&OsStr) -> bool,
    state: Mutex<State>,
    pub arrived: Notify,
    workload: Arc<Workload>,
}

#[derive(Default)]
struct State {
    waiting: Option<Changes>,
    is_reading: bool,
    hung_on: Option<PathBuf>,
    is_closed: bool,
}

impl State {
    fn is_unfinished(&self) -> bool {
        (self.waiting.is_some() || self.is_reading) && self.hung_on.is_none() && !self.is_closed
    }
}

impl Inbox {
    pub fn new(wants: fn(&OsStr) -> bool, workload: Arc<Workload>) -> Self {
        Self { wants, state: Mutex::default(), arrived: Notify::new(), workload }
    }

    pub fn written(&self) {
        self.add(|_| {});
    }

    pub fn name_changed(&self, name: &OsStr) {
        if !(self.wants)(name) {
            return;
        }
        self.add(|changes| {
            changes.everything |= changes.names.len() >= MAX_NAMES;
            if !changes.everything {
                changes.names.insert(name.to_owned());
            }
        });
    }

    pub fn outdate(&self) {
        self.add(|changes| changes.everything = true);
    }

    pub fn begin_read(&self) -> Option<Changes> {
        self.edit(|state| {
            state.is_reading = state.waiting.is_some();
            state.waiting.take()
        })
    }

    pub fn mark_hung(&self, path: PathBuf) {
        self.edit(|state| state.hung_on = Some(path));
    }

    pub fn hung_on(&self) -> Option<PathBuf> {
        let state = lock(&self.state);
        state.hung_on.clone().filter(|_| !state.is_closed)
    }

    /// Says whether more changes came in meanwhile.
    pub fn end_read(&self) -> bool {
        self.edit(|state| {
            state.is_reading = false;
            state.hung_on = None;
            state.waiting.is_some()
        })
    }

    pub fn close(&self) {
        self.edit(|state| state.is_closed = true);
    }

    fn add(&self, change: impl FnOnce(&mut Changes)) {
        self.edit(|state| change(state.waiting.get_or_insert_default()));
        self.arrived.notify_one();
    }

    /// Keeps the workload's count in step with the state.
    fn edit<T>(&self, edit: impl FnOnce(&mut State) -> T) -> T {
        let mut state = lock(&self.state);
        let was_unfinished = state.is_unfinished();
        let result = edit(&mut state);
        if state.is_unfinished() && !was_unfinished {
            self.workload.unfinished.fetch_add(1, Ordering::Relaxed);
        } else if was_unfinished && !state.is_unfinished() {
            self.workload.unfinished.fetch_sub(1, Ordering::Relaxed);
            self.workload.progress.notify_one();
        }
        result
    }
}
