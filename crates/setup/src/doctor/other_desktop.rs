//! Checks sway, Hyprland or Plasma.

use anyhow::{Context, Result};
use status_helper::bus;
use status_jump::Desktop;
use status_jump::desktops::{Address, Kind, Wayland};
use status_model::Finding;
use status_process::Environment;
use status_store::{NAME, Paths};

use super::install_command;
use crate::front_ends::waybar;
use crate::plasma;
use crate::session::DesktopSession;

#[zbus::proxy(
    interface = "org.kde.KGlobalAccel",
    default_service = "org.kde.kglobalaccel",
    default_path = "/kglobalaccel"
)]
trait Shortcuts {
    #[zbus(name = "shortcut", no_autostart)]
    fn shortcut(&self, action: &[&str]) -> zbus::Result<Vec<i32>>;
}

pub async fn check(paths: &Paths, kind: Kind, session: Option<&DesktopSession>) -> Vec<Finding> {
    if let Some(error) = plasma::ensure_supported().err().filter(|_| kind == Kind::Plasma) {
        let fix = "Upgrade Plasma. Until then, `init tmux` prints the lines for a terminal";
        return vec![Finding::fault("desktop", "plasma-unsupported", error.to_string(), fix)];
    }
    let name = kind.name();
    let mut findings = vec![match ask_for_windows(session).await {
        Ok(()) => Finding::ok("desktop", format!("{name} answers, so a jump raises its window")),
        Err(error) => Finding::fault(
            "desktop",
            "desktop-silent",
            format!("{name}: {error:#}"),
            "Run this in a new terminal. A shell in tmux can have the variables of an earlier log-in",
        ),
    }];
    if kind == Kind::Plasma && !plasma::autostart(paths).exists() {
        let message = "the tray and the shortcuts are not set up";
        findings.push(Finding::mended_by("desktop", "tray-missing", message, install_command("")));
    } else if let (Kind::Plasma, Some(session)) = (kind, session) {
        findings.push(tray(paths, session).await);
        findings.extend(plasmas_keys(session).await);
    }
    findings
}

async fn tray(paths: &Paths, session: &DesktopSession) -> Finding {
    if waybar::feeder(paths).is_none() {
        let message = "our icon in the tray is not running, so nothing calls and nothing clears";
        Finding::mended_by(
            "tray",
            "watch-missing",
            message,
            format!("setsid -f {}", crate::command("watch --tray")),
        )
    } else if !bus::has_owner(&session.bus, "org.kde.StatusNotifierWatcher").await {
        Finding::fault(
            "tray",
            "headline-hidden",
            "no tray shows our icon",
            "Add the System Tray widget to a panel",
        )
    } else {
        Finding::ok("tray", "our icon is in the tray")
    }
}

/// Plasma leaves a shortcut without a key if another has that key. It may not answer, and then nothing is known.
async fn plasmas_keys(session: &DesktopSession) -> Option<Finding> {
    let shortcuts: ShortcutsProxy<'_> = bus::proxy(&session.bus).await.ok()?;
    let keys = shortcuts.shortcut(&[&format!("{NAME}-next.desktop"), "_launch", "", ""]).await.ok()?;
    Some(if keys.iter().all(|key| *key == 0) {
        let message = "Plasma has no key that goes to the next session: Meta+J is taken, or you have yet to log in again";
        let fix = "Log out and in, or choose a key in System Settings, under Shortcuts";
        Finding::fault("keys", "key-taken", message, fix)
    } else {
        Finding::ok("keys", "Plasma has a key that goes to the next session")
    })
}

async fn ask_for_windows(session: Option<&DesktopSession>) -> Result<()> {
    let environment = Environment::own();
    let address = Address::of(&environment).context("its socket is not named")?;
    Wayland::new(address, session.map(|session| session.bus.clone()), environment).windows().await.map(drop)
}
