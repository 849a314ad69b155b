//! Checks sway, Hyprland or Plasma.

use anyhow::{Context, Result};
use status_jump::Desktop;
use status_jump::desktops::{Address, Kind, Wayland};
use status_model::Finding;
use status_process::Environment;
use status_store::Paths;

use super::install_command;
use crate::plasma;
use crate::session::DesktopSession;

pub async fn check(paths: &Paths, kind: Kind, session: Option<&DesktopSession>) -> Vec<Finding> {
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
    }
    findings
}

async fn ask_for_windows(session: Option<&DesktopSession>) -> Result<()> {
    let environment = Environment::own();
    let address = Address::of(&environment).context("its socket is not named")?;
    Wayland::new(address, session.map(|session| session.bus.clone()), environment).windows().await.map(drop)
}
