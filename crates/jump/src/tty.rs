//! Writes to a terminal beside the program that runs in it. This is output: the program does not see it.

use std::path::Path;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use status_process::terminal;

/// A program that has been silent for this long is not in the middle of an escape sequence.
const GAP: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };

/// Writes once, and never waits for a terminal that is stopped or full.
pub(crate) fn write(pty: &Path, sequence: &str) -> bool {
    terminal::open(pty).is_some_and(|fd| rustix::io::write(fd, sequence.as_bytes()) == Ok(sequence.len()))
}

/// Waits for a gap in the terminal's output, and says whether one came. Our sequence in the middle of
/// another would garble the screen.
pub(crate) fn await_gap(pty: &Path, patience: Duration) -> bool {
    let deadline = Instant::now() + patience;
    let Ok(events) = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK) else { return false };
    if inotify::add_watch(&events, pty, WatchFlags::MODIFY).is_err() {
        return false;
    }
    while Instant::now() < deadline {
        if poll(&mut [PollFd::new(&events, PollFlags::IN)], Some(&GAP)) == Ok(0) && has_room(pty) {
            return true;
        }
        let _ = rustix::io::read(&events, &mut [0; 256]);
    }
    false
}

/// A writer is silent too while the terminal is behind, and then it has been stopped at any byte.
fn has_room(pty: &Path) -> bool {
    let is_writable = |fd| poll(&mut [PollFd::new(&fd, PollFlags::OUT)], Some(&Timespec::default())) == Ok(1);
    terminal::open(pty).is_some_and(is_writable)
}
