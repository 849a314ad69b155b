//! Finds a file's lines from last to first, holding one chunk at a time.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

const CHUNK: u64 = 32 * 1024;

pub(super) struct LinesBackwards {
    /// The end of the next line to be returned. `None` after the first line of the file.
    end: Option<u64>,
    /// The bytes from `offset` on that have not been searched yet.
    chunk: Vec<u8>,
    offset: u64,
}

impl LinesBackwards {
    pub fn new(length: u64) -> Self {
        Self { end: Some(length), chunk: Vec::new(), offset: length }
    }

    /// Returns `None` where the line begins before `floor`.
    pub fn previous(&mut self, file: &mut (impl Read + Seek), floor: u64) -> io::Result<Option<Range<u64>>> {
        let Some(end) = self.end else { return Ok(None) };
        loop {
            if let Some(at) = memchr::memrchr(b'\n', &self.chunk) {
                self.chunk.truncate(at);
                let newline = self.offset + at as u64;
                self.end = Some(newline);
                return Ok((newline + 1 >= floor).then_some(newline + 1..end));
            }
            if self.offset <= floor {
                self.end = None;
                return Ok((floor == 0).then_some(0..end));
            }
            let length = CHUNK.min(self.offset - floor);
            self.offset -= length;
            self.chunk.resize(length as usize, 0);
            file.seek(SeekFrom::Start(self.offset))?;
            file.read_exact(&mut self.chunk)?;
        }
    }
}
