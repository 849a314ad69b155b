//! Parses a file again only when it has changed.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Mutex;

use status_model::Time;

use crate::clock;

/// File times advance in ticks, so a file read this soon after a write can change again without showing it.
const TICK_MS: i64 = 20;
const MAX_WARNINGS: usize = 256;

#[derive(PartialEq)]
struct Version {
    inode: u64,
    length: u64,
    changed: (i64, i64),
}

struct Slot<T> {
    version: Option<Version>,
    value: Option<Rc<T>>,
    used: bool,
}

pub struct FileCache<T> {
    slots: HashMap<PathBuf, Slot<T>>,
}

impl<T> Default for FileCache<T> {
    fn default() -> Self {
        Self { slots: HashMap::new() }
    }
}

impl<T> FileCache<T> {
    /// `load` gets the time of the last write and the value before it. `None` for a missing file.
    pub fn get(&mut self, path: &Path, load: impl FnOnce(Time, Option<&T>) -> Option<T>) -> Option<Rc<T>> {
        let metadata = fs::metadata(path).ok()?;
        let version = Version {
            inode: metadata.ino(),
            length: metadata.len(),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        };
        if let Some(slot) = self.slots.get_mut(path).filter(|slot| slot.version.as_ref() == Some(&version)) {
            slot.used = true;
            return slot.value.clone();
        }
        let changed_at = Time(metadata.ctime() * 1000 + metadata.ctime_nsec() / 1_000_000);
        let at_rest = (clock::now() - changed_at).abs() > TICK_MS;
        let before = self.slots.get(path).and_then(|slot| slot.value.as_deref());
        let value = load(metadata.modified().map_or(changed_at, Time::from), before).map(Rc::new);
        self.slots.insert(
            path.to_owned(),
            Slot { version: at_rest.then_some(version), value: value.clone(), used: true },
        );
        value
    }

    /// Forgets the files that nobody asked for since the last call.
    pub fn prune(&mut self) {
        self.slots.retain(|_, slot| std::mem::take(&mut slot.used));
    }
}

/// Logs one line for each `kind` of trouble, however many files and looks meet it.
pub fn warn_once(kind: String, path: &Path) {
    static WARNED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if let Ok(mut warned) = WARNED.lock()
        && warned.len() < MAX_WARNINGS
        && !warned.contains(&kind)
    {
        tracing::warn!("{path:?}: {kind}");
        warned.insert(kind);
    }
}
