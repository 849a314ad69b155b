//! Finds the window whose front tab is a given pty, by giving that pty a unique title for a moment.

use std::path::Path;

use anyhow::Result;
use rustix::fs::{Mode, OFlags};
use status_process::Process;

use crate::command::nonce;
use crate::{Desktop, Request, Window};

/// Writes once, and never waits for a terminal that is stopped or full. This is output: the program in
/// the terminal does not see it.
pub(super) fn write(pty: &Path, sequence: &str) -> bool {
    let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    rustix::fs::open(pty, flags, Mode::empty()).and_then(|fd| rustix::io::write(fd, sequence.as_bytes()))
        == Ok(sequence.len())
}

/// Gives the old title back, also when the jump is cancelled.
struct SavedTitle<'a>(&'a Path);

impl Drop for SavedTitle<'_> {
    fn drop(&mut self) {
        write(self.0, "\x1b[23;0t");
    }
}

pub(super) async fn window_showing(
    pty: &Path,
    terminal: &Process,
    desktop: &impl Desktop,
) -> Result<Option<Window>> {
    let marker = nonce();
    desktop.ask(Request::ListenForTitle(&marker)).await?;
    let _saved = write(pty, &format!("\x1b[22;0t\x1b]2;{marker}\x07")).then(|| SavedTitle(pty));
    Ok(desktop.ask(Request::Heard).await?.windows.into_iter().find(|window| window.pid == terminal.pid))
}
