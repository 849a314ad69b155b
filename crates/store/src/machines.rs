//! The machines that the user has added.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use status_model::{Line, Time};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Machines {
    /// The machines are keyed by name.
    pub machines: BTreeMap<String, Machine>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    /// A prefix that runs a program there. Without one, the name is an ssh destination.
    pub command: Vec<String>,
    /// When the user last asked for a connection.
    pub asked_at: Time,
    /// The user has said that its proxy or command is harmless, so it may be run unasked.
    #[serde(default)]
    pub always: bool,
    /// The entry comes from a file that a sandbox could write, and the user has not yet connected it.
    #[serde(default)]
    pub is_imported: bool,
    /// A try that no process of ours may simply repeat.
    #[serde(default)]
    pub failed_try: Option<FailedTry>,
    /// The `PATH` that the user had when they added it. The helper's own comes first, and is often shorter.
    #[serde(default)]
    pub path: Vec<PathBuf>,
}

impl Machine {
    /// Notes that the user wants a connection now, which lifts all that held one back.
    pub fn ask(&mut self, now: Time) {
        self.asked_at = now;
        self.is_imported = false;
        self.failed_try = None;
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct FailedTry {
    pub kind: FailureKind,
    pub text: Line,
    pub at: Time,
}

/// Why there is no link.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    Network,
    Key,
    Agent,
    HostKey,
    /// The machine neither let us in nor said why not. A key may be waiting for a touch or a confirmation.
    LogIn,
    /// The machine wants the user to confirm the log-in in a browser.
    Visit,
    /// `ssh`, or the machine's own command, cannot be started here.
    Program,
    Binary,
    Version,
    Garbage,
    /// Connecting might start the machine or open a browser, and the user has no log-in there.
    Waiting,
    Imported,
}
