//! The user's settings that the helper or a command reads. The names are the GSettings keys.

use serde::{Deserialize, Serialize};

use crate::{HOUR, MINUTE};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Settings {
    pub stall_minutes: u32,
    pub expiry_hours: u32,
    pub zellij: bool,
    pub tmux: bool,
    pub ptyxis_tabs: bool,
    pub track_seen: bool,
    pub show_last_line: bool,
    pub hide_details: bool,
    pub play_sound: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            stall_minutes: 10,
            expiry_hours: 36,
            zellij: true,
            tmux: true,
            ptyxis_tabs: true,
            track_seen: true,
            show_last_line: false,
            hide_details: false,
            play_sound: false,
        }
    }
}

impl Settings {
    pub fn stall_ms(&self) -> i64 {
        i64::from(self.stall_minutes.max(1)) * MINUTE
    }

    pub fn expiry_ms(&self) -> i64 {
        i64::from(self.expiry_hours.max(1)) * HOUR
    }

    /// How long a session whose process cannot be seen may stay silent before it loses its row.
    pub fn forget_ms(&self) -> i64 {
        2 * self.expiry_ms()
    }
}
