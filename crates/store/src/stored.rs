//! Reading and changing one JSON file of the kept folder.

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::Paths;
use crate::file::{self, Change, Format, IfDamaged};

pub trait Stored: Format + Clone + Default + PartialEq {
    const FILE: &str;

    fn path(paths: &Paths) -> PathBuf {
        paths.kept().join(Self::FILE)
    }

    /// A missing file is the default. One that cannot be read is an error.
    fn read(paths: &Paths) -> io::Result<Self> {
        match file::load(&Self::path(paths)) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                Ok(Self::default())
            }
            loaded => loaded,
        }
    }

    /// The same, with an error that names the file.
    fn load(paths: &Paths) -> Result<Self> {
        Self::read(paths).with_context(|| format!("cannot read {}", Self::path(paths).display()))
    }

    /// Writes only if `edit` changes something, and never over a file that cannot be read.
    fn edit(paths: &Paths, edit: impl Fn(&mut Self)) -> Result<()> {
        let path = Self::path(paths);
        let decide = |old: Option<Self>| {
            let old = old.unwrap_or_default();
            let mut new = old.clone();
            edit(&mut new);
            if new == old { Change::Keep } else { Change::Write(new) }
        };
        file::update(&path, file::LOCK_TIMEOUT, IfDamaged::Fail, decide)
            .with_context(|| format!("cannot write {}", path.display()))
    }
}
