//! Turns the extension on and off in GNOME's settings.
//!
//! `gnome-extensions enable` refuses an extension that the running Shell has not loaded, and the Shell
//! loads new ones only at login. The key that it would set is honoured then.

use std::path::Path;

use anyhow::{Result, ensure};
use tokio::process::Command;

use super::{UUID, run};

const SHELL: &str = "org.gnome.shell";
const OURS: &str = "org.gnome.shell.extensions.claude-code-status";
pub const ENABLED: &str = "enabled-extensions";
pub const DISABLED: &str = "disabled-extensions";

/// Each item as gsettings spells it, quotes included.
async fn list(key: &str) -> Result<Vec<String>> {
    let text = run(Command::new("gsettings").args(["get", SHELL, key])).await?;
    let items = text.trim_start_matches("@as ").trim_start_matches('[').trim_end_matches(']').split(", ");
    Ok(items.filter(|item| !item.is_empty()).map(str::to_owned).collect())
}

/// Fails where GNOME Shell is not installed.
pub async fn is_listed(key: &str) -> Result<bool> {
    Ok(list(key).await?.contains(&format!("'{UUID}'")))
}

pub async fn set_listed(key: &str, listed: bool) -> Result<()> {
    let (mut items, ours) = (list(key).await?, format!("'{UUID}'"));
    if items.contains(&ours) == listed {
        return Ok(());
    }
    items.retain(|item| *item != ours);
    items.extend(listed.then_some(ours));
    run(Command::new("gsettings").args(["set", SHELL, key, &format!("[{}]", items.join(", "))])).await?;
    // gsettings exits 0 even where dconf could not save the value.
    ensure!(is_listed(key).await? == listed, "GNOME did not save its setting {key}");
    Ok(())
}

/// Forgets the extension's own settings.
pub async fn reset_settings(extension: &Path) -> Result<()> {
    run(Command::new("gsettings")
        .arg("--schemadir")
        .arg(extension.join("schemas"))
        .args(["reset-recursively", OURS]))
    .await
    .map(drop)
}
