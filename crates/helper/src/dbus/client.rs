//! The helper as `install` and `doctor` see it on the bus.

use anyhow::Result;
use status_process::{Process, terminate};
use zbus::Connection;

use crate::bus::{self, NAME};

#[zbus::proxy(
    interface = "org.gnome.Shell.Extensions.ClaudeCodeStatus1",
    default_service = "org.gnome.Shell.Extensions.ClaudeCodeStatus",
    default_path = "/org/gnome/Shell/Extensions/ClaudeCodeStatus"
)]
trait Helper {
    #[zbus(property(emits_changed_signal = "false"))]
    fn version(&self) -> zbus::Result<String>;
    #[zbus(property(emits_changed_signal = "false"))]
    fn shell_taken_shortcuts(&self) -> zbus::Result<Vec<String>>;
}

/// Returns the accelerators that another extension or the Shell already had.
pub async fn taken_shortcuts(bus: &Connection) -> Result<Vec<String>> {
    Ok(bus::proxy::<HelperProxy<'_>>(bus).await?.shell_taken_shortcuts().await?)
}

/// Asking starts the helper, if it is not running.
pub async fn version(bus: &Connection) -> Result<String> {
    Ok(bus::proxy::<HelperProxy<'_>>(bus).await?.version().await?)
}

pub async fn is_gnome_running() -> bool {
    let Ok(bus) = bus::connect_own().await else { return false };
    bus::has_owner(&bus, bus::SHELL).await
}

/// Says whether there was a helper to stop. It has nothing to save.
pub async fn stop(bus: &Connection) -> bool {
    // The bus may count pids in another namespace than ours.
    let Some(helper) = bus::owner_of(bus, NAME).await.filter(Process::is_ours) else { return false };
    terminate(helper.id()).await;
    true
}
