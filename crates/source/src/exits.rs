//! Tells when processes exit, without polling.

use std::collections::HashMap;
use std::sync::Arc;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use status_model::ProcessId;
use status_process::ExitNotice;

use crate::workers::Task;

/// Enough for any number of sessions that one person runs. Programs that we start inherit it.
const WANTED_DESCRIPTORS: u64 = 8192;

pub struct Exits {
    on_exit: Arc<dyn Fn(ProcessId) + Send + Sync>,
    followed: HashMap<ProcessId, Task>,
    /// Each process takes a descriptor. Half of them stay free for reading files.
    capacity: usize,
}

impl Exits {
    pub fn new(on_exit: impl Fn(ProcessId) + Send + Sync + 'static) -> Self {
        let limit = getrlimit(Resource::Nofile);
        let raised = limit.maximum.unwrap_or(u64::MAX).min(WANTED_DESCRIPTORS);
        if limit.current.is_some_and(|current| current < raised) {
            let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(raised), ..limit });
        }
        let capacity = getrlimit(Resource::Nofile).current.unwrap_or(WANTED_DESCRIPTORS) as usize / 2;
        Self { on_exit: Arc::new(on_exit), followed: HashMap::new(), capacity }
    }

    /// False if the process has to be looked for in `/proc` instead.
    pub fn follow(&mut self, process: ProcessId) -> bool {
        if self.followed.contains_key(&process) {
            return true;
        }
        if self.followed.len() >= self.capacity {
            return false;
        }
        let Ok(notice) = ExitNotice::new(process.pid, process.start) else { return false };
        let on_exit = self.on_exit.clone();
        let task = Task::spawn(async move {
            if let Some(notice) = notice {
                notice.exited().await;
            }
            on_exit(process);
        });
        self.followed.insert(process, task);
        true
    }

    pub fn forget(&mut self, process: ProcessId) {
        self.followed.remove(&process);
    }
}
