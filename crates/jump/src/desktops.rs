//! The desktops beside GNOME. Each is a [`Compositor`](compositor::Compositor), which `wayland.rs` makes a
//! [`Desktop`](crate::Desktop).

mod address;
mod compositor;
mod hyprland;
mod idle;
mod keyboard;
mod kwin;
mod sway;
mod wayland;

pub use address::{Address, Kind};
pub use hyprland::bindings as hyprland_bindings;
pub use wayland::Wayland;
