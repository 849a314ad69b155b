//! One inotify instance for all readers. It passes each event on to the readers that it concerns.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::{fs, io};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

use crate::inbox::{Inbox, Workload};
use crate::workers::lock;

/// The kernel follows no more links than this.
const MAX_LINKS: usize = 40;
const BATCH: usize = 256;
/// What can happen to a name in a folder, and to the folder itself. Our own reads are not among them.
const NAME_EVENTS: WatchFlags = WatchFlags::CREATE
    .union(WatchFlags::DELETE)
    .union(WatchFlags::MOVE)
    .union(WatchFlags::ATTRIB)
    .union(WatchFlags::DELETE_SELF)
    .union(WatchFlags::MOVE_SELF);

pub struct Event {
    watch: i32,
    flags: ReadFlags,
    name: Option<OsString>,
}

#[derive(Clone)]
pub struct Watcher(Arc<Shared>);

struct Shared {
    /// This is `None` for a single look, which watches nothing.
    inotify: Option<Result<AsyncFd<OwnedFd>, Errno>>,
    table: Mutex<Table>,
    workload: Arc<Workload>,
}

#[derive(Default)]
struct Table {
    subscriptions: HashMap<i32, Vec<Arc<Subscription>>>,
    /// How many watches have been removed so far.
    removals: u64,
    inboxes: Vec<Weak<Inbox>>,
}

struct Subscription {
    inbox: Arc<Inbox>,
    /// Where the watch is on a folder on the way to the path, this is the next name on that way.
    step: Option<OsString>,
}

/// A subscription that ends when this is dropped.
pub(crate) struct Watch {
    watcher: Watcher,
    id: i32,
    subscription: Arc<Subscription>,
}

/// Says whether the kernel has an inotify instance and a watch to spare.
pub fn can_watch() -> bool {
    inotify::init(CreateFlags::CLOEXEC)
        .and_then(|fd| inotify::add_watch(fd, "/", WatchFlags::DELETE_SELF))
        .is_ok()
}

impl Watcher {
    pub fn new() -> Self {
        let register = |fd| status_process::pollable(fd, Interest::READABLE).map_err(|_| Errno::NOMEM);
        Self::with(Some(inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).and_then(register)))
    }

    pub fn for_one_look() -> Self {
        Self::with(None)
    }

    fn with(inotify: Option<Result<AsyncFd<OwnedFd>, Errno>>) -> Self {
        Self(Arc::new(Shared { inotify, table: Mutex::default(), workload: Arc::default() }))
    }

    pub fn is_for_one_look(&self) -> bool {
        self.0.inotify.is_none()
    }

    pub fn workload(&self) -> &Arc<Workload> {
        &self.0.workload
    }

    /// Waits for events, and delivers them. Safe to cancel.
    pub async fn dispatch(&self) -> io::Result<()> {
        let Some(Ok(inotify)) = &self.0.inotify else { return std::future::pending().await };
        let mut ready = inotify.readable().await?;
        let events = self.take_events();
        if events.len() < BATCH {
            ready.clear_ready();
        }
        self.deliver(events);
        Ok(())
    }

    /// The events that the kernel holds, or a batch of them: a writer can go on for ever.
    pub fn take_events(&self) -> Vec<Event> {
        let Some(Ok(inotify)) = &self.0.inotify else { return Vec::new() };
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut reader = inotify::Reader::new(inotify.get_ref(), &mut buffer);
        let mut events = Vec::new();
        while (events.len() < BATCH || !reader.is_buffer_empty())
            && let Ok(event) = reader.next()
        {
            let name = event.file_name().map(|name| OsStr::from_bytes(name.to_bytes()).to_owned());
            events.push(Event { watch: event.wd(), flags: event.events(), name });
        }
        events
    }

    /// Tells the readers of every change that has happened until now, without waiting for the kernel's notice.
    pub fn deliver_pending(&self) {
        let events = self.take_events();
        let may_be_incomplete = events.len() >= BATCH || self.workload().is_polling();
        self.deliver(events);
        if may_be_incomplete {
            self.outdate_all();
        }
    }

    pub fn deliver(&self, events: Vec<Event>) {
        for event in events {
            if event.flags.contains(ReadFlags::QUEUE_OVERFLOW) {
                self.outdate_all();
            }
            let table = lock(&self.0.table);
            for subscription in table.subscriptions.get(&event.watch).into_iter().flatten() {
                let Subscription { inbox, step } = &**subscription;
                match (step, &event.name) {
                    (Some(step), Some(name)) if step != name => {}
                    (None, Some(name)) => inbox.name_changed(name),
                    (None, None) if event.flags == ReadFlags::MODIFY => inbox.written(),
                    _ => inbox.outdate(),
                }
            }
        }
    }

    /// Has every reader look at everything, as after lost events.
    pub fn outdate_all(&self) {
        let inboxes: Vec<_> = lock(&self.0.table).inboxes.iter().filter_map(Weak::upgrade).collect();
        inboxes.iter().for_each(|inbox| inbox.outdate());
    }

    pub(crate) fn register(&self, inbox: &Arc<Inbox>) {
        let inboxes = &mut lock(&self.0.table).inboxes;
        if inboxes.len() == inboxes.capacity() {
            inboxes.retain(|inbox| inbox.strong_count() > 0);
        }
        inboxes.push(Arc::downgrade(inbox));
    }

    /// Watches `path`, or the folder where it would appear. This looks the path up, so it can block.
    /// It fails only where inotify cannot serve.
    pub(crate) fn watch(&self, path: &Path, inbox: &Arc<Inbox>) -> Result<Vec<Watch>, Errno> {
        let mut watches = Vec::new();
        if self.is_for_one_look() {
            return Ok(watches);
        }
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            let Some(nearest) = path.ancestors().find(|part| fs::symlink_metadata(part).is_ok()) else {
                break;
            };
            let rest = path.strip_prefix(nearest).unwrap_or(Path::new(""));
            if let Ok(target) = fs::read_link(nearest) {
                // The link can be replaced, and so can what it leads to.
                let folder = nearest.with_file_name("");
                watches.extend(self.add(&folder, nearest.file_name(), inbox)?);
                path = folder.join(target).components().chain(rest.components()).collect();
                continue;
            }
            let step = rest.iter().next();
            let watch = self.add(nearest, step, inbox)?;
            // The path may have come or gone before the watch was in place.
            let has_appeared = step.is_some_and(|step| fs::symlink_metadata(nearest.join(step)).is_ok());
            let has_gone = watch.is_none() && fs::symlink_metadata(nearest).is_err();
            if !has_appeared && !has_gone {
                watches.extend(watch);
                break;
            }
        }
        Ok(watches)
    }

    /// Returns `None` for a path that cannot be read. Polling would not see into it either.
    fn add(&self, path: &Path, step: Option<&OsStr>, inbox: &Arc<Inbox>) -> Result<Option<Watch>, Errno> {
        let Some(inotify) = &self.0.inotify else { return Ok(None) };
        let inotify = inotify.as_ref().map_err(|error| *error)?.get_ref();
        let events = if step.is_some() { NAME_EVENTS } else { NAME_EVENTS | WatchFlags::MODIFY };
        loop {
            // The table is not locked during the call, which can block. If a watch is removed meanwhile,
            // it may be the very one that the kernel has just given us again.
            let removals = lock(&self.0.table).removals;
            let id = match inotify::add_watch(inotify, path, events | WatchFlags::MASK_ADD) {
                Ok(id) => id,
                Err(error @ (Errno::NOSPC | Errno::NOMEM)) => return Err(error),
                Err(_) => return Ok(None),
            };
            let mut table = lock(&self.0.table);
            if table.removals == removals {
                let subscription =
                    Arc::new(Subscription { inbox: inbox.clone(), step: step.map(OsStr::to_owned) });
                table.subscriptions.entry(id).or_default().push(subscription.clone());
                return Ok(Some(Watch { watcher: self.clone(), id, subscription }));
            }
        }
    }

    /// The paths whose reads have been running for too long.
    pub fn hung_paths(&self) -> Vec<PathBuf> {
        let inboxes: Vec<_> = lock(&self.0.table).inboxes.iter().filter_map(Weak::upgrade).collect();
        inboxes.iter().filter_map(|inbox| inbox.hung_on()).collect()
    }
}

impl Default for Watcher {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let shared = &self.watcher.0;
        let mut table = lock(&shared.table);
        let Some(subscriptions) = table.subscriptions.get_mut(&self.id) else { return };
        subscriptions.retain(|other| !Arc::ptr_eq(other, &self.subscription));
        if subscriptions.is_empty()
            && let Some(Ok(inotify)) = &shared.inotify
        {
            table.subscriptions.remove(&self.id);
            table.removals += 1;
            // The kernel has dropped the watch already if the file is gone.
            let _ = inotify::remove_watch(inotify.get_ref(), self.id);
        }
    }
}
