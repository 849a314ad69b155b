//! What can be done with a terminal from outside, without disturbing the program in it.

use std::collections::BTreeSet;
use std::fs;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use status_model::{SECOND, Time};

/// The descriptor never blocks, reads no key, and does not make the terminal our own.
pub fn open(terminal: &Path) -> Option<OwnedFd> {
    let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    rustix::fs::open(terminal, flags, Mode::empty()).ok()
}

/// The kernel notes a terminal's last input only this exactly.
pub const INPUT_TIME_STEP: i64 = 8 * SECOND;

pub fn last_input(terminal: &Path) -> Option<Time> {
    Some(Time(terminal.metadata().ok()?.atime() * SECOND))
}

/// Keeps a terminal's times readable after it has been closed. This does not keep the terminal open.
pub struct InputClock(fs::File);

impl InputClock {
    pub fn of(terminal: &Path) -> Option<Self> {
        Some(Self(rustix::fs::open(terminal, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).ok()?.into()))
    }

    pub fn last_input(&self) -> Option<Time> {
        Some(Time(self.0.metadata().ok()?.atime() * SECOND))
    }
}

fn all() -> impl Iterator<Item = PathBuf> {
    fs::read_dir("/dev/pts").into_iter().flatten().flatten().map(|terminal| terminal.path())
}

pub fn last_input_to_any() -> Option<Time> {
    all().filter_map(|terminal| last_input(&terminal)).max()
}

/// Returns the terminals that this user has open.
pub fn own() -> BTreeSet<PathBuf> {
    let user = rustix::process::getuid().as_raw();
    all().filter(|terminal| terminal.metadata().is_ok_and(|metadata| metadata.uid() == user)).collect()
}
