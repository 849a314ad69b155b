//! Which desktop `install` and `doctor` speak of.

use status_helper::dbus::client;
use status_jump::desktops::Kind;
use status_process::Environment;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum DesktopKind {
    Gnome,
    Known(Kind),
    /// Another desktop, or none.
    Other,
}

impl DesktopKind {
    /// The one that runs. From a log-in with no desktop, GNOME counts if it is installed.
    pub async fn here() -> Self {
        if let Some(kind) = Kind::of(&Environment::own()) {
            return Self::Known(kind);
        }
        let named = std::env::var("XDG_CURRENT_DESKTOP").unwrap_or_default();
        let path = std::env::var_os("PATH").unwrap_or_default();
        let mut folders = std::env::split_paths(&path).chain(["/usr/bin".into()]);
        let is_installed = folders.any(|folder| folder.join("gnome-shell").exists());
        let is_gnome = if named.is_empty() { is_installed } else { named.to_uppercase().contains("GNOME") };
        if is_gnome || client::is_gnome_running().await { Self::Gnome } else { Self::Other }
    }
}
