//! The terminal that the user is at, where no desktop can tell. A jump from it moves that terminal and no other.

use std::path::PathBuf;
use std::sync::Mutex;

use status_model::ProcessId;
use status_process::Process;
use status_source::workers::lock;

use crate::Window;

#[derive(Clone, Debug, PartialEq)]
pub struct Seat {
    pub tty: PathBuf,
}

impl Seat {
    /// Returns a process on this terminal.
    pub fn process(&self) -> Option<Process> {
        // Each press of a key asks this, and most come from the same terminal as the last.
        static LAST_FOUND: Mutex<Option<ProcessId>> = Mutex::new(None);
        let last = lock(&LAST_FOUND).and_then(Process::with_id).filter(|process| self.holds(process));
        let found = last.or_else(|| Process::all().find(|process| self.holds(process)))?;
        *lock(&LAST_FOUND) = Some(found.id());
        Some(found)
    }

    pub fn holds(&self, process: &Process) -> bool {
        process.pty().as_ref() == Some(&self.tty)
    }

    /// Someone who is logged in over ssh is not at this machine's desktop.
    pub fn is_in_one_of(&self, windows: &[Window]) -> bool {
        let mut lineage = self.process().into_iter().flat_map(Process::lineage);
        lineage.any(|process| windows.iter().any(|window| window.pid == process.pid))
    }
}
