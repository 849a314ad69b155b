//! The faults that the helper can see for itself, at no cost while nothing changes, for the panel to show.

use std::path::PathBuf;

use super::{Finding, hooks, sessions};
use crate::engine::FileCache;
use crate::kept::Kept;
use crate::paths::Paths;
use crate::setup::{Receipt, settings_io};

pub struct Problems {
    paths: Paths,
    /// Tells whether one of `files` has changed.
    versions: FileCache<()>,
    files: Vec<PathBuf>,
    present: usize,
    found: Vec<Finding>,
}

impl Problems {
    pub fn new(paths: &Paths) -> Self {
        let mut problems = Self {
            paths: paths.clone(),
            versions: FileCache::default(),
            files: Vec::new(),
            present: 0,
            found: Vec::new(),
        };
        problems.check();
        problems
    }

    /// Those that the findings depend on.
    pub fn files(&self) -> Vec<PathBuf> {
        self.files.clone()
    }

    pub fn now(&mut self, polling: bool) -> Vec<Finding> {
        let mut changed = false;
        let present = self.files.iter().filter_map(|file| {
            self.versions.get(file, |_, _| {
                changed = true;
                Some(())
            })
        });
        let present = present.count();
        self.versions.prune();
        if std::mem::replace(&mut self.present, present) != present || changed {
            self.check();
        }
        self.found.iter().cloned().chain([sessions::inotify(!polling)]).filter(Finding::is_fault).collect()
    }

    fn check(&mut self) {
        let paths = &self.paths;
        let (receipt, unreadable) = super::read_receipt(paths);
        let mut accounts: Vec<_> =
            receipt.accounts.keys().filter(|account| account.exists()).cloned().collect();
        if accounts.is_empty() {
            accounts.push(paths.account());
        }
        self.found = vec![hooks::binary(paths)];
        self.found.extend(accounts.iter().map(|account| hooks::account(paths, account, &receipt, None)));
        self.found.extend(unreadable);
        self.files =
            vec![Receipt::path(paths), hooks::installed_binary(paths).unwrap_or_else(|| paths.binary())];
        let with_hooks = accounts
            .iter()
            .filter(|account| receipt.accounts.get(*account).is_none_or(|account| !account.no_hooks));
        self.files.extend(with_hooks.map(|account| settings_io::path_in(account)));
    }
}
