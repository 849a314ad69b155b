//! Which Claude Code will read the hooks. One that is too old for an event skips the whole of `settings.json`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use status_claude::Version;
use status_store::Paths;
use tokio::process::Command;

use crate::{on_path, output_of};

/// Where its installers put it, below the home folder. A remote command has none of these on its `PATH`.
const USUAL_FOLDERS: [&str; 6] =
    [".claude/local", ".npm-global/bin", ".bun/bin", ".volta/bin", ".local/share/pnpm", ".nix-profile/bin"];

/// The oldest of those that the user may run.
pub(crate) async fn oldest(paths: &Paths) -> Option<Version> {
    let mut programs: BTreeSet<PathBuf> = on_path("claude").into_iter().collect();
    let mut folders = vec![paths.home.join(".local/bin")];
    if programs.is_empty() {
        let nodes = std::fs::read_dir(paths.home.join(".nvm/versions/node")).into_iter().flatten().flatten();
        folders.extend(nodes.map(|node| node.path().join("bin")));
        folders.extend(USUAL_FOLDERS.map(|folder| paths.home.join(folder)));
    }
    programs.extend(folders.iter().map(|folder| folder.join("claude")).filter(|program| program.is_file()));

    let mut versions = Vec::new();
    for program in programs {
        // A copy from npm needs the `node` that lies beside it.
        let mut path = program.with_file_name("").into_os_string();
        path.push(":");
        path.push(std::env::var_os("PATH").unwrap_or_default());
        let printed = output_of(Command::new(program).arg("--version").env("PATH", path)).await;
        versions.extend(printed.ok().and_then(|text| Version::parse(&text)));
    }
    versions.into_iter().min()
}
