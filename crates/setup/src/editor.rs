//! The companion extension for VS Code and its forks. Each editor's own command installs and removes it.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use status_model::Digest;
use status_store::Paths;
use tokio::process::Command;

use crate::run::Run;
use crate::{draft, on_path, output_within};

const ARCHIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/companion.vsix"));
const ID: &str = "claude-code-status.companion";
/// Each editor's command, and the folder below the home folder that holds its `extensions`.
const EDITORS: [(&str, &str); 7] = [
    ("code", ".vscode"),
    ("code-insiders", ".vscode-insiders"),
    ("code-oss", ".vscode-oss"),
    ("codium", ".vscode-oss"),
    ("cursor", ".cursor"),
    ("windsurf", ".windsurf"),
    ("code-server", ".local/share/code-server"),
];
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
        if !run.report.dry_run {
            run.receipt.editors.retain(|known, _| on_path(known).as_ref() != Some(&editor));
            run.receipt.editors.insert(editor.clone(), None);
            run.save()?;
            let archive = draft::ending_in(".vsix", &run.paths.kept(), ARCHIVE)?;
            let mut command = Command::new(&editor);
            let installed =
                output_within(command.arg("--install-extension").arg(archive.path()), TIMEOUT).await;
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
    for editor in run.receipt.editors.clone().into_keys().filter_map(on_path) {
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

/// The name of a known editor that `command` ends in, if that editor's own folder holds the companion.
pub(crate) fn name_if_it_has_companion(paths: &Paths, command: &Path) -> Option<&'static str> {
    let (name, folder) = EDITORS.into_iter().find(|(name, _)| command.ends_with(name))?;
    let mut extensions = std::fs::read_dir(paths.home.join(folder).join("extensions")).ok()?.flatten();
    extensions.any(|extension| extension.file_name().to_string_lossy().starts_with(ID)).then_some(name)
}
