//! One run of `install` or `uninstall`.
//!
//! Either can be killed at any moment. So a run holds one lock from start to end, and saves what it is
//! about to do in the receipt before it does it. The next run then knows what to finish or undo.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use crate::report::Report;
use crate::{draft, settings_io};
use status_store::Paths;
use status_store::Stored;
use status_store::receipt::{AccountReceipt, Receipt};

/// How long a run waits for another.
const LOCK_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Run<'a> {
    pub paths: &'a Paths,
    pub receipt: Receipt,
    pub report: Report,
    _lock: File,
}

impl<'a> Run<'a> {
    pub fn begin(paths: &'a Paths, dry_run: bool) -> Result<Self> {
        let report = Report::new(dry_run);
        let lock = lock_home(&paths.home, &report)?;
        let receipt = Receipt::load(paths).context(
            "nothing was changed, because the list of your accounts and choices is needed. \
             Mend that file, or delete it and name your accounts again with `install --config-dir`",
        )?;
        let run = Self { paths, receipt, report, _lock: lock };
        if !dry_run {
            run.remove_drafts();
        }
        Ok(run)
    }

    pub fn account(&mut self, folder: &Path) -> &mut AccountReceipt {
        self.receipt.accounts.entry(folder.to_owned()).or_default()
    }

    /// Notes which folders on the way to `folder` are missing, so that `uninstall` removes just those.
    pub fn plan_folder(&mut self, folder: &Path) {
        let missing = folder.ancestors().take_while(|folder| !folder.exists());
        self.receipt.folders.extend(missing.map(Path::to_owned));
    }

    pub fn save(&mut self) -> Result<()> {
        if self.report.dry_run {
            return Ok(());
        }
        let state = self.paths.default_state();
        let parent = state.parent().unwrap_or(&state);
        self.plan_folder(parent);
        fs::create_dir_all(parent).with_context(|| format!("cannot create {}", parent.display()))?;
        Receipt::edit(self.paths, |kept| kept.clone_from(&self.receipt))?;
        let path = Receipt::path(self.paths);
        match File::open(&path) {
            Ok(file) => file.sync_all().with_context(|| format!("cannot write {}", path.display())),
            // An empty receipt needs no file.
            Err(_) => Ok(()),
        }
    }

    /// Removes the folders that `install` created. One that others have put files in stays.
    pub fn remove_empty_folders(&self) {
        // Children sort after their parents.
        for folder in self.receipt.folders.iter().rev() {
            let _ = fs::remove_dir(folder);
        }
    }

    /// Clears up after a run that was killed.
    fn remove_drafts(&self) {
        let settings = self.receipt.accounts.keys().map(|account| settings_io::path_in(account));
        let settings_and_targets = settings.flat_map(|path| [settings_io::follow_links(&path), path]);
        let mut folders: Vec<PathBuf> = settings_and_targets
            .chain(self.receipt.files.iter().cloned())
            .filter_map(|file| Some(file.parent()?.to_owned()))
            .collect();
        folders.push(self.paths.default_state());
        folders.dedup();
        for folder in folders {
            draft::remove_all_in(&folder);
        }
    }
}

/// The lock is on the home folder itself. That needs no room on the disk, and leaves no file behind.
fn lock_home(home: &Path, report: &Report) -> Result<File> {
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
            report.note("Waiting for another `install` or `uninstall` to finish");
            has_said_so = true;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}
