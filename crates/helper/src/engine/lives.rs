//! Whether each process that matters to a source still lives, and whether it is stopped.

use std::collections::{BTreeMap, BTreeSet};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use status_model::{ProcessId, SECOND, Stop, Time};
use status_process::{ExitNotice, Process};
use status_source::workers::Task;
use status_source::{Context, Mailbox};

/// Ctrl-Z shows only in `/proc`, as does an exit where there is no pidfd.
const CHECK_INTERVAL: i64 = 20 * SECOND;
/// Enough for any number of sessions that one person runs. Programs that we start inherit it.
const WANTED_DESCRIPTORS: u64 = 8192;

pub(crate) struct Lives {
    exited: Mailbox<ProcessId>,
    pub stopped: BTreeMap<ProcessId, Stop>,
    /// Each process has a task that awaits its exit, where the kernel gives notice of that.
    followed: BTreeMap<ProcessId, Option<Task>>,
    /// Each notice takes a descriptor. Half of them stay free for reading files.
    max_notices: usize,
    checks_at: Option<Time>,
}

impl Lives {
    pub fn new(context: &Context) -> Self {
        let limit = getrlimit(Resource::Nofile);
        let raised = limit.maximum.unwrap_or(u64::MAX).min(WANTED_DESCRIPTORS);
        if limit.current.is_some_and(|current| current < raised) {
            let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(raised), ..limit });
        }
        let descriptors = getrlimit(Resource::Nofile).current.unwrap_or(WANTED_DESCRIPTORS) as usize;
        Self {
            exited: Mailbox::new(&context.wake),
            stopped: BTreeMap::new(),
            followed: BTreeMap::new(),
            max_notices: if context.watcher.is_for_one_look() { 0 } else { descriptors / 2 },
            checks_at: None,
        }
    }

    /// Follows these, and no others.
    pub fn follow(&mut self, processes: BTreeSet<ProcessId>) {
        self.followed.retain(|process, _| processes.contains(process));
        self.stopped.retain(|process, _| processes.contains(process));
        for process in processes {
            if !self.followed.contains_key(&process) {
                self.followed.insert(process, self.await_exit(process));
                self.check(process);
            }
        }
    }

    fn await_exit(&self, process: ProcessId) -> Option<Task> {
        let notice = (self.followed.len() < self.max_notices).then(|| ExitNotice::new(process))?.ok()??;
        let sender = self.exited.sender();
        Some(Task::spawn(async move {
            notice.exited().await;
            sender.send(process);
        }))
    }

    /// Returns the processes that have exited since the last call.
    ///
    /// A source checks each exit for itself, and cannot while we have no descriptor to spare. So a process that it
    /// goes on following is checked regularly from then on, since its notice does not come twice.
    pub fn take_exited(&mut self) -> Vec<ProcessId> {
        let exited = self.exited.take();
        for process in &exited {
            self.followed.entry(*process).and_modify(|notice| *notice = None);
        }
        exited
    }

    pub fn check(&mut self, process: ProcessId) {
        match Process::with_id(process).map(|found| found.stop) {
            Some(Some(stop)) => drop(self.stopped.insert(process, stop)),
            Some(None) => drop(self.stopped.remove(&process)),
            None if Process::has_exited(process) => self.exited.sender().send(process),
            None => {}
        }
    }

    pub fn check_all(&mut self) {
        for process in self.followed.keys().copied().collect::<Vec<_>>() {
            self.check(process);
        }
    }

    /// When to check again. Never, while no process can change in a way that matters without notice.
    pub fn plan_check(&mut self, is_any_busy: bool, now: Time) -> Option<Time> {
        let is_needed =
            is_any_busy || !self.stopped.is_empty() || self.followed.values().any(Option::is_none);
        self.checks_at = is_needed.then(|| self.checks_at.unwrap_or(now + CHECK_INTERVAL));
        self.checks_at
    }

    pub fn take_due_check(&mut self, now: Time) -> bool {
        // A time too far ahead means that the clock was set back.
        self.checks_at.take_if(|at| *at <= now || *at > now + CHECK_INTERVAL).is_some()
    }
}
