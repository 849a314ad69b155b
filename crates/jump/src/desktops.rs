//! The desktops beside GNOME. Each is a [`Compositor`](compositor::Compositor), which `wayland.rs` makes a [`Desktop`].

mod compositor;
mod hyprland;
mod idle;
mod keyboard;
mod kwin;
mod sway;
mod wayland;

use std::env;
use std::sync::Arc;

use crate::Desktop;

use compositor::Compositor;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Sway,
    Hyprland,
    Plasma,
}

impl Kind {
    /// A shell in tmux can keep the variables of an earlier desktop, so the desktop's own name comes first.
    pub fn from_environment() -> Option<Self> {
        let is_set = |name| env::var_os(name).is_some_and(|value| !value.is_empty());
        let names = env::var("XDG_CURRENT_DESKTOP").unwrap_or_default().to_lowercase();
        match names.split(':').find(|name| ["sway", "hyprland", "kde", "gnome"].contains(name)) {
            Some("sway") => Some(Self::Sway),
            Some("hyprland") => Some(Self::Hyprland),
            Some("kde") => Some(Self::Plasma),
            Some(_) => None,
            None if is_set(hyprland::SIGNATURE) => Some(Self::Hyprland),
            None => is_set(sway::SOCKET).then_some(Self::Sway),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Sway => "sway",
            Self::Hyprland => "Hyprland",
            Self::Plasma => "Plasma",
        }
    }

    /// Nothing is asked of it yet.
    pub fn desktop(self, bus: Option<zbus::Connection>) -> Arc<dyn Desktop> {
        let compositor: Arc<dyn Compositor> = match self {
            Self::Sway => Arc::new(sway::Sway),
            Self::Hyprland => Arc::new(hyprland::Hyprland),
            Self::Plasma => Arc::new(kwin::KWin(bus.clone())),
        };
        Arc::new(wayland::Wayland::new(compositor, bus))
    }
}
