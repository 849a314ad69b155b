//! Checks sway, Hyprland or Plasma.

use status_jump::desktops::Kind;
use status_model::Finding;
use status_store::Paths;

use super::install_command;
use crate::plasma;
use crate::session::DesktopSession;

pub async fn check(paths: &Paths, kind: Kind, session: Option<&DesktopSession>) -> Vec<Finding> {
    let name = kind.name();
    let mut findings = vec![match kind.desktop(session.map(|session| session.bus.clone())).windows().await {
        Ok(_) => Finding::ok("desktop", format!("{name} answers, so a jump raises its window")),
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
