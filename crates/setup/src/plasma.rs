//! The files that start the tray at log-in, and give Plasma our shortcuts.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use status_store::{NAME, Paths};

use crate::assets::Asset;

/// The command, its name in the settings, and its keys.
const SHORTCUTS: [(&str, &str, &str); 3] = [
    ("next", "Go to the Next Session", "Meta+J"),
    ("back", "Go Back", "Meta+Alt+J"),
    ("pick", "List the Sessions", "Meta+Shift+J"),
];

/// Our script for KWin needs calls that came with Plasma 6.
pub fn ensure_supported() -> Result<()> {
    let version =
        std::env::var("KDE_SESSION_VERSION").ok().and_then(|version| version.parse().ok()).unwrap_or(6_u32);
    ensure!(
        version >= 6,
        "this is Plasma {version}, and the tray, the shortcuts and raising a window need Plasma 6"
    );
    Ok(())
}

pub fn autostart(paths: &Paths) -> PathBuf {
    paths.config().join(format!("autostart/{NAME}.desktop"))
}

pub fn files(paths: &Paths) -> Vec<Asset> {
    let program = paths.binary_as_a_word();
    let entry = |name: &str, arguments: &str, last_line: &str| {
        let head =
            format!("[Desktop Entry]\nType=Application\nName=Claude Code Status: {name}\nNoDisplay=true");
        format!("{head}\nStartupNotify=false\nExec={program} {arguments}\n{last_line}\n").into_bytes()
    };
    let shortcut = |(command, name, keys)| {
        let path = paths.data().join(format!("applications/{NAME}-{command}.desktop"));
        (path, entry(name, command, &format!("X-KDE-Shortcuts={keys}")))
    };
    let tray = (autostart(paths), entry("Tray", "watch --tray", "OnlyShowIn=KDE;"));
    SHORTCUTS.map(shortcut).into_iter().chain([tray]).collect()
}
