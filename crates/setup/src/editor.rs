//! The companion extension for VS Code and its forks. Each editor's own command installs and removes it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use status_model::Digest;
use tokio::process::Command;

use crate::run::Run;
use crate::{draft, output_within};

const ARCHIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/companion.vsix"));
const ID: &str = "claude-code-status.companion";
const EDITORS: [&str; 7] =
    ["code", "code-insiders", "code-oss", "codium", "cursor", "windsurf", "code-server"];
const TIMEOUT: Duration = Duration::from_secs(60);

/// Upgrades it where it is installed. If `is_asked_for`, also puts it in every editor on `PATH`.
pub async fn install(run: &mut Run<'_>, is_asked_for: bool) -> Result<()> {
    let current = Some(Digest::of(ARCHIVE));
    let outdated =
        run.receipt.editors.iter().filter(|(editor, digest)| **digest != current && editor.exists());
    let mut editors: Vec<_> = outdated.map(|(editor, _)| editor.clone()).collect();
    if is_asked_for {
        editors = EDITORS.into_iter().filter_map(on_path).collect();
        ensure!(!editors.is_empty(), "no editor was found on PATH. These are known: {}", EDITORS.join(", "));
    }
    for editor in editors {
        if !run.report.dry_run {
            run.receipt.editors.insert(editor.clone(), None);
            run.save()?;
            let folder = draft::folder_in(&run.paths.default_state())?;
            let archive = folder.path().join("companion.vsix");
            std::fs::write(&archive, ARCHIVE)?;
            let installed =
                output_within(Command::new(&editor).arg("--install-extension").arg(archive), TIMEOUT).await;
            if run.report.check(installed.context("the companion was not installed")).is_none() {
                continue;
            }
            run.receipt.editors.insert(editor.clone(), current);
        }
        run.report.step(
            "Installed",
            "install",
            format_args!("the companion extension in {}", editor.display()),
        );
    }
    Ok(())
}

pub async fn uninstall(run: &mut Run<'_>) {
    for editor in run.receipt.editors.clone().into_keys().filter(|editor| editor.exists()) {
        let removed = remove_from(run, &editor).await;
        let advice = || format!("remove the extension {ID} from {} yourself", editor.display());
        run.report.check(removed.with_context(advice));
    }
}

async fn remove_from(run: &Run<'_>, editor: &Path) -> Result<()> {
    let installed = output_within(Command::new(editor).arg("--list-extensions"), TIMEOUT).await?;
    if installed.lines().all(|line| line != ID) {
        return Ok(());
    }
    if !run.report.dry_run {
        output_within(Command::new(editor).args(["--uninstall-extension", ID]), TIMEOUT).await?;
    }
    run.report.step("Removed", "remove", format_args!("the companion extension from {}", editor.display()));
    Ok(())
}

fn on_path(program: &str) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    std::env::split_paths(&path)
        .map(|folder| folder.join(program))
        .find(|file| file.is_absolute() && file.is_file())
}
