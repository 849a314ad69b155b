//! Tells when a program reads from one of some terminals. What it reads is not seen.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::PathBuf;

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

#[derive(Default)]
pub(super) struct Keys {
    /// `None` while there is nothing to watch, or no instance to spare.
    inotify: Option<AsyncFd<OwnedFd>>,
    /// By watch.
    terminals: BTreeMap<i32, PathBuf>,
    used: BTreeSet<PathBuf>,
}

impl Keys {
    pub fn watch(&mut self, terminals: Vec<PathBuf>) {
        self.collect();
        self.used.retain(|used| terminals.contains(used));
        if terminals.is_empty() {
            *self = Self::default();
            return;
        }
        self.inotify = self.inotify.take().or_else(open);
        let Some(inotify) = &self.inotify else { return };
        for (watch, _) in self.terminals.extract_if(.., |_, terminal| !terminals.contains(terminal)) {
            let _ = inotify::remove_watch(inotify.get_ref(), watch);
        }
        self.arm(terminals);
    }

    /// Returns once any of them has been read. Safe to cancel.
    pub async fn pressed(&mut self) {
        while self.used.is_empty() {
            let Some(inotify) = &self.inotify else { return std::future::pending().await };
            let Ok(mut ready) = inotify.readable().await else { return std::future::pending().await };
            ready.clear_ready();
            self.collect();
        }
    }

    /// Those that have been read since this was last called.
    pub fn take_used(&mut self) -> BTreeSet<PathBuf> {
        self.collect();
        let used = std::mem::take(&mut self.used);
        self.arm(used.iter().cloned().collect());
        used
    }

    /// Each watch reports once, because with mouse reports every movement of the pointer is a read.
    fn arm(&mut self, terminals: Vec<PathBuf>) {
        let Some(inotify) = &self.inotify else { return };
        for terminal in terminals {
            if let Ok(watch) =
                inotify::add_watch(inotify.get_ref(), &terminal, WatchFlags::ACCESS | WatchFlags::ONESHOT)
            {
                self.terminals.insert(watch, terminal);
            }
        }
    }

    fn collect(&mut self) {
        let Some(inotify) = &self.inotify else { return };
        let mut buffer = [MaybeUninit::uninit(); 1024];
        let mut reader = inotify::Reader::new(inotify.get_ref(), &mut buffer);
        while let Ok(event) = reader.next() {
            self.used.extend(self.terminals.remove(&event.wd()));
        }
    }
}

fn open() -> Option<AsyncFd<OwnedFd>> {
    let fd = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
    // SAFETY: an `OwnedFd` stays open, and the same, for as long as the `AsyncFd` owns it.
    unsafe { AsyncFd::register_with_interest(fd, Interest::READABLE) }.ok()
}
