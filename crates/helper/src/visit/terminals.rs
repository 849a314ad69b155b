//! Tells when one of some terminals is read or written. What passes through it is not seen.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::PathBuf;

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// Each terminal reports once, because with mouse reports every movement of the pointer is a read.
#[derive(Default)]
pub(crate) struct TerminalWatch {
    /// `None` while there is nothing to watch, or no instance to spare.
    inotify: Option<AsyncFd<OwnedFd>>,
    /// By watch.
    terminals: BTreeMap<i32, PathBuf>,
    used: BTreeSet<PathBuf>,
}

impl TerminalWatch {
    /// Watches these in place of any before. `events` is `ACCESS` for reads, or `MODIFY` for writes.
    pub fn watch(&mut self, terminals: &BTreeSet<PathBuf>, events: WatchFlags) {
        if self.inotify.is_none() && !terminals.is_empty() {
            let fd = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok();
            self.inotify = fd.and_then(|fd| status_process::pollable(fd, Interest::READABLE).ok());
        }
        self.collect();
        let Some(inotify) = &self.inotify else { return };
        for (watch, _) in self.terminals.extract_if(.., |_, terminal| !terminals.contains(terminal)) {
            let _ = inotify::remove_watch(inotify.get_ref(), watch);
        }
        for terminal in terminals {
            if let Ok(watch) = inotify::add_watch(inotify.get_ref(), terminal, events | WatchFlags::ONESHOT) {
                self.terminals.insert(watch, terminal.clone());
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

    /// Those that have been used since this was last called.
    pub fn take_used(&mut self) -> BTreeSet<PathBuf> {
        self.collect();
        std::mem::take(&mut self.used)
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
