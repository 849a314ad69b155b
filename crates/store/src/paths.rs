//! Where everything of ours is.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::{NAME, is_same_file};

#[derive(Clone)]
pub struct Paths {
    pub home: PathBuf,
}

/// An empty or relative value counts as unset.
pub fn folder_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

impl Paths {
    pub fn find() -> Result<Self> {
        Ok(Self {
            home: env::home_dir()
                .filter(|home| home.is_absolute())
                .context("HOME is not set to an absolute path")?,
        })
    }

    pub fn is_home(&self, folder: impl AsRef<Path>) -> bool {
        is_same_file(folder.as_ref(), &self.home)
    }

    /// Where a hook with this environment puts its records.
    pub fn state(&self) -> PathBuf {
        folder_variable("XDG_STATE_HOME").map_or_else(|| self.default_state(), |folder| folder.join(NAME))
    }

    /// The one folder that a terminal and the desktop session agree on, whichever has `XDG_STATE_HOME`.
    pub fn default_state(&self) -> PathBuf {
        self.home.join(".local/state").join(NAME)
    }

    /// Settings, marks, machines and what `install` did.
    ///
    /// A sandbox's hooks must write to the state folder, so nothing that we act on can be there. Whoever can
    /// write to `~/.local/share` can already add a service or an extension. `XDG_DATA_HOME` does not move it,
    /// because a terminal and the desktop may disagree on that.
    pub fn kept(&self) -> PathBuf {
        self.home.join(".local/share").join(NAME)
    }

    /// Holds a link to each other state folder in use.
    pub fn state_links(&self) -> PathBuf {
        self.default_state().join("elsewhere")
    }

    pub fn state_folders(&self) -> Vec<PathBuf> {
        let links = std::fs::read_dir(self.state_links()).into_iter().flatten().flatten();
        let linked = links
            .filter_map(|link| std::fs::read_link(link.path()).ok())
            .filter(|folder| folder.ends_with(NAME));
        let mut folders: Vec<_> = linked.chain([self.default_state(), self.state()]).collect();
        folders.sort();
        folders.dedup();
        folders
    }

    pub fn data(&self) -> PathBuf {
        folder_variable("XDG_DATA_HOME").unwrap_or_else(|| self.home.join(".local/share"))
    }

    pub fn config(&self) -> PathBuf {
        folder_variable("XDG_CONFIG_HOME").unwrap_or_else(|| self.home.join(".config"))
    }

    /// Returns our program for a desktop entry, whose `PATH` often lacks `~/.local/bin`. A path that would need quoting
    /// is not used, since each such file has rules of its own for that.
    pub fn binary_as_a_word(&self) -> String {
        let is_plain = |path: &&str| path.chars().all(|char| char.is_alphanumeric() || "/._-".contains(char));
        let is_packaged = env::current_exe().is_ok_and(|own| own.starts_with("/usr"));
        let binary = self.binary();
        binary.to_str().filter(is_plain).filter(|_| !is_packaged).unwrap_or(NAME).to_owned()
    }

    pub fn binary(&self) -> PathBuf {
        self.home.join(".local/bin").join(NAME)
    }
}
