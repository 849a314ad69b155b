//! The process that a record belongs to.

use serde::{Deserialize, Serialize};
use status_model::ProcessId;

/// A pid alone names no process: it is reused, and counts differently in each namespace.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Owner {
    pub boot: String,
    pub namespace: u64,
    pub pid: u32,
    pub start: u64,
}

impl Owner {
    pub fn of(ProcessId { pid, start }: ProcessId) -> Self {
        Self { boot: crate::boot_id().to_owned(), namespace: crate::pid_namespace(), pid, start }
    }

    pub fn is_of_this_boot(&self) -> bool {
        self.boot == crate::boot_id()
    }

    /// Returns its id, if its pid counts as ours do.
    pub fn id_here(&self) -> Option<ProcessId> {
        let is_here = self.is_of_this_boot() && self.namespace == crate::pid_namespace();
        is_here.then_some(ProcessId { pid: self.pid, start: self.start })
    }
}
