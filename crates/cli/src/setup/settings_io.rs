//! Reads and replaces a `settings.json` on disk, keeping its link, mode and owner, and losing no other writer's change.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustix::fs::{Access, CWD, RenameFlags, renameat_with};
use status_claude::settings_file::{MAX_BYTES, SettingsFile};

use crate::store;

/// As many as the kernel follows.
const MAX_LINKS: usize = 40;

/// A `settings.json` as it was when read.
pub struct OnDisk {
    /// As the user knows it.
    pub path: PathBuf,
    /// Where its links lead. Dotfile managers link it.
    target: PathBuf,
    /// `None` for a missing file.
    pub bytes: Option<Vec<u8>>,
}

pub fn path_in(account: &Path) -> PathBuf {
    account.join("settings.json")
}

impl OnDisk {
    pub fn read(account: &Path) -> Result<Self> {
        let path = path_in(account);
        let follow = |link: &PathBuf| Some(link.with_file_name("").join(fs::read_link(link).ok()?));
        let target =
            std::iter::successors(Some(path.clone()), follow).take(MAX_LINKS).last().unwrap_or_default();
        let bytes = read(&target).with_context(|| format!("{}: cannot be read", path.display()))?;
        Ok(Self { path, target, bytes })
    }

    pub fn parse(&self) -> Result<SettingsFile> {
        SettingsFile::parse(self.bytes.as_deref().unwrap_or_default())
            .with_context(|| self.path.display().to_string())
    }

    /// A rename would succeed all the same, and root may write anything, but the user has said no.
    pub fn ensure_writable(&self) -> Result<()> {
        let dangles = self.path.is_symlink() && !self.target.with_file_name("").is_dir();
        ensure!(
            !dangles,
            "{}: it links to {}, in a folder that does not exist",
            self.path.display(),
            self.target.display()
        );
        let Ok(metadata) = fs::metadata(&self.target) else { return Ok(()) };
        let writable =
            !metadata.permissions().readonly() && rustix::fs::access(&self.target, Access::WRITE_OK).is_ok();
        ensure!(writable, "{}: the file is read-only", self.path.display());
        Ok(())
    }

    /// Saves the contents as `settings.json.bak`, or under a numbered name: no backup is ever overwritten.
    /// Returns the file if it is new.
    pub fn back_up(&self) -> Result<Option<PathBuf>> {
        let Some(bytes) = &self.bytes else { return Ok(None) };
        for number in 0.. {
            let backup = self.path.with_added_extension(if number == 0 {
                "bak".to_owned()
            } else {
                format!("{number}.bak")
            });
            match OpenOptions::new().write(true).create_new(true).mode(0o600).open(&backup) {
                Err(error)
                    if error.kind() == ErrorKind::AlreadyExists
                        && read(&backup).ok().flatten().as_ref() == Some(bytes) =>
                {
                    break;
                }
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                created => {
                    let written =
                        created.and_then(|mut file| file.write_all(bytes).and_then(|()| file.sync_all()));
                    written
                        .inspect_err(|_| drop(fs::remove_file(&backup)))
                        .with_context(|| format!("cannot write {}", backup.display()))?;
                    return Ok(Some(backup));
                }
            }
        }
        Ok(None)
    }

    /// `None` removes the file. False, with nothing changed, if someone else has written it since it was read.
    pub fn replace(&self, bytes: Option<&[u8]>) -> Result<bool> {
        self.try_replace(bytes).with_context(|| format!("cannot write {}", self.path.display()))
    }

    fn try_replace(&self, bytes: Option<&[u8]>) -> io::Result<bool> {
        let Some(bytes) = bytes else { return self.if_unchanged(|| fs::remove_file(&self.target)) };
        let mut draft =
            tempfile::Builder::new().prefix(".settings.json.").tempfile_in(self.target.with_file_name(""))?;
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        let Some(metadata) = fs::metadata(&self.target).ok().filter(|_| self.bytes.is_some()) else {
            return match draft.persist_noclobber(&self.target) {
                Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => Ok(false),
                persisted => persisted.map(|_| true).map_err(|failure| failure.error),
            };
        };
        // A rename would part it from its other hard links, or give it to us.
        let in_place = || self.if_unchanged(|| fs::write(&self.target, bytes));
        if metadata.nlink() > 1
            || fchown(draft.as_file(), Some(metadata.uid()), Some(metadata.gid())).is_err()
        {
            return in_place();
        }
        draft.as_file().set_permissions(metadata.permissions())?;

        // Claude Code takes no lock that we could share. An exchange shows afterwards what was replaced.
        let exchange = || renameat_with(CWD, draft.path(), CWD, &self.target, RenameFlags::EXCHANGE);
        match self.if_unchanged(|| Ok(exchange()?)) {
            Ok(true) if read(draft.path())? != self.bytes => exchange().map(|()| false).map_err(Into::into),
            // It is a mount point, as in a container.
            Err(error) if error.kind() == ErrorKind::ResourceBusy => in_place(),
            // The file system cannot exchange.
            Err(_) => self.if_unchanged(|| fs::rename(draft.path(), &self.target)),
            exchanged => exchanged,
        }
    }

    fn if_unchanged(&self, change: impl FnOnce() -> io::Result<()>) -> io::Result<bool> {
        if read(&self.target)? == self.bytes { change().map(|()| true) } else { Ok(false) }
    }
}

fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match store::read(path, MAX_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some),
    }
}
