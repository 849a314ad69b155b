//! The last step of a jump: the window, and the terminal's own tab.

mod ghostty;
mod gnome_terminal;
mod kitty;
mod konsole;
mod ptyxis;
mod tab;
mod table;
mod tilix;
mod title;
mod wezterm;

use anyhow::{Context, Result};
use status_model::{Host, Line, Place, Settings, Shown};
use status_process::Process;
use tokio::sync::Mutex;

use crate::nesting::has_unknown_layer;
use crate::trail::Bookmark;
use crate::{Desktop, Outcome, Reached, Shortfall, Trail, Window};
use tab::Tab;
use table::{OTHER, OTHER_WITH_VTE, TERMINALS, Terminal, Title, known};
pub(crate) use title::has_marker;
pub use title::steady_title;

/// Held while a marker is in a title. Else a jump and a look would take each other's markers for their own.
pub(crate) static TITLES: Mutex<()> = Mutex::const_new(());

pub(crate) async fn restore(terminal: &Process, bookmark: Bookmark, desktop: &dyn Desktop) -> Result<()> {
    let selector = known(terminal).and_then(|kind| kind.selector).context("it cannot select a tab")?;
    let _titles = TITLES.lock().await;
    selector.restore(terminal, bookmark, desktop).await
}

pub(crate) fn is_known(process: &Process) -> bool {
    known(process).is_some()
}

pub(crate) fn keeps_closed_tabs(process: &Process) -> bool {
    known(process).and_then(|kind| kind.selector).is_some_and(|selector| selector.keeps_closed_tabs())
}

/// A terminal, and no editor. An editor runs several processes of one name, and only the first has windows.
pub(crate) fn is_standalone(process: &Process) -> bool {
    known(process).is_some_and(|kind| kind.selector.is_some() || kind.title != Title::Nothing)
}

pub(crate) fn reach_in(host: Option<&Host>) -> &'static str {
    let name = host.map(Host::to_string);
    TERMINALS.iter().find(|terminal| Some(terminal.name) == name.as_deref()).unwrap_or(&OTHER).reach
}

pub(crate) fn is_sshd(process: &Process) -> bool {
    process.name.starts_with("sshd")
}

/// A guess at whether a window can be found, since only the Shell knows who owns one.
pub(crate) fn guess_place(session: &Process) -> Place {
    let ancestors: Vec<_> =
        session.clone().lineage().skip(1).take_while(|process| !process.is_init()).collect();
    for ancestor in &ancestors {
        if is_sshd(ancestor) {
            return Place { host: Some(Host::Ssh), ..Place::default() };
        }
        if let Some(terminal) = known(ancestor) {
            return Place {
                host: Some(Host::Program(Line::new(terminal.name))),
                reachable: true,
                ..Place::default()
            };
        }
    }
    let has_display = |process: &Process| {
        ["WAYLAND_DISPLAY", "DISPLAY"].iter().any(|name| process.variable(name).is_some())
    };
    Place {
        reachable: ancestors.iter().any(|process| !process.is_shell() && has_display(process)),
        ..Place::default()
    }
}

fn is_silence(error: &anyhow::Error) -> bool {
    let has_timed_out = |error: &zbus::Error| matches!(error, zbus::Error::InputOutput(cause) if cause.kind() == std::io::ErrorKind::TimedOut);
    error.is::<tokio::time::error::Elapsed>() || error.downcast_ref().is_some_and(has_timed_out)
}

/// The tab that holds a process.
pub(crate) struct TerminalTab<'a> {
    pub tab: Tab<'a>,
    kind: &'static Terminal,
    has_unknown_layer: bool,
}

impl<'a> TerminalTab<'a> {
    pub fn of(
        process: &Process,
        all: &[Window],
        settings: &'a Settings,
        desktop: &'a dyn Desktop,
    ) -> Option<Self> {
        let lineage: Vec<_> = process.clone().lineage().collect();
        let owns_a_window = |process: &Process| all.iter().any(|window| window.pid == process.pid);
        // A terminal without a window here is on another display. The one that launched it is the wrong
        // place.
        let depth = 1 + lineage
            .iter()
            .skip(1)
            .position(|process| owns_a_window(process) || is_standalone(process))?;
        let (inside, terminal) = (&lineage[..depth], lineage[depth].clone());
        let windows: Vec<_> = all.iter().filter(|window| window.pid == terminal.pid).cloned().collect();

        // Ptyxis's own child is its agent, which has no terminal or shares the one that Ptyxis was started in.
        let own = inside
            .iter()
            .take_while(|process| !process.has_terminal() || !process.shares_terminal_with(&terminal));
        let own: Vec<_> = own.collect();
        let outermost = own.iter().rfind(|process| process.has_terminal());
        let child = inside[depth - 1].clone();
        let has_vte = || child.variable("VTE_VERSION").is_some() && terminal.maps_library("libvte");
        let kind = known(&terminal).unwrap_or_else(|| if has_vte() { &OTHER_WITH_VTE } else { &OTHER });
        let focused = all.iter().find(|window| window.focused).cloned();
        let tab = Tab {
            pty: outermost.and_then(|process| process.pty()),
            leader: outermost.map(|process| (*process).clone()),
            child,
            terminal,
            windows,
            focused,
            settings,
            desktop,
        };
        let has_unknown_layer = has_unknown_layer(own);
        (!tab.windows.is_empty()).then_some(Self { tab, kind, has_unknown_layer })
    }

    /// Says whether the terminal's one window can show nothing but this tab.
    fn is_alone(&self) -> bool {
        let Tab { terminal, windows, .. } = &self.tab;
        windows.len() == 1
            && (!self.kind.has_tabs || self.kind.title != Title::Nothing && terminal.pty_masters() == 1)
    }

    /// Says whether `window` shows the tab. Only with `may_flicker` is a title written to what may be a background tab.
    pub async fn is_shown_in(&self, window: &Window, may_flicker: impl FnOnce() -> bool) -> Result<Shown> {
        let pty = self.tab.pty.as_ref().filter(|_| self.kind.title == Title::FrontTab);
        let pty = match pty {
            _ if self.has_unknown_layer => return Ok(Shown::Maybe),
            _ if self.is_alone() => return Ok(Shown::Yes),
            None => return Ok(self.ask_selector().await),
            Some(pty) => pty,
        };
        let _titles = TITLES.lock().await;
        // The marker is added to the window's title, and another tab's may have been in front until now.
        let windows = self.tab.desktop.windows().await?;
        let Some(window) = windows.iter().find(|now| now.id == window.id && now.focused) else {
            return Ok(Shown::No);
        };
        let own_title = match self.kind.selector {
            Some(selector) => selector.title(&self.tab).await,
            None => None,
        };
        match own_title {
            // An untitled tab has a stand-in title, which need not be the window's.
            Some(own) if !own.is_empty() && steady_title(&own) != steady_title(&window.title) => {
                Ok(Shown::No)
            }
            None if !may_flicker() => Ok(Shown::Maybe),
            _ => {
                let bare =
                    self.kind.selector.map_or(window.clone(), |selector| selector.with_bare_title(window));
                title::is_shown_in(pty, &bare, self.tab.desktop).await
            }
        }
    }

    async fn ask_selector(&self) -> Shown {
        let Some(selector) = self.kind.selector else { return Shown::Maybe };
        match selector.is_in_front(&self.tab).await {
            Some(false) => Shown::No,
            // Of several windows, the terminal does not tell which one has the tab.
            Some(true) if self.tab.windows.len() == 1 => Shown::Yes,
            _ => Shown::Maybe,
        }
    }

    /// The Shell raises a frozen terminal's window all the same, with an old picture in it.
    pub async fn reach(&self, outcome: &mut Outcome, trail: &Trail) -> Result<()> {
        let check = |outcome: &mut Outcome| match Process::with_id(self.tab.terminal.id()) {
            None => outcome.fall_short(Shortfall::NoWindow),
            Some(terminal) if terminal.stop.is_some() => outcome.fall_short(Shortfall::Frozen),
            Some(_) => {}
        };
        let mut last_step = Outcome::default();
        check(&mut last_step);
        if last_step.shortfall.is_none() {
            self.show(&mut last_step, trail).await?;
        }
        check(outcome);
        outcome.extend(last_step);
        Ok(())
    }

    async fn show(&self, outcome: &mut Outcome, trail: &Trail) -> Result<()> {
        let tab = &self.tab;
        if self.has_unknown_layer {
            outcome.fall_short(Shortfall::UnknownLayer);
        }
        if let Some(selector) = self.kind.selector {
            match selector.select(tab, trail).await {
                Ok(()) => {
                    outcome.reached.extend([Reached::Tab, Reached::Window]);
                    return Ok(());
                }
                Err(error) => {
                    tracing::debug!("{}: {error:#}", self.kind.name);
                    if is_silence(&error) {
                        outcome.fall_short(Shortfall::Frozen);
                    }
                }
            }
        }

        let showing = match &tab.pty {
            Some(pty) if self.kind.title != Title::Nothing && (self.kind.has_tabs || !self.is_alone()) => {
                title::window_showing(pty, tab.terminal.pid, tab.desktop).await?
            }
            _ => None,
        };
        let is_in_front = showing.is_some() && self.kind.title == Title::FrontTab;
        let Some(window) = showing.as_ref().or(tab.windows.first().filter(|_| tab.windows.len() == 1)) else {
            // A selector may have taken the focus away.
            if let Some(before) = tab.focused.as_ref().filter(|_| self.kind.selector.is_some()) {
                tab.desktop.activate(before.id).await?;
            }
            outcome.fall_short(Shortfall::NoWindow);
            return Ok(());
        };
        tab.desktop.activate(window.id).await?;
        outcome.reached.extend((is_in_front && self.kind.has_tabs).then_some(Reached::Tab));
        outcome.reached.push(Reached::Window);
        if self.kind.has_tabs && !is_in_front && !self.is_alone() {
            outcome.fall_short(Shortfall::NoTab);
        }
        Ok(())
    }
}
