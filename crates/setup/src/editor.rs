//! The companion extension for VS Code and its forks. Each editor's own command installs and removes it.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use status_model::Digest;
use tokio::process::Command;

use crate::known_editors::{EDITORS, ID};
use crate::run::Run;
use crate::{draft, on_path, output_within};

const ARCHIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/companion.vsix"));
const TIMEOUT: Duration = Duration::from_secs(60);

/// Upgrades it where it is installed. If `is_asked_for`, also puts it in every editor on `PATH`.
pub async fn install(run: &mut Run<'_>, is_asked_for: bool) -> Result<()> {
    let current = Some(Digest::of(ARCHIVE));
    let outdated = run.receipt.editors.iter().filter(|(_, digest)| **digest != current);
    let mut editors: Vec<_> = outdated.filter_map(|(editor, _)| on_path(editor)).collect();
    if is_asked_for {
        let names = EDITORS.map(|(name, _)| name);
        editors = names.into_iter().filter_map(on_path).collect();
        ensure!(!editors.is_empty(), "no editor was found on PATH. These are known: {}", names.join(", "));
    }
    for editor in editors {
        if !run.printer.dry_run {
            run.receipt.editors.retain(|known, _| on_path(known).as_ref() != Some(&editor));
            run.receipt.editors.insert(editor.clone(), None);
            run.save()?;
            let archive = draft::ending_in(".vsix", &run.paths.kept(), ARCHIVE)?;
            let mut command = Command::new(&editor);
            let installed =
                output_within(command.arg("--install-extension").arg(archive.path()), TIMEOUT).await;
            if run.printer.check(installed.context("the companion was not installed")).is_none() {
                continue;
            }
            run.receipt.editors.insert(editor.clone(), current);
        }
        run.printer.step(
            "Installed",
            "install",
            format_args!("the companion extension in {}", editor.display()),
        );
    }
    Ok(())
}

pub async fn uninstall(run: &mut Run<'_>) {
    for editor in run.receipt.editors.clone().into_keys().filter_map(on_path) {
        let removed = remove_from(run, &editor).await;
        let advice = || format!("remove the extension {ID} from {} yourself", editor.display());
        run.printer.check(removed.with_context(advice));
    }
}

async fn remove_from(run: &Run<'_>, editor: &Path) -> Result<()> {
    let installed = output_within(Command::new(editor).arg("--list-extensions"), TIMEOUT).await?;
    if installed.lines().all(|line| line != ID) {
        return Ok(());
    }
    if !run.printer.dry_run {
        output_within(Command::new(editor).args(["--uninstall-extension", ID]), TIMEOUT).await?;
    }
    run.printer.step("Removed", "remove", format_args!("the companion extension from {}", editor.display()));
    Ok(())
}
