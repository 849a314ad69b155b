//! Our own files: versioned JSON, private to the user, changed under `flock` and replaced by rename.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::fs::{AtFlags, Mode, OFlags, ResolveFlags};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// A larger record or registry entry is refused unread.
pub const MAX_BYTES: u64 = 1024 * 1024;
/// How long a writer waits for another. Each holds the lock for well under a millisecond.
pub const LOCK_TIMEOUT: Duration = Duration::from_secs(1);
pub const LOCK_SUFFIX: &str = ".lock";
/// A damaged file gets this extension, and a number.
const SET_ASIDE: &str = "damaged-";

/// The contents of one kind of file.
pub trait Format: Serialize + DeserializeOwned {
    /// A file with a later version is neither read nor replaced.
    const VERSION: u32;
    /// This says whether the file must survive a power cut. A record need not, since its process does not either.
    const IS_DURABLE: bool = false;
}

/// What to do with a file that is there, and is not in our format.
#[derive(Clone, Copy, PartialEq)]
pub enum IfDamaged {
    Replace,
    /// The file is kept under another name, which [`set_aside_copies`] finds.
    SetAside,
    Fail,
}

impl IfDamaged {
    fn passes_over(self, error: &io::Error) -> bool {
        match self {
            Self::Replace => error.kind() != ErrorKind::Unsupported,
            Self::SetAside => error.kind() == ErrorKind::InvalidData,
            Self::Fail => false,
        }
    }
}

/// Why a file has no contents to change.
#[derive(Clone, Copy, PartialEq)]
pub enum Lack {
    Missing,
    Damaged,
}

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u32,
    #[serde(flatten)]
    contents: &'a T,
}

#[derive(Deserialize)]
struct Header {
    version: u32,
}

pub enum Change<T> {
    Keep,
    Write(T),
    Delete,
}

/// Splits a path that leads into a sandbox, `/proc/PID/root/…`, into that root and the rest.
fn split_at_root(path: &Path) -> Option<(PathBuf, &Path)> {
    let root: PathBuf = path.components().take(4).collect();
    let rest = path.strip_prefix(&root).ok()?;
    (root.starts_with("/proc") && root.ends_with("root")).then_some((root, rest))
}

pub fn is_in_a_sandbox(path: &Path) -> bool {
    split_at_root(path).is_some()
}

/// Never blocks on a FIFO, and refuses all but a regular file. No link leads out of a sandbox's root.
pub fn open(path: &Path) -> io::Result<(File, fs::Metadata)> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = File::from(match split_at_root(path) {
        Some((root, rest)) => {
            let root = rustix::fs::open(root, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
            rustix::fs::openat2(
                root,
                rest,
                flags,
                Mode::empty(),
                ResolveFlags::IN_ROOT | ResolveFlags::NO_MAGICLINKS,
            )?
        }
        None => rustix::fs::open(path, flags, Mode::empty())?,
    });
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::new(ErrorKind::InvalidData, "not a regular file"));
    }
    Ok((file, metadata))
}

pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, metadata) = open(path)?;
    if metadata.len() > limit {
        return Err(io::Error::new(ErrorKind::InvalidData, format!("larger than {} kB", limit / 1024)));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The error for a later format version is `Unsupported`.
pub fn load<T: Format>(path: &Path) -> io::Result<T> {
    let bytes = read(path, MAX_BYTES)?;
    // serde's messages can quote the file, and these errors are logged.
    let broken = |_| io::Error::new(ErrorKind::InvalidData, "not in our format");
    let Header { version } = serde_json::from_slice(&bytes).map_err(broken)?;
    if version > T::VERSION {
        return Err(io::Error::new(
            ErrorKind::Unsupported,
            format!("in format {version}, from a later release"),
        ));
    }
    serde_json::from_slice(&bytes).map_err(broken)
}

pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// `decide` gets the file's contents, or the reason why a missing or damaged file has none. It is asked first
/// without the lock, so that keeping a file as it is writes nothing at all.
pub fn update<T: Format>(
    path: &Path,
    lock_timeout: Duration,
    if_damaged: IfDamaged,
    mut decide: impl FnMut(Result<T, Lack>) -> Change<T>,
) -> io::Result<()> {
    let look = || match load(path) {
        Ok(contents) => Ok(Ok(contents)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Err(Lack::Missing)),
        Err(error) if if_damaged.passes_over(&error) => Ok(Err(Lack::Damaged)),
        Err(error) => Err(error),
    };
    if let Change::Keep = decide(look()?) {
        return Ok(());
    }
    let mut lock = Lock::take(path, lock_timeout)?;
    let found = look()?;
    let must_set_aside = if_damaged == IfDamaged::SetAside && matches!(found, Err(Lack::Damaged));
    match decide(found) {
        Change::Keep => Ok(()),
        Change::Delete => fs::remove_file(path),
        Change::Write(contents) => {
            if must_set_aside {
                set_aside(path)?;
            }
            lock.replace(path, &encode(&contents)?, T::IS_DURABLE)
        }
    }
}

fn set_aside(path: &Path) -> io::Result<()> {
    let mut names = (1..).map(|number| path.with_added_extension(format!("{SET_ASIDE}{number}")));
    let free = names.find(|name| fs::symlink_metadata(name).is_err());
    fs::rename(path, free.unwrap_or_default())
}

/// Returns the damaged files that were once at this path.
pub fn set_aside_copies(path: &Path) -> Vec<PathBuf> {
    let is_a_copy = |other: &PathBuf| {
        let number = other.extension().and_then(|extension| extension.to_str()?.strip_prefix(SET_ASIDE));
        number.is_some_and(|number| number.parse::<u32>().is_ok()) && other.with_extension("") == path
    };
    let files = fs::read_dir(path.with_file_name("")).into_iter().flatten().flatten();
    files.map(|file| file.path()).filter(is_a_copy).collect()
}

pub fn encode<T: Format>(contents: &T) -> io::Result<Vec<u8>> {
    Ok(serde_json::to_vec(&Versioned { version: T::VERSION, contents })?)
}

/// Makes a file that is not JSON hold `bytes`, and writes nothing if it does already.
pub fn ensure(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    if read(path, MAX_BYTES).is_ok_and(|found| found == bytes) {
        return Ok(());
    }
    let mut lock = Lock::take(path, LOCK_TIMEOUT)?;
    lock.file.set_permissions(PermissionsExt::from_mode(mode))?;
    lock.replace(path, bytes, false)
}

/// Removes a file whose folder a sandbox can replace with a link at any moment. Such a link is an error.
pub fn remove_without_following(path: &Path) -> io::Result<()> {
    let (folder, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::InvalidInput)?;
    let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let folder = rustix::fs::open(folder, flags, Mode::empty())?;
    Ok(rustix::fs::unlinkat(folder, name, AtFlags::empty())?)
}

/// Removes the lock file that a killed writer left beside `path`.
pub fn clear_lock(path: &Path) -> io::Result<()> {
    Lock::take(path, Duration::ZERO).map(drop)
}

/// The lock file is also the draft, and the rename that publishes it takes it away: none is left behind.
struct Lock {
    file: File,
    path: Option<PathBuf>,
}

impl Lock {
    fn take(target: &Path, lock_timeout: Duration) -> io::Result<Self> {
        let path = target.with_added_extension(&LOCK_SUFFIX[1..]);
        let deadline = Instant::now() + lock_timeout;
        let mut options = OpenOptions::new();
        options.write(true).create(true).mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
        loop {
            let file = options.open(&path).or_else(|error| {
                match error.kind() {
                    ErrorKind::NotFound => create_private_folder(path.parent().unwrap_or(&path))?,
                    _ if fs::symlink_metadata(&path).is_ok_and(|found| !found.is_file()) => {
                        remove_stray(&path)?
                    }
                    _ => return Err(error),
                }
                options.open(&path)
            })?;
            match file.try_lock() {
                // The last holder renamed or removed the file that we opened, unless the path still names it.
                Ok(())
                    if fs::symlink_metadata(&path).map(|named| named.ino()).ok()
                        == Some(file.metadata()?.ino()) =>
                {
                    return Ok(Self { file, path: Some(path) });
                }
                Err(TryLockError::Error(error)) => return Err(error),
                _ if Instant::now() >= deadline => {
                    return Err(io::Error::new(ErrorKind::TimedOut, "another process holds its lock"));
                }
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(1)),
            }
        }
    }

    fn replace(&mut self, target: &Path, bytes: &[u8], is_durable: bool) -> io::Result<()> {
        let Some(draft) = &self.path else { return Ok(()) };
        self.file.write_all(bytes)?;
        self.file.set_len(bytes.len() as u64)?;
        // Under `sudo -E`, root writes to the user's folder, and the user could not read a file of root's.
        if rustix::process::geteuid().is_root()
            && let Some(Ok(folder)) = target.parent().map(fs::metadata)
            && self.file.metadata()?.nlink() == 1
        {
            let _ = std::os::unix::fs::fchown(&self.file, Some(folder.uid()), Some(folder.gid()));
        }
        if is_durable {
            self.file.sync_all()?;
        }
        fs::rename(draft, target).or_else(|error| match error.kind() {
            ErrorKind::IsADirectory => remove_stray(target).and_then(|()| fs::rename(draft, target)),
            _ => Err(error),
        })?;
        self.path = None;
        if is_durable {
            // Some file systems cannot sync a folder. The file is whole either way, as the old one or the new.
            let _ = File::open(target.with_file_name("")).and_then(|folder| folder.sync_all());
        }
        Ok(())
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if let Some(path) = &self.path {
            let _ = fs::remove_file(path);
        }
    }
}

/// A folder goes only if it is empty.
fn remove_stray(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|_| fs::remove_dir(path))
}
