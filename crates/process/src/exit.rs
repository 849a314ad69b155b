//! Notice of a process's exit, without polling.

use std::io;
use std::os::fd::OwnedFd;
use std::time::Duration;

use rustix::process::{Pid, PidfdFlags, Signal, kill_process, pidfd_open};
use status_model::ProcessId;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

use crate::Process;

const EXIT_PATIENCE: Duration = Duration::from_secs(3);

/// Lets the runtime wait on a descriptor.
pub fn pollable(fd: OwnedFd, interest: Interest) -> io::Result<AsyncFd<OwnedFd>> {
    // SAFETY: an `OwnedFd` stays open, and the same, for as long as the `AsyncFd` owns it.
    Ok(unsafe { AsyncFd::register_with_interest(fd, interest) }?)
}

pub struct ExitNotice(AsyncFd<OwnedFd>);

impl ExitNotice {
    /// Returns `None` where the process is gone already. Fails on kernels or in sandboxes without `pidfd_open`.
    pub fn new(process: ProcessId) -> io::Result<Option<Self>> {
        let pid = Pid::from_raw(process.pid as i32).ok_or(io::ErrorKind::InvalidInput)?;
        let opened = pidfd_open(pid, PidfdFlags::empty());
        // The pid may have been reused since the caller read it.
        if Process::has_exited(process) {
            return Ok(None);
        }
        Ok(Some(Self(pollable(opened?, Interest::READABLE)?)))
    }

    pub async fn exited(self) {
        // The only error is the runtime shutting down.
        let _ = self.0.readable().await;
    }
}

/// Asks a process to end, and waits a few seconds until it has.
pub async fn terminate(process: ProcessId) {
    let Some(pid) = Pid::from_raw(process.pid as i32).filter(|_| !Process::has_exited(process)) else {
        return;
    };
    let notice = ExitNotice::new(process);
    // Each fails only if the process has gone. A stopped one acts on the first signal only after the second.
    let _ = kill_process(pid, Signal::TERM);
    let _ = kill_process(pid, Signal::CONT);
    if let Ok(Some(notice)) = notice {
        let _ = tokio::time::timeout(EXIT_PATIENCE, notice.exited()).await;
    }
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    #[tokio::test]
    async fn a_process_is_found_until_it_exits_and_a_zombie_is_not() {
        let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
        let process = Process::find(child.id()).unwrap();
        assert_eq!(process.clone().lineage().nth(1).unwrap().pid, std::process::id());
        assert_eq!(Process::with_id(ProcessId { start: process.start + 1, ..process.id() }), None);

        let notice = ExitNotice::new(process.id()).unwrap().unwrap();
        child.kill().unwrap();
        notice.exited().await;
        assert_eq!(Process::find(child.id()), None);
        child.wait().unwrap();
    }
}
