//! Turns the extension on and off in GNOME's settings.
//!
//! `gnome-extensions enable` refuses an extension that the running Shell has not loaded, and the Shell
//! loads new ones only at login. The key that it would set is honoured then.

use std::path::Path;

use anyhow::{Result, ensure};
use futures_util::StreamExt;

use crate::session::DesktopSession;
use crate::{UUID, output_of};
use status_helper::bus;

const SHELL: &str = "org.gnome.shell";
const OURS: &str = "org.gnome.shell.extensions.claude-code-status";
pub const ENABLED: &str = "enabled-extensions";
pub const DISABLED: &str = "disabled-extensions";

/// The desktop's store of settings.
#[zbus::proxy(
    interface = "ca.desrt.dconf.Writer",
    default_service = "ca.desrt.dconf",
    default_path = "/ca/desrt/dconf/Writer/user"
)]
trait Dconf {
    #[zbus(signal)]
    fn notify(&self, prefix: String, changes: Vec<String>, tag: String);
}

/// Returns each item as gsettings spells it, with its quotes.
async fn list(session: &DesktopSession, key: &str) -> Result<Vec<String>> {
    let text = output_of(session.command("gsettings").args(["get", SHELL, key])).await?;
    let items = text.trim_start_matches("@as ").trim_start_matches('[').trim_end_matches(']').split(", ");
    Ok(items.filter(|item| !item.is_empty()).map(str::to_owned).collect())
}

/// Fails where GNOME Shell is not installed.
pub async fn is_listed(session: &DesktopSession, key: &str) -> Result<bool> {
    Ok(list(session, key).await?.contains(&format!("'{UUID}'")))
}

pub async fn set_listed(session: &DesktopSession, key: &str, listed: bool) -> Result<()> {
    let mut items = list(session, key).await?;
    let ours = format!("'{UUID}'");
    if items.contains(&ours) == listed {
        return Ok(());
    }
    items.retain(|item| *item != ours);
    items.extend(listed.then_some(ours));

    // gsettings exits 0 even where the value was lost, or went into a store that the desktop does not read.
    let mut changes = DconfProxy::new(&session.bus).await?.receive_notify().await?;
    output_of(session.command("gsettings").args(["set", SHELL, key, &format!("[{}]", items.join(", "))]))
        .await?;
    let announced = async {
        while let Some(change) = changes.next().await {
            if change.args().is_ok_and(|change| change.prefix.ends_with(key)) {
                return true;
            }
        }
        false
    };
    let is_confirmed = tokio::time::timeout(bus::TIMEOUT, announced).await.unwrap_or(false);
    ensure!(is_confirmed, "the desktop did not confirm the change to its setting {key}");
    Ok(())
}

/// Forgets the extension's own settings.
pub async fn reset_settings(session: &DesktopSession, extension: &Path) -> Result<()> {
    let mut gsettings = session.command("gsettings");
    gsettings.arg("--schemadir").arg(extension.join("schemas")).args(["reset-recursively", OURS]);
    output_of(&mut gsettings).await.map(drop)
}
