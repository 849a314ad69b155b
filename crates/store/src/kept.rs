//! The files in the kept folder. They outlive the helper, and are the same for every reader.

use std::path::{Path, PathBuf};

use anyhow::Result;
use status_model::{Ages, Finding, Roster, Settings};

use crate::file::{self, Format};
use crate::{Agents, Dismissals, Heard, Machines, Outbox, Paths, Receipt, Seen, Snoozes, Stored};

/// Version 0.3.0 made these files. Nothing reads them, and `uninstall` removes them.
const FORMER_FILES: [&str; 4] = ["round.json", "far-round.json", "jump-turn", "links"];
/// What a link's ssh reads ahead of the user's own configuration.
pub const SSH_CONFIG: &str = "ssh_config";
/// What a link's proxy or command gets when it runs `ssh`.
pub const SSH_SHIM: &str = "ssh";
/// The hook copies raw events to this file, for as long as the user keeps one there.
pub const DEBUG_LOG: &str = "debug";

/// Each file has a format version of its own, so that a change to one leaves the others readable.
macro_rules! stored {
    ($($contents:ty: $file:literal, version $version:literal $(, fails safe by $change:expr)?;)+) => {
        $(
            impl Format for $contents {
                const VERSION: u32 = $version;
                const IS_DURABLE: bool = true;
            }

            impl Stored for $contents {
                const FILE: &str = $file;

                $(fn fail_safe(&mut self) {
                    $change(self);
                })?
            }
        )+

        /// Every file that we may have made in a kept folder, locks included.
        pub fn kept_files_in(folder: &Path) -> Vec<PathBuf> {
            let names = [$($file,)+ SSH_CONFIG, SSH_SHIM, DEBUG_LOG].into_iter().chain(FORMER_FILES);
            let with_lock = |name| [folder.join(name), folder.join(format!("{name}{}", file::LOCK_SUFFIX))];
            let set_aside = [$($file),+].into_iter().flat_map(|name| file::set_aside_copies(&folder.join(name)));
            names.flat_map(with_lock).chain(set_aside).collect()
        }

        /// Returns each file's path, and whether it can be read.
        fn check_all(paths: &Paths) -> Vec<(PathBuf, Result<()>)> {
            vec![$((<$contents>::path(paths), <$contents>::load(paths).map(drop))),+]
        }
    };
}

stored! {
    Settings: "settings.json", version 1, fails safe by hide_details;
    Dismissals: "dismissals.json", version 1;
    Seen: "seen.json", version 1;
    Snoozes: "snoozes.json", version 1;
    Outbox: "outbox.json", version 1;
    Heard: "heard.json", version 1;
    Ages: "ages.json", version 1;
    Roster: "roster.json", version 1;
    Agents: "agents.json", version 1;
    Machines: "machines.json", version 1;
    Receipt: "install.json", version 1;
}

/// The user may have asked for that in the file that cannot be read.
fn hide_details(settings: &mut Settings) {
    settings.hide_details = true;
}

/// Returns a fault for each kept file that cannot be read, and for each that has been set aside. What such a file
/// held is missing, so it must never pass for an empty one.
pub fn unreadable_files(paths: &Paths) -> Vec<Finding> {
    let fault = |message: String, fix: &str| Finding::fault("files", "file-unreadable", message, fix);
    let mut faults = Vec::new();
    for (path, read) in check_all(paths) {
        let fix = if path == Receipt::path(paths) {
            "Mend the file, or delete it and run `install` with your accounts and choices"
        } else {
            "Mend the file, or delete it"
        };
        faults.extend(read.err().map(|error| fault(format!("{error:#}"), fix)));
        for copy in file::set_aside_copies(&path) {
            let message = format!("a damaged file was set aside as {}", copy.display());
            faults
                .push(fault(message, "Add again what it held, such as machines or settings, and delete it"));
        }
    }
    faults
}
