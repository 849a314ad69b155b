//! Copies raw events to the file `debug` in the kept folder, for as long as the user keeps one there.
//!
//! In the state folder, a sandbox could make that file and read every other session's messages in it.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};

use status_store::{DEBUG_LOG, Paths};

/// The rest of a larger event is left out.
const MAX_EVENT: usize = 1024 * 1024;
/// A larger log starts again from empty.
const MAX_LOG: u64 = 16 * 1024 * 1024;

/// Reads through to `input`, and appends what was read when it is dropped.
pub struct DebugLog<R> {
    input: R,
    log: Option<File>,
    event: Vec<u8>,
}

impl<R> DebugLog<R> {
    pub fn new(input: R, paths: &Paths) -> Self {
        let log = OpenOptions::new()
            .append(true)
            .custom_flags(libc::O_NONBLOCK)
            .open(paths.kept().join(DEBUG_LOG))
            .ok();
        Self { input, log, event: Vec::new() }
    }

    fn append(&mut self) -> io::Result<()> {
        let Some(log) = &mut self.log else { return Ok(()) };
        let metadata = log.metadata()?;
        if !metadata.is_file() {
            return Ok(());
        }
        // Raw events hold prompts, and `touch` leaves a file that others can read.
        log.set_permissions(PermissionsExt::from_mode(0o600))?;
        if metadata.len() > MAX_LOG {
            log.set_len(0)?;
        }
        self.event.retain(|byte| *byte != b'\n');
        self.event.push(b'\n');
        log.write_all(&self.event)
    }
}

impl<R: Read> Read for DebugLog<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.input.read(buffer)?;
        if self.log.is_some() {
            self.event.extend(&buffer[..length.min(MAX_EVENT - self.event.len())]);
        }
        Ok(length)
    }
}

impl<R> Drop for DebugLog<R> {
    fn drop(&mut self) {
        let _ = self.append();
    }
}
