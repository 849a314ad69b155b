//! Reading and changing one JSON file of the kept folder.

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::Paths;
use crate::file::{self, Change, Format, IfDamaged, Lack};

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

    /// Reads the file, with an error that names it.
    fn load(paths: &Paths) -> Result<Self> {
        Self::read(paths).with_context(|| format!("cannot read {}", Self::path(paths).display()))
    }

    /// Makes the contents safe to go by while the file cannot be read, and after it has been set aside.
    fn fail_safe(&mut self) {}

    /// Writes only if `edit` changes something. A damaged file is set aside, and one from a later release is an error.
    fn edit(paths: &Paths, edit: impl Fn(&mut Self)) -> Result<()> {
        let path = Self::path(paths);
        let decide = |found: Result<Self, Lack>| {
            let is_damaged = matches!(found, Err(Lack::Damaged));
            let mut old = found.unwrap_or_default();
            if is_damaged {
                old.fail_safe();
            }
            let mut new = old.clone();
            edit(&mut new);
            if new == old { Change::Keep } else { Change::Write(new) }
        };
        file::update(&path, file::LOCK_TIMEOUT, IfDamaged::SetAside, decide)
            .with_context(|| format!("cannot write {}", path.display()))
    }
}
