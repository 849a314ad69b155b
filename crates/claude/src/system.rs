//! Whether a session's process exists. The process decides, whatever any file says.

use status_model::{Life, MINUTE, Owner, Registration, SECOND, Time};
use status_process::{Process, RunState};

use crate::clock;

/// This boot, and our pid namespace.
#[derive(Clone)]
pub struct Host {
    pub boot: String,
    pub namespace: u64,
}

impl Host {
    pub fn new() -> Self {
        Self { boot: status_process::boot_id(), namespace: status_process::pid_namespace() }
    }

    /// `heard_at` is when a witness last wrote about it.
    pub fn examine(&self, owner: Option<&Owner>, heard_at: Time) -> (Life, Option<Process>) {
        let Some(owner) = owner.filter(|owner| owner.namespace == self.namespace) else {
            // Its pid means nothing here. All that we can tell is that nothing outlives a reboot.
            return (if heard_at + MINUTE < clock::booted_at() { Life::Dead } else { Life::Unknown }, None);
        };
        match Process::find_exactly(owner.pid, owner.start).filter(|_| owner.boot == self.boot) {
            Some(process) if process.state == RunState::Stopped => (Life::Stopped, Some(process)),
            Some(process) => (Life::Running, Some(process)),
            None => (Life::Dead, None),
        }
    }

    /// For an entry without `procStart`: the process with its pid, unless that began after the entry did.
    pub fn infer_start(&self, registration: &Registration) -> Option<u64> {
        let ours = registration.namespace.is_none_or(|namespace| namespace == self.namespace);
        let process = Process::find(registration.pid).filter(|_| ours)?;
        let registered_at = registration.started_at.unwrap_or(registration.written_at);
        (clock::booted_at() + process.start_ms() as i64 <= registered_at + 2 * SECOND)
            .then_some(process.start)
    }
}
