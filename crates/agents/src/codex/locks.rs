//! Which process holds each thread's lock. The file itself outlives a killed process.

use std::collections::BTreeMap;
use std::path::PathBuf;

use status_model::SessionId;
use status_process::Process;
use status_source::conversations::Terminal;
use status_source::{Changes, Reader, Reading, starter_of};
use status_store::is_same_file;

use crate::codex::thread::{Holder, Role};

/// This reader holds the path of Codex's folder.
pub(crate) struct LockReader(pub PathBuf);

fn holder(process: &Process) -> Holder {
    let listens = process.has_argument(&["--listen"]) && !process.has_argument(&["stdio://"]);
    let role = if listens && !process.has_terminal() {
        Role::Daemon
    } else if process.has_argument(&["app-server", "mcp-server"]) {
        Role::Server
    } else {
        Role::Terminal
    };
    Holder {
        terminal: Terminal::of(process),
        role,
        cwd: process.cwd().unwrap_or_default().to_string_lossy().into_owned(),
        starter: (role != Role::Daemon)
            .then(|| starter_of(process, process.has_argument(&["exec", "e", "review"]))),
    }
}

impl Reader for LockReader {
    type Output = BTreeMap<SessionId, Holder>;

    /// Taking over a lock file that is there makes no event. The first message then does, in the history.
    fn paths(&self) -> Vec<PathBuf> {
        vec![self.0.join("thread-writer-locks"), self.0.join("history.jsonl")]
    }

    fn read(&mut self, _: &Changes) -> Reading<Self::Output> {
        let mut locks = BTreeMap::new();
        let folder = self.0.join("thread-writer-locks");
        for process in Process::all_like("codex") {
            for file in process.open_files() {
                let name = file.file_name().and_then(|name| name.to_str()?.strip_suffix(".lock"));
                let name = name.filter(|_| file.parent().is_some_and(|parent| is_same_file(parent, &folder)));
                let thread = name.and_then(|name| SessionId::try_from(name.to_owned()).ok());
                locks.extend(thread.map(|thread| (thread, holder(&process))));
            }
        }
        Reading::of(Some(locks))
    }
}
