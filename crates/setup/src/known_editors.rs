//! VS Code and its forks.

use std::path::Path;

use status_store::Paths;

/// This is the id of our companion extension.
pub(crate) const ID: &str = "claude-code-status.companion";
/// Each pair is an editor's command, and the folder below the home folder that holds its `extensions`.
pub(crate) const EDITORS: [(&str, &str); 7] = [
    ("code", ".vscode"),
    ("code-insiders", ".vscode-insiders"),
    ("code-oss", ".vscode-oss"),
    ("codium", ".vscode-oss"),
    ("cursor", ".cursor"),
    ("windsurf", ".windsurf"),
    ("code-server", ".local/share/code-server"),
];

/// The name of a known editor that `command` ends in, if that editor's own folder holds the companion.
pub(crate) fn name_if_it_has_companion(paths: &Paths, command: &Path) -> Option<&'static str> {
    let (name, folder) = EDITORS.into_iter().find(|(name, _)| command.ends_with(name))?;
    let mut extensions = std::fs::read_dir(paths.home.join(folder).join("extensions")).ok()?.flatten();
    extensions.any(|extension| extension.file_name().to_string_lossy().starts_with(ID)).then_some(name)
}
