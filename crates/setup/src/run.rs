//! One run of `install` or `uninstall`.
//!
//! Either can be killed at any moment. So a run holds one lock from start to end, and saves what it is
//! about to do in the receipt before it does it. The next run then knows what to finish or undo.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use status_machine::bootstrap::COPY_PREFIX;

use crate::printer::Printer;
use crate::{draft, import, settings_io};
use status_store::receipt::{AccountReceipt, Receipt};
use status_store::{NAME, Paths, Stored, file};

/// How long a run waits for another.
const LOCK_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Run<'a> {
    pub paths: &'a Paths,
    pub receipt: Receipt,
    pub printer: Printer,
    _lock: File,
}

impl<'a> Run<'a> {
    pub fn begin(paths: &'a Paths, dry_run: bool) -> Result<Self> {
        let printer = Printer::new(dry_run);
        let lock = lock_home(&paths.home, &printer)?;
        // A dry run comes before the import.
        let loaded =
            if import::is_pending(paths) { Ok(import::receipt(paths)?) } else { Receipt::load(paths) };
        let receipt = loaded.context(
            "nothing was changed, because the list of your accounts and choices is needed. \
             Mend that file, or delete it and name your accounts again with `install --config-dir`",
        )?;
        let run = Self { paths, receipt, printer, _lock: lock };
        if !dry_run {
            run.remove_drafts();
        }
        Ok(run)
    }

    pub fn account(&mut self, folder: &Path) -> &mut AccountReceipt {
        self.receipt.accounts.entry(self.receipt.key_of(folder)).or_default()
    }

    /// Notes which folders on the way to `folder` are missing, so that `uninstall` removes just those.
    pub fn plan_folder(&mut self, folder: &Path) {
        let missing = folder.ancestors().take_while(|folder| !folder.exists());
        self.receipt.folders.extend(missing.map(Path::to_owned));
    }

    pub fn save(&mut self) -> Result<()> {
        if self.printer.dry_run {
            return Ok(());
        }
        // The state folder must be there before a sandbox can be given it.
        for folder in [self.paths.kept(), self.paths.default_state()] {
            let parent = folder.parent().unwrap_or(&folder);
            self.plan_folder(parent);
            let created = fs::create_dir_all(parent).and_then(|()| file::create_private_folder(&folder));
            created.with_context(|| format!("cannot create {}", folder.display()))?;
        }
        Receipt::edit(self.paths, |kept| kept.clone_from(&self.receipt))
    }

    /// Removes the folders that `install` created. One that others have put files in stays.
    pub fn remove_empty_folders(&self) {
        // Children sort after their parents.
        self.receipt.folders.iter().rev().for_each(|folder| self.remove_if_empty(folder));
    }

    pub fn remove_if_empty(&self, folder: &Path) {
        if !self.printer.dry_run {
            let _ = fs::remove_dir(folder);
        } else if fs::symlink_metadata(folder).is_ok_and(|found| found.is_dir()) {
            self.printer.note(format_args!("Would remove {}, if it is then empty", shown(folder)));
        }
    }

    pub fn remove(&self, files: &[PathBuf]) -> Result<()> {
        self.remove_by(|path| fs::remove_file(path), files)
    }

    /// Removes files whose folder a sandbox can replace with a link.
    pub fn remove_from_state(&self, files: &[PathBuf]) -> Result<()> {
        self.remove_by(file::remove_without_following, files)
    }

    /// A dry run names each file instead. A folder in a file's place is not ours, and stays.
    fn remove_by(&self, unlink: fn(&Path) -> io::Result<()>, files: &[PathBuf]) -> Result<()> {
        for path in files.iter().filter(|path| fs::symlink_metadata(path).is_ok_and(|found| !found.is_dir()))
        {
            if self.printer.dry_run {
                self.printer.note(format_args!("Would remove {}", shown(path)));
            } else if let Err(error) = unlink(path)
                && error.kind() != io::ErrorKind::NotFound
            {
                bail!("cannot remove {}: {error}", shown(path));
            }
        }
        Ok(())
    }

    /// Clears up after a run that was killed.
    fn remove_drafts(&self) {
        let settings = self.receipt.accounts.keys().map(|account| settings_io::path_in(account));
        let settings_and_targets = settings.flat_map(|path| [settings_io::follow_links(&path), path]);
        let mut folders: Vec<PathBuf> = settings_and_targets
            .chain(self.receipt.files.iter().cloned())
            .filter_map(|file| Some(file.parent()?.to_owned()))
            .collect();
        folders.push(self.paths.kept());
        folders.dedup();
        for folder in folders {
            draft::remove_all_in(&folder);
        }
    }

    /// Removes what another machine's `machine add --install` left when it was killed.
    pub fn remove_copies(&self) -> Result<()> {
        let is_a_copy = |entry: &fs::DirEntry| {
            let has_our_name = entry.file_name().as_encoded_bytes().starts_with(COPY_PREFIX.as_bytes());
            has_our_name && entry.file_type().is_ok_and(|kind| kind.is_dir())
        };
        for folder in fs::read_dir(&self.paths.home)?.flatten().filter(is_a_copy) {
            self.remove_from_state(&[folder.path().join(NAME)])?;
            self.remove_if_empty(&folder.path());
        }
        Ok(())
    }
}

/// A sandbox can choose the name of a state folder.
fn shown(path: &Path) -> String {
    path.to_string_lossy().replace(char::is_control, "\u{fffd}")
}

/// The lock is on the home folder itself. That needs no room on the disk, and leaves no file behind.
fn lock_home(home: &Path, printer: &Printer) -> Result<File> {
    let folder = File::open(home).with_context(|| format!("cannot open {}", home.display()))?;
    let deadline = Instant::now() + LOCK_TIMEOUT;
    let mut has_said_so = false;
    loop {
        match folder.try_lock() {
            Ok(()) => return Ok(folder),
            Err(TryLockError::Error(error)) => bail!("cannot lock {}: {error}", home.display()),
            Err(TryLockError::WouldBlock) if Instant::now() > deadline => {
                bail!("another `install` or `uninstall` is still running, so nothing was changed")
            }
            Err(TryLockError::WouldBlock) => {}
        }
        if !has_said_so {
            printer.note("Waiting for another `install` or `uninstall` to finish");
            has_said_so = true;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}
