//! Reads and replaces a `settings.json` on disk, keeping its link, mode and owner, and losing no other writer's change.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileExt, MetadataExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustix::fs::{Access, CWD, RenameFlags, renameat_with};
use status_claude::settings_file::{MAX_READ_BYTES, SettingsFile};

use crate::draft;
use status_store::file;

/// The kernel follows no more links than this.
const MAX_LINKS: usize = 40;
/// Fills a file while it is rewritten in place. JSON ignores it.
pub const PADDING: u8 = b' ';

/// A `settings.json` as it was when read.
pub struct OnDisk {
    /// This is the path as the user knows it.
    pub path: PathBuf,
    /// Where its links lead. Dotfile managers link it.
    target: PathBuf,
    /// This is `None` for a missing file.
    pub bytes: Option<Vec<u8>>,
}

pub struct Backup {
    pub path: PathBuf,
    /// False where a file with the same contents is there already.
    pub is_new: bool,
}

pub fn path_in(account: &Path) -> PathBuf {
    account.join("settings.json")
}

/// Says whether [`OnDisk::choose_backup`] could have chosen this path.
pub fn is_backup_in(account: &Path, path: &Path) -> bool {
    let name = path.strip_prefix(account).ok().and_then(Path::to_str).unwrap_or_default();
    let number = name.strip_prefix("settings.json").and_then(|rest| rest.strip_suffix(".bak"));
    number.is_some_and(|number| number.chars().all(|char| char == '.' || char.is_ascii_digit()))
}

/// Unlike `canonicalize`, this also follows a link to a file that does not exist yet.
pub fn follow_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.with_file_name("").join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).last().unwrap_or_default()
}

impl OnDisk {
    pub fn read(account: &Path) -> Result<Self> {
        let path = path_in(account);
        let target = follow_links(&path);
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

    pub fn is_hard_linked(&self) -> bool {
        fs::metadata(&self.target).is_ok_and(|metadata| metadata.nlink() > 1)
    }

    /// `settings.json.bak`, or a numbered name: no backup is ever overwritten. `None` for a missing file.
    pub fn choose_backup(&self) -> Option<Backup> {
        self.bytes.as_ref()?;
        let numbered = (1..).map(|number| format!("{number}.bak"));
        std::iter::once("bak".to_owned()).chain(numbered).find_map(|extension| {
            let path = self.path.with_added_extension(extension);
            let is_new = fs::symlink_metadata(&path).is_err();
            let will_do = is_new || read(&path).is_ok_and(|bytes| bytes == self.bytes);
            will_do.then_some(Backup { path, is_new })
        })
    }

    pub fn write_backup(&self, backup: &Path) -> Result<()> {
        let write = || -> io::Result<()> {
            let draft = draft::beside(backup, self.bytes.as_deref().unwrap_or_default())?;
            draft.as_file().sync_all()?;
            draft.persist_noclobber(backup)?;
            Ok(())
        };
        write().with_context(|| format!("cannot write {}", backup.display()))
    }

    /// `None` removes the file. Returns false, with nothing changed, if someone else has written it since it was read.
    pub fn replace(&self, bytes: Option<&[u8]>) -> Result<bool> {
        let replaced = match (bytes, &self.bytes) {
            (None, _) => self.if_unchanged(|| fs::remove_file(&self.target)),
            (Some(bytes), None) => self.create(bytes),
            (Some(bytes), Some(_)) => self.rewrite(bytes),
        };
        replaced.with_context(|| format!("cannot write {}", self.path.display()))
    }

    fn create(&self, bytes: &[u8]) -> io::Result<bool> {
        let draft = draft::beside(&self.target, bytes)?;
        draft.as_file().sync_all()?;
        match draft.persist_noclobber(&self.target) {
            Ok(_) => Ok(true),
            Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => Ok(false),
            Err(failure) => Err(failure.error),
        }
    }

    fn rewrite(&self, bytes: &[u8]) -> io::Result<bool> {
        let Ok(metadata) = fs::metadata(&self.target) else { return Ok(false) };
        let in_place = || self.if_unchanged(|| overwrite(&self.target, bytes));
        // A rename would part it from its other hard links.
        if metadata.nlink() > 1 {
            return in_place();
        }
        let draft = match draft::beside(&self.target, bytes) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => return in_place(),
            draft => draft?,
        };
        // A rename would give another user's file to us.
        if fchown(draft.as_file(), Some(metadata.uid()), Some(metadata.gid())).is_err() {
            return in_place();
        }
        draft.as_file().set_permissions(metadata.permissions())?;
        draft.as_file().sync_all()?;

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

/// Rewrites a file in place, so that it is valid JSON after each step.
///
/// It first grows by padding. A full disk stops that step, before any of the contents have changed.
fn overwrite(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let file = OpenOptions::new().write(true).open(path)?;
    let old_length = file.metadata()?.len();
    let mut padded = bytes.to_vec();
    padded.resize(bytes.len().max(old_length as usize), PADDING);

    let growth = vec![PADDING; padded.len() - old_length as usize];
    if let Err(error) = file.write_all_at(&growth, old_length).and_then(|()| file.sync_data()) {
        file.set_len(old_length)?;
        return Err(error);
    }
    file.write_all_at(&padded, 0)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()
}

/// Returns `None` for a missing file.
pub fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match file::read(path, MAX_READ_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some),
    }
}
