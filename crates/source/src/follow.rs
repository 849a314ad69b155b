//! Reads something on a worker thread, and again whenever it changes.
//!
//! Each reader has at most one read running, so one that hangs costs one thread and holds up nothing else.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use status_store::{Paths, Stored};
use tokio::time::{Instant, sleep_until, timeout};

use crate::inbox::Inbox;
use crate::watcher::Watch;
use crate::workers::{self, Task};
use crate::{Changes, Watcher, Workload, warn_once};

/// A burst of writes costs one read in this time.
const MIN_INTERVAL: Duration = Duration::from_millis(4);
/// Where inotify cannot serve.
const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// The pause before a failed read is tried again. It doubles each time, up to the second.
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LAST_RETRY: Duration = Duration::from_secs(10);
/// After this long, a command stops waiting for a read.
const HUNG_AFTER: Duration = Duration::from_secs(1);

pub trait Reader: Send + 'static {
    type Output: Send + 'static;

    /// The files and folders to watch. They need not exist.
    fn paths(&self) -> Vec<PathBuf>;

    /// Which of a folder's files are worth a read.
    fn wanted_names(&self) -> fn(&OsStr) -> bool {
        |_| true
    }

    fn read(&mut self, changes: &Changes) -> Reading<Self::Output>;
}

impl<R: Reader + ?Sized> Reader for Box<R> {
    type Output = R::Output;

    fn paths(&self) -> Vec<PathBuf> {
        (**self).paths()
    }

    fn wanted_names(&self) -> fn(&OsStr) -> bool {
        (**self).wanted_names()
    }

    fn read(&mut self, changes: &Changes) -> Reading<Self::Output> {
        (**self).read(changes)
    }
}

pub struct Reading<T> {
    /// This is `None` where there is no news.
    pub output: Option<T>,
    /// Part of it failed in a way that may pass.
    pub retry: bool,
}

impl<T> Reading<T> {
    pub fn of(output: Option<T>) -> Self {
        Self { output, retry: false }
    }
}

/// Says whether a call may succeed later although the file stays as it is, as after a shortage of descriptors.
pub fn is_transient(error: &io::Error) -> bool {
    use ErrorKind::*;
    let is_about_the_file = matches!(
        error.kind(),
        NotFound
            | NotADirectory
            | IsADirectory
            | PermissionDenied
            | ReadOnlyFilesystem
            | InvalidData
            | InvalidInput
            | InvalidFilename
            | Unsupported
    );
    !is_about_the_file && !matches!(error.raw_os_error(), Some(libc::ELOOP | libc::ENXIO))
}

/// A reader at work. It stops when this is dropped.
pub struct Following {
    inbox: Arc<Inbox>,
    _task: Task,
}

impl Following {
    pub fn start<R: Reader>(
        watcher: &Watcher,
        reader: R,
        deliver: impl Fn(R::Output) + Send + 'static,
    ) -> Self {
        let inbox = Arc::new(Inbox::new(reader.wanted_names(), watcher.workload().clone()));
        watcher.register(&inbox);
        inbox.outdate();
        let work = Work {
            reader,
            watcher: watcher.clone(),
            inbox: inbox.clone(),
            watched: Vec::new(),
            watches: Vec::new(),
            polling: None,
        };
        Self { inbox, _task: Task::spawn(follow(Box::new(work), deliver)) }
    }

    /// Has it read everything again.
    pub fn outdate(&self) {
        self.inbox.outdate();
    }
}

impl Drop for Following {
    fn drop(&mut self) {
        self.inbox.close();
    }
}

/// What goes to the worker thread for a read, and comes back.
struct Work<R> {
    reader: R,
    watcher: Watcher,
    inbox: Arc<Inbox>,
    watched: Vec<PathBuf>,
    watches: Vec<Watch>,
    polling: Option<Polling>,
}

impl<R: Reader> Work<R> {
    fn read(&mut self, changes: &Changes) -> Reading<R::Output> {
        // The watches come first, so that no change falls between them and the read.
        if changes.everything {
            self.watch();
        }
        let reading = self.reader.read(changes);
        if self.reader.paths() != self.watched {
            self.inbox.outdate();
        }
        reading
    }

    fn watch(&mut self) {
        self.watched = self.reader.paths();
        let mut watches = Vec::new();
        let mut polling = None;
        for path in &self.watched {
            match self.watcher.watch(path, &self.inbox) {
                Ok(added) => watches.extend(added),
                Err(error) => {
                    warn_once(format!("cannot watch for changes, so polling twice a second: {error}"), path);
                    polling = Some(Polling::begin(self.watcher.workload()));
                }
            }
        }
        self.watches = watches;
        self.polling = polling;
    }
}

async fn follow<R: Reader>(mut work: Box<Work<R>>, deliver: impl Fn(R::Output)) {
    let inbox = work.inbox.clone();
    let mut retry_after = None;
    loop {
        let Some(mut changes) = inbox.begin_read() else {
            let poll_after = work.polling.as_ref().map(|_| POLL_INTERVAL);
            match poll_after.or(retry_after) {
                Some(pause) => {
                    timeout(pause, inbox.arrived.notified()).await.unwrap_or_else(|_| inbox.outdate())
                }
                None => inbox.arrived.notified().await,
            }
            continue;
        };
        changes.everything |= retry_after.is_some();
        let began = Instant::now();
        let path = work.reader.paths().into_iter().next().unwrap_or_default();
        let job = move || {
            let reading = work.read(&changes);
            (work, reading)
        };
        let reading;
        (work, reading) = workers::run_or_complain(job, HUNG_AFTER, || inbox.mark_hung(path)).await;

        let longer = retry_after.map_or(FIRST_RETRY, |pause| LAST_RETRY.min(pause * 2));
        retry_after = reading.retry.then_some(longer);
        reading.output.into_iter().for_each(&deliver);
        let has_more = inbox.end_read();
        if has_more {
            sleep_until(began + MIN_INTERVAL).await;
        }
    }
}

/// Counts a reader as polling, for as long as this lives.
struct Polling(Arc<Workload>);

impl Polling {
    fn begin(workload: &Arc<Workload>) -> Self {
        workload.polling.fetch_add(1, Ordering::Relaxed);
        Self(workload.clone())
    }
}

impl Drop for Polling {
    fn drop(&mut self) {
        self.0.polling.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Follows one of our stored files. While it cannot be read, what was last read stands, on the safe side.
pub struct StoredReader<T> {
    paths: Paths,
    last: Option<T>,
}

impl<T> StoredReader<T> {
    pub fn new(paths: &Paths) -> Self {
        Self { paths: paths.clone(), last: None }
    }
}

impl<T: Stored + Send + 'static> Reader for StoredReader<T> {
    type Output = T;

    fn paths(&self) -> Vec<PathBuf> {
        vec![T::path(&self.paths)]
    }

    fn read(&mut self, _: &Changes) -> Reading<T> {
        let (contents, retry) = match T::read(&self.paths) {
            Ok(contents) => (contents, false),
            Err(error) => {
                warn_once(format!("cannot be read, so it does not apply: {error}"), &T::path(&self.paths));
                let retry = is_transient(&error);
                if retry && self.last.is_some() {
                    return Reading { output: None, retry };
                }
                let mut safe = self.last.clone().unwrap_or_default();
                safe.fail_safe();
                (safe, retry)
            }
        };
        let before = self.last.replace(contents.clone());
        Reading { output: (before != self.last).then_some(contents), retry }
    }
}
