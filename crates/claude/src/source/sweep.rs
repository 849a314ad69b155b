//! Writes tidied records back. Claude Code's own files are left alone.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use status_source::workers::lock;
use status_source::{Changes, Following, Reader, Reading, Watcher};
use status_store::file::{self, Change, IfDamaged, Lack};

use crate::state::Record;

/// Each pair is a record as it was read, and as it should be.
type Rewrites = BTreeMap<PathBuf, (Record, Record)>;

pub(super) struct Sweeper {
    waiting: Arc<Mutex<Rewrites>>,
    worker: Following,
}

impl Sweeper {
    pub fn new(watcher: &Watcher) -> Self {
        let waiting = Arc::<Mutex<Rewrites>>::default();
        Self { worker: Following::start(watcher, Worker(waiting.clone()), |()| {}), waiting }
    }

    pub fn add(&self, rewrites: Rewrites) {
        if !rewrites.is_empty() {
            lock(&self.waiting).extend(rewrites);
            self.worker.outdate();
        }
    }
}

struct Worker(Arc<Mutex<Rewrites>>);

impl Reader for Worker {
    type Output = ();

    fn paths(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn read(&mut self, _: &Changes) -> Reading<()> {
        let rewrites = std::mem::take(&mut *lock(&self.0));
        for (path, (read, tidy)) in rewrites {
            let decide = |found: Result<Record, Lack>| match found.ok() {
                // A hook has written meanwhile, and that brings another look.
                found if found.as_ref() != Some(&read) => Change::Keep,
                _ if tidy.entries.is_empty() => Change::Delete,
                _ => Change::Write(tidy.clone()),
            };
            // A failure, as on a full or read-only disk, changes no row.
            let _ = file::update(&path, Duration::ZERO, IfDamaged::Fail, decide);
        }
        Reading::of(None)
    }
}
