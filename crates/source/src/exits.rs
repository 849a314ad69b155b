//! Wakes the engine when a session's process exits.

use std::collections::HashMap;
use std::sync::Arc;

use status_process::{ExitNotice, Process};
use tokio::sync::Notify;
use tokio::task::AbortHandle;

pub struct Exits {
    wake: Arc<Notify>,
    /// By pid and start time.
    followed: HashMap<(u32, u64), AbortHandle>,
}

impl Exits {
    pub fn new(wake: Arc<Notify>) -> Self {
        Self { wake, followed: HashMap::new() }
    }

    /// Follows these processes and no others. False if one of them has to be looked for in `/proc` instead.
    pub fn follow<'a>(&mut self, processes: impl Iterator<Item = &'a Process>) -> bool {
        let mut before = std::mem::take(&mut self.followed);
        let mut all = true;
        for process in processes {
            let identity = (process.pid, process.start);
            match before.remove(&identity).or_else(|| self.start(process)) {
                Some(task) => drop(self.followed.insert(identity, task)),
                None => all = false,
            }
        }
        before.values().for_each(AbortHandle::abort);
        all
    }

    fn start(&self, process: &Process) -> Option<AbortHandle> {
        let wake = self.wake.clone();
        let Ok(notice) = ExitNotice::new(process) else {
            if Process::find_exactly(process.pid, process.start).is_none() {
                wake.notify_one();
            }
            return None;
        };
        let task = tokio::spawn(async move {
            notice.exited().await;
            wake.notify_one();
        });
        Some(task.abort_handle())
    }
}
