//! The walk that only looks: which terminals show a session, and which has the keyboard. Nothing is moved.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use status_model::{Settings, Shown, Target};
use status_process::Process;

use crate::layer::pane_around;
use crate::nesting::{MAX_NESTING, has_unknown_layer};
use crate::pane::Pane;
use crate::terminal::{self, TerminalTab};
use crate::{Desktop, Window, background};

/// A process through which a terminal shows a session, or would after a switch of panes.
#[derive(Clone)]
pub struct Viewer {
    /// Which of the caller's sessions.
    pub index: usize,
    pub process: Process,
    pub shown: Shown,
    /// No layer is in between, so the session itself reads the terminal.
    pub is_direct: bool,
}

impl Viewer {
    /// Where the walk begins.
    pub fn of(index: usize, target: &Target) -> Option<Self> {
        let process = match &target.attach {
            Some(attach) => background::viewer(attach),
            None => Process::with_id(target.process),
        };
        Some(Self { index, process: process?, shown: target.shown, is_direct: true })
    }

    /// The outermost process on its terminal, or on one around that. Keys for the session arrive there.
    pub fn outermost(&self) -> Option<Process> {
        let inside = self
            .process
            .clone()
            .lineage()
            .take_while(|each| each.has_terminal() && !terminal::is_known(each));
        inside.filter(|each| each.pty().is_some()).last()
    }

    pub fn pty(&self) -> Option<PathBuf> {
        self.outermost()?.pty()
    }

    /// Says whether its terminal is one that sshd made, with nothing in between that could hide it.
    pub fn is_plain_log_in(&self) -> bool {
        let lineage: Vec<_> = self.process.clone().lineage().collect();
        let sshd = lineage.iter().position(terminal::is_sshd);
        sshd.is_some_and(|sshd| !has_unknown_layer(&lineage[..sshd]))
    }
}

/// Follows each viewer out through its layers, to their clients. Each server is asked once for all its panes.
pub async fn outer_viewers(mut inner: Vec<Viewer>, settings: &Settings) -> Vec<Viewer> {
    let mut outer = Vec::new();
    for _ in 0..MAX_NESTING {
        let mut servers = BTreeMap::<u32, (Vec<Viewer>, Vec<Pane>)>::new();
        for viewer in std::mem::take(&mut inner) {
            match pane_around(&viewer.process) {
                None => outer.push(viewer),
                Some(pane) if pane.obstacle(settings).is_some() => outer.push(in_doubt(viewer, &pane)),
                Some(pane) => {
                    let (viewers, panes) = servers.entry(pane.server.pid).or_default();
                    viewers.push(viewer);
                    panes.push(pane);
                }
            }
        }
        for (viewers, panes) in servers.into_values() {
            let answer = panes[0].layer.clients_showing(&panes).await;
            let Ok(clients) = answer.inspect_err(|error| tracing::debug!("{error:#}")) else {
                outer.extend(viewers.into_iter().map(|viewer| in_doubt(viewer, &panes[0])));
                continue;
            };
            for ((viewer, pane), clients) in viewers.iter().zip(&panes).zip(clients) {
                let is_hidden_maybe = has_unknown_layer(pane.processes.iter().rev());
                let at_most = viewer.shown.min(if is_hidden_maybe { Shown::Maybe } else { Shown::Yes });
                for (process, shown) in clients {
                    inner.push(Viewer { process, shown: shown.min(at_most), is_direct: false, ..*viewer });
                }
            }
        }
    }
    outer
}

/// The walk ends at a layer that cannot be asked.
fn in_doubt(viewer: Viewer, pane: &Pane) -> Viewer {
    Viewer { process: pane.server.clone(), shown: viewer.shown.min(Shown::Maybe), ..viewer }
}

/// What the session's pane shows now, where its multiplexer can tell.
pub async fn screen_of(target: &Target, settings: &Settings) -> Option<String> {
    let viewer = Viewer::of(0, target).filter(|viewer| viewer.shown != Shown::No)?;
    let pane = pane_around(&viewer.process).filter(|pane| pane.obstacle(settings).is_none())?;
    pane.layer.screen(&pane).await
}

/// While the user is in a browser, no multiplexer need be asked anything.
pub fn may_hold_a_terminal(window: &Window) -> bool {
    Process::find(window.pid).is_some_and(|owner| terminal::is_known(&owner) || owner.pty_masters() > 0)
}

/// Says whether the window's terminal keeps a closed tab alive for some seconds, so that the closing can be undone.
pub fn keeps_closed_tabs(window: &Window) -> bool {
    Process::find(window.pid).is_some_and(|owner| terminal::keeps_closed_tabs(&owner))
}

/// Says whether the focused one of these `windows` shows the viewer's session. A title is written to a tab that
/// may be in the background, where its label would flicker, only if `may_flicker` agrees.
pub async fn has_keyboard(
    viewer: &Viewer,
    windows: &[Window],
    settings: &Settings,
    desktop: &dyn Desktop,
    may_flicker: impl FnOnce() -> bool,
) -> Result<Shown> {
    if viewer.shown != Shown::Yes {
        return Ok(viewer.shown);
    }
    let focused = windows.iter().find(|window| window.focused);
    let tab = TerminalTab::of(&viewer.process, windows, settings, desktop);
    match tab.zip(focused) {
        Some((tab, window)) if tab.tab.terminal.pid == window.pid => {
            tab.is_shown_in(window, may_flicker).await
        }
        _ => Ok(Shown::No),
    }
}
