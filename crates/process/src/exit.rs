//! Notice of a process's exit, without polling.

use std::io;
use std::os::fd::OwnedFd;

use rustix::process::{Pid, PidfdFlags, pidfd_open};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

use crate::Process;

pub struct ExitNotice(AsyncFd<OwnedFd>);

impl ExitNotice {
    /// Fails where the process is gone, and on kernels or in sandboxes without `pidfd_open`.
    pub fn new(process: &Process) -> io::Result<Self> {
        let pid = Pid::from_raw(process.pid as i32).ok_or(io::ErrorKind::InvalidInput)?;
        let fd = pidfd_open(pid, PidfdFlags::empty())?;
        // The pid may have been reused since `process` was read.
        Process::find_exactly(process.pid, process.start).ok_or(io::ErrorKind::NotFound)?;
        // SAFETY: an `OwnedFd` stays open, and the same, for as long as the `AsyncFd` owns it.
        Ok(Self(unsafe { AsyncFd::register_with_interest(fd, Interest::READABLE) }?))
    }

    pub async fn exited(self) {
        // The only error is the runtime shutting down.
        let _ = self.0.readable().await;
    }
}
