//! Tells when one of some terminals or folders is read or written. What is read or written is not seen.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::PathBuf;

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// Each path reports once. With mouse reports, for example, every movement of the pointer is a read of a terminal.
#[derive(Default)]
pub(crate) struct OneShotWatch {
    /// This is `None` while there is nothing to watch, or no instance to spare.
    inotify: Option<AsyncFd<OwnedFd>>,
    /// The paths are keyed by their watches.
    paths: BTreeMap<i32, PathBuf>,
    used: BTreeSet<PathBuf>,
}

impl OneShotWatch {
    /// Watches these in place of any before. `events` is `ACCESS` for reads, `MODIFY` for writes, or `DELETE` for removals.
    pub fn watch(&mut self, paths: &BTreeSet<PathBuf>, events: WatchFlags) {
        if self.inotify.is_none() && !paths.is_empty() {
            let fd = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok();
            self.inotify = fd.and_then(|fd| status_process::pollable(fd, Interest::READABLE).ok());
        }
        self.collect();
        let Some(inotify) = &self.inotify else { return };
        for (watch, _) in self.paths.extract_if(.., |_, path| !paths.contains(path)) {
            let _ = inotify::remove_watch(inotify.get_ref(), watch);
        }
        for path in paths {
            if let Ok(watch) = inotify::add_watch(inotify.get_ref(), path, events | WatchFlags::ONESHOT) {
                self.paths.insert(watch, path.clone());
            }
        }
    }

    /// Returns once any of them has been used. Safe to cancel.
    pub async fn used(&mut self) {
        while self.used.is_empty() {
            let Some(inotify) = &self.inotify else { return std::future::pending().await };
            let Ok(mut ready) = inotify.readable().await else { return std::future::pending().await };
            ready.clear_ready();
            self.collect();
        }
    }

    /// Returns the paths that have been used since this was last called.
    pub fn take_used(&mut self) -> BTreeSet<PathBuf> {
        self.collect();
        std::mem::take(&mut self.used)
    }

    fn collect(&mut self) {
        let Some(inotify) = &self.inotify else { return };
        let mut buffer = [MaybeUninit::uninit(); 1024];
        let mut reader = inotify::Reader::new(inotify.get_ref(), &mut buffer);
        while let Ok(event) = reader.next() {
            self.used.extend(self.paths.remove(&event.wd()));
        }
    }
}
