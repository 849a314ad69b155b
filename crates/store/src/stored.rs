//! The files in the kept folder. They outlive the helper, and are the same for every reader.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use status_model::{Ages, Settings};

use crate::file::{self, Change, Format, IfDamaged};
use crate::{Dismissals, Paths, Seen};

/// What a link's ssh reads ahead of the user's own configuration.
pub const SSH_CONFIG: &str = "ssh_config";
/// What a link's proxy or command gets when it runs `ssh`.
pub const SSH_SHIM: &str = "ssh";
/// The hook copies raw events to this file, for as long as the user keeps one there.
pub const DEBUG_LOG: &str = "debug";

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

/// Each file has a format version of its own, so that a change to one leaves the others readable.
macro_rules! stored {
    ($($contents:ty: $file:literal, version $version:literal;)+) => {
        $(
            impl Format for $contents {
                const VERSION: u32 = $version;
            }

            impl Stored for $contents {
                const FILE: &str = $file;
            }
        )+

        /// Every file that we may have made in a kept folder, locks included.
        pub fn kept_files_in(folder: &Path) -> Vec<PathBuf> {
            let names = [$($file,)+ SSH_CONFIG, SSH_SHIM, DEBUG_LOG];
            let with_lock = |name| [folder.join(name), folder.join(format!("{name}{}", file::LOCK_SUFFIX))];
            names.into_iter().flat_map(with_lock).collect()
        }

        /// Each file's path, and whether it can be read.
        pub fn check_all(paths: &Paths) -> Vec<(PathBuf, Result<()>)> {
            vec![$((<$contents>::path(paths), <$contents>::load(paths).map(drop))),+]
        }
    };
}

stored! {
    Settings: "settings.json", version 1;
    Dismissals: "dismissals.json", version 1;
    Seen: "seen.json", version 1;
    Ages: "ages.json", version 1;
    crate::Agents: "agents.json", version 1;
    crate::Machines: "machines.json", version 1;
    crate::Receipt: "install.json", version 1;
}
