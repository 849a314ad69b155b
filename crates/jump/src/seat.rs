//! The terminal that the user is at, where no desktop can tell. A jump from it moves that terminal and no other.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use status_process::Process;

use crate::Window;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seat {
    pub tty: PathBuf,
}

impl Seat {
    pub(crate) fn process(&self) -> Option<Process> {
        Process::all().find(|process| self.holds(process))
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
