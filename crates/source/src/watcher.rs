//! Wakes the engine when one of a set of files or folders changes, appears or is replaced.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use notify::event::ModifyKind;
use notify::{Config, Event, EventKind, EventKindMask, INotifyWatcher, RecursiveMode, Watcher as _};
use tokio::sync::Notify;

use super::file_cache::warn_once;

/// Watches that may have ended. A new file can get the inode number of a deleted one, so `stat` cannot tell.
#[derive(Default)]
struct Lost {
    paths: HashSet<PathBuf>,
    all: bool,
}

pub struct Watcher {
    wake: Arc<Notify>,
    inotify: Option<INotifyWatcher>,
    lost: Arc<Mutex<Lost>>,
    /// By device and inode.
    watched: HashMap<(u64, u64), PathBuf>,
    blind: bool,
}

/// Whether the kernel has an inotify instance and a watch to spare.
pub fn can_watch() -> notify::Result<()> {
    INotifyWatcher::new(|_| {}, Config::default())?.watch(Path::new("/"), RecursiveMode::NonRecursive)
}

impl Watcher {
    pub fn new(wake: Arc<Notify>) -> Self {
        Self { wake, inotify: None, lost: Arc::default(), watched: HashMap::new(), blind: false }
    }

    /// Whether something could not be watched, so that the engine has to poll.
    pub fn is_blind(&self) -> bool {
        self.blind
    }

    /// Watches these paths and no others. For one that is missing, it watches the folder where it would appear.
    pub fn follow<'a>(&mut self, paths: impl Iterator<Item = &'a PathBuf>) {
        let mut wanted = HashMap::new();
        paths.for_each(|path| add_targets(path, &mut wanted));
        let lost = self.lost.lock().map(|mut lost| std::mem::take(&mut *lost)).unwrap_or_default();
        self.watched.retain(|identity, path| {
            let keep = wanted.contains_key(identity) && !lost.all && !lost.paths.contains(path);
            if let Some(inotify) = self.inotify.as_mut().filter(|_| !keep) {
                // The kernel has dropped the watch already if the file is gone.
                let _ = inotify.unwatch(path);
            }
            keep
        });

        self.blind = false;
        for (identity, path) in wanted {
            if self.watched.contains_key(&identity) {
                continue;
            }
            match self.watch(&path) {
                Ok(path) => drop(self.watched.insert(identity, path)),
                Err(_) if !path.exists() => {}
                // Such as `/root`, on the way to a container's transcript. Polling would not see into it either.
                Err(_) if rustix::fs::access(&path, rustix::fs::Access::READ_OK).is_err() => continue,
                Err(error) => {
                    warn_once(
                        format!(
                            "cannot watch for changes, so polling twice a second: {}",
                            notify::Error::new(error.kind)
                        ),
                        &path,
                    );
                    self.blind = true;
                    continue;
                }
            }
            // It may have changed between the last look and now.
            self.wake.notify_one();
        }
    }

    fn watch(&mut self, path: &Path) -> notify::Result<PathBuf> {
        let (wake, lost) = (self.wake.clone(), self.lost.clone());
        let on_event = move |event: notify::Result<Event>| {
            if let Ok(mut lost) = lost.lock() {
                match event {
                    Ok(event) if event.need_rescan() => lost.all = true,
                    Ok(Event {
                        kind: EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)),
                        paths,
                        ..
                    }) => lost.paths.extend(paths),
                    _ => {}
                }
            }
            wake.notify_one();
        };
        // Without this mask, our own reads would wake us.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let inotify = match &mut self.inotify {
            Some(inotify) => inotify,
            none => none.insert(INotifyWatcher::new(on_event, config)?),
        };
        let path = path.canonicalize()?;
        inotify.watch(&path, RecursiveMode::NonRecursive)?;
        Ok(path)
    }
}

/// The nearest thing that exists, and for a link on the way also its folder and where it leads.
fn add_targets(path: &Path, targets: &mut HashMap<(u64, u64), PathBuf>) {
    for path in path.ancestors() {
        let Ok(metadata) = fs::symlink_metadata(path) else { continue };
        if !metadata.is_symlink() {
            targets.entry((metadata.dev(), metadata.ino())).or_insert_with(|| path.to_owned());
            return;
        }
        let target = path
            .canonicalize()
            .or_else(|_| fs::read_link(path).map(|target| path.with_file_name("").join(target)));
        if let Some((target, metadata)) = target
            .iter()
            .flat_map(|target| target.ancestors())
            .find_map(|at| Some((at, fs::metadata(at).ok()?)))
        {
            targets.insert((metadata.dev(), metadata.ino()), target.to_owned());
        }
    }
}
