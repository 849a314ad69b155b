//! Notice of a process's exit, without polling.

use std::io;
use std::os::fd::OwnedFd;

use rustix::process::{Pid, PidfdFlags, pidfd_open};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

use crate::Process;

pub struct ExitNotice(AsyncFd<OwnedFd>);

impl ExitNotice {
    /// `None` where the process is gone already. Fails on kernels or in sandboxes without `pidfd_open`.
    pub fn new(pid: u32, start: u64) -> io::Result<Option<Self>> {
        let opened =
            pidfd_open(Pid::from_raw(pid as i32).ok_or(io::ErrorKind::InvalidInput)?, PidfdFlags::empty());
        // The pid may have been reused since the caller read it.
        if Process::look_up(pid)?.is_none_or(|process| process.start != start) {
            return Ok(None);
        }
        let fd = opened?;
        // SAFETY: an `OwnedFd` stays open, and the same, for as long as the `AsyncFd` owns it.
        Ok(Some(Self(unsafe { AsyncFd::register_with_interest(fd, Interest::READABLE) }?)))
    }

    pub async fn exited(self) {
        // The only error is the runtime shutting down.
        let _ = self.0.readable().await;
    }
}
