//! The files in the kept folder. They outlive the helper, and are the same for every reader.

use std::path::{Path, PathBuf};

use anyhow::Result;
use status_model::{Ages, Settings};

use crate::file::{self, Format};
use crate::{Agents, Dismissals, Heard, Machines, Outbox, Paths, Receipt, Seen, Snoozes, Stored};

/// The round of jumps, whose format is the crate `visit`'s.
pub const ROUND: &str = "round.json";
/// The same for the panes that another machine's round has switched here.
pub const FAR_ROUND: &str = "far-round.json";
/// Commands that jump take turns by a lock on this empty file.
pub const JUMP_TURN: &str = "jump-turn";
/// What a link's ssh reads ahead of the user's own configuration.
pub const SSH_CONFIG: &str = "ssh_config";
/// What a link's proxy or command gets when it runs `ssh`.
pub const SSH_SHIM: &str = "ssh";
/// Through this, commands use the links of a `watch`, where there is no runtime folder.
pub const LINKS_SOCKET: &str = "links";
/// The hook copies raw events to this file, for as long as the user keeps one there.
pub const DEBUG_LOG: &str = "debug";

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
            let names = [$($file,)+ ROUND, FAR_ROUND, JUMP_TURN, SSH_CONFIG, SSH_SHIM, LINKS_SOCKET, DEBUG_LOG];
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
    Snoozes: "snoozes.json", version 1;
    Outbox: "outbox.json", version 1;
    Heard: "heard.json", version 1;
    Ages: "ages.json", version 1;
    Agents: "agents.json", version 1;
    Machines: "machines.json", version 1;
    Receipt: "install.json", version 1;
}
