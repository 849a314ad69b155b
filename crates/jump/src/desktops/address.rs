//! Where one desktop can be reached, as the variables of a process on it tell.

use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use anyhow::{Context, Result};
use status_process::Environment;

const SWAY_SOCKET: &str = "SWAYSOCK";
const HYPRLAND_SIGNATURE: &str = "HYPRLAND_INSTANCE_SIGNATURE";

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Sway,
    Hyprland,
    Plasma,
}

impl Kind {
    /// A shell in tmux can keep the variables of an earlier desktop, so the desktop's own name comes first.
    pub fn of(environment: &Environment) -> Option<Self> {
        let names =
            environment.get("XDG_CURRENT_DESKTOP").unwrap_or_default().to_string_lossy().to_lowercase();
        match names.split(':').find(|name| ["sway", "hyprland", "kde", "gnome"].contains(name)) {
            Some("sway") => Some(Self::Sway),
            Some("hyprland") => Some(Self::Hyprland),
            Some("kde") => Some(Self::Plasma),
            Some(_) => None,
            None if environment.get(HYPRLAND_SIGNATURE).is_some() => Some(Self::Hyprland),
            None => environment.get(SWAY_SOCKET).map(|_| Self::Sway),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Sway => "sway",
            Self::Hyprland => "Hyprland",
            Self::Plasma => "Plasma",
        }
    }
}

/// Two addresses are equal only for one log-in to one desktop.
#[derive(Clone, PartialEq)]
pub struct Address {
    pub kind: Kind,
    pub(super) runtime_folder: Option<PathBuf>,
    /// The socket of sway, the folder of Hyprland's sockets, or KWin's display.
    pub(super) control: Option<PathBuf>,
    display: Option<PathBuf>,
    /// The inode and the time of `control`, if it exists. A later log-in can make a new one under the same name.
    identity: Option<(u64, i64)>,
}

impl Address {
    pub fn of(environment: &Environment) -> Option<Self> {
        let kind = Kind::of(environment)?;
        let runtime_folder = environment.path("XDG_RUNTIME_DIR");
        let in_runtime = |folder: &str, variable| {
            Some(runtime_folder.as_ref()?.join(folder).join(environment.get(variable)?))
        };
        let display = in_runtime("", "WAYLAND_DISPLAY");
        let control = match kind {
            Kind::Sway => environment.path(SWAY_SOCKET),
            Kind::Hyprland => in_runtime("hypr", HYPRLAND_SIGNATURE),
            Kind::Plasma => display.clone(),
        };
        let socket =
            control.as_ref().map(|path| if path.is_dir() { path.join(".socket.sock") } else { path.clone() });
        let identity = socket.and_then(|path| path.metadata().ok()).map(|file| (file.ino(), file.mtime()));
        Some(Self { kind, runtime_folder, control, display, identity })
    }

    /// The variables of a tmux server can name a desktop that has ended.
    pub fn exists(&self) -> bool {
        self.identity.is_some()
    }

    pub(super) fn connect_to_display(&self) -> Result<wayland_client::Connection> {
        let display = self.display.as_ref().context("WAYLAND_DISPLAY is not set")?;
        Ok(wayland_client::Connection::from_socket(UnixStream::connect(display)?)?)
    }
}
