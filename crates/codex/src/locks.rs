//! Which process holds each thread's lock. The file itself outlives a killed process.

use std::collections::BTreeMap;
use std::path::PathBuf;

use status_model::SessionId;
use status_process::Process;
use status_source::{Changes, Reader, Reading, clock};

use crate::threads::{Holder, Terminal};

/// With Codex's folder.
pub(crate) struct LockReader(pub PathBuf);

pub(crate) fn codex_processes() -> impl Iterator<Item = Process> {
    Process::all().filter(|process| process.name.starts_with("codex"))
}

pub(crate) fn terminal_of(process: &Process) -> Terminal {
    Terminal { process: process.id(), started_at: clock::booted_at() + process.start_ms() as i64 }
}

impl Reader for LockReader {
    type Output = BTreeMap<SessionId, Holder>;

    /// Taking over a lock file that is there makes no event. The first message then does, in the history.
    fn paths(&self) -> Vec<PathBuf> {
        vec![self.0.join("thread-writer-locks"), self.0.join("history.jsonl")]
    }

    fn read(&mut self, _: &Changes) -> Reading<Self::Output> {
        let mut locks = BTreeMap::new();
        let Ok(folder) = self.0.join("thread-writer-locks").canonicalize() else {
            return Reading::of(Some(locks));
        };
        for process in codex_processes() {
            let Terminal { process: id, started_at } = terminal_of(&process);
            let holder = Holder {
                process: id,
                started_at,
                is_daemon: !process.has_terminal()
                    && process.arguments().iter().any(|word| word == "--listen"),
                cwd: process.cwd().unwrap_or_default().to_string_lossy().into_owned(),
            };
            for file in process.open_files() {
                let name =
                    file.strip_prefix(&folder).ok().and_then(|name| name.to_str()?.strip_suffix(".lock"));
                let thread = name.and_then(|name| SessionId::try_from(name.to_owned()).ok());
                locks.extend(thread.map(|thread| (thread, holder.clone())));
            }
        }
        Reading::of(Some(locks))
    }
}
