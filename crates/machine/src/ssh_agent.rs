//! The ssh agent that a link uses. A helper can outlive the log-in that started it, and with it that log-in's agent.

use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use status_process::Environment;
use status_source::workers::{self, lock};

pub(crate) const VARIABLE: &str = "SSH_AUTH_SOCK";
const MAX_AGENTS: usize = 16;

/// The sockets that callers have named, with the latest caller's first.
#[derive(Clone, Default)]
pub(crate) struct SshAgents(Arc<Mutex<Vec<PathBuf>>>);

impl SshAgents {
    pub fn learn_from(&self, caller: &Environment) {
        let Some(socket) = caller.path(VARIABLE) else { return };
        let mut sockets = lock(&self.0);
        sockets.retain(|known| *known != socket);
        sockets.insert(0, socket);
        sockets.truncate(MAX_AGENTS);
    }

    /// Returns the latest caller's agent that still listens.
    pub async fn choose(&self) -> Option<PathBuf> {
        let sockets = lock(&self.0).clone();
        workers::run(move || sockets.into_iter().find(|socket| UnixStream::connect(socket).is_ok())).await
    }
}

/// Returns the agent of this process, for a connection that a command makes itself.
pub(crate) fn own() -> Option<PathBuf> {
    Environment::own().path(VARIABLE)
}
