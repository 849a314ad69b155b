//! The faults that the helper can see for itself, at no cost while nothing changes, for the panel to show.

use std::path::PathBuf;

use status_source::{Changes, Reader, Reading};
use status_store::{Paths, Receipt, Stored};

use super::hooks;
use crate::settings_io;
use status_model::Finding;

struct Problems {
    paths: Paths,
    /// The findings depend on these files.
    files: Vec<PathBuf>,
}

pub fn set_up_check(paths: &Paths) -> Box<dyn Reader<Output = Vec<Finding>>> {
    Box::new(Problems { paths: paths.clone(), files: Vec::new() })
}

impl Reader for Problems {
    type Output = Vec<Finding>;

    fn paths(&self) -> Vec<PathBuf> {
        self.files.clone()
    }

    fn read(&mut self, _: &Changes) -> Reading<Vec<Finding>> {
        let paths = &self.paths;
        let receipt = Receipt::read(paths).unwrap_or_default();
        let mut accounts: Vec<_> =
            receipt.accounts.keys().filter(|account| account.exists()).cloned().collect();
        if accounts.is_empty() {
            accounts.push(status_claude::account::current(paths));
        }
        let mut found = vec![hooks::binary(paths)];
        found.extend(accounts.iter().map(|account| hooks::account(paths, account, &receipt, None)));
        found.extend(super::unwritable_folder(paths));
        found.retain(Finding::is_fault);

        self.files = vec![paths.kept(), hooks::installed_binary(paths).unwrap_or_else(|| paths.binary())];
        let has_hooks =
            |account: &&PathBuf| receipt.accounts.get(*account).is_none_or(|account| !account.no_hooks);
        self.files.extend(accounts.iter().filter(has_hooks).map(|account| settings_io::path_in(account)));
        Reading::of(Some(found))
    }
}
