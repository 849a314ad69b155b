//! The last step of a jump: the window, and the terminal's own tab.

mod application;
mod gnome_terminal;
mod kitty;
mod ptyxis;
mod title;

use anyhow::Result;
use status_process::Process;

use crate::{Desktop, Outcome, Request, Shortfall, Switches, Whereabouts, Window};

#[derive(Clone, Copy, PartialEq)]
enum Tabs {
    None,
    GnomeTerminal,
    Ptyxis,
    Kitty,
    /// Only the one in front can be recognised.
    Closed,
}

/// By process name, which the kernel cuts at 15 bytes. Any other owner of a window counts as `Closed`.
const HOSTS: [(&str, &str, Tabs); 14] = [
    ("gnome-terminal-", "GNOME Terminal", Tabs::GnomeTerminal),
    ("ptyxis", "Ptyxis", Tabs::Ptyxis),
    ("kgx", "Console", Tabs::Closed),
    ("kitty", "kitty", Tabs::Kitty),
    ("foot", "foot", Tabs::None),
    ("alacritty", "Alacritty", Tabs::None),
    ("xterm", "xterm", Tabs::None),
    ("ghostty", "Ghostty", Tabs::Closed),
    ("wezterm-gui", "WezTerm", Tabs::Closed),
    ("konsole", "Konsole", Tabs::Closed),
    ("tilix", "Tilix", Tabs::Closed),
    ("code", "VS Code", Tabs::Closed),
    ("cursor", "Cursor", Tabs::Closed),
    ("zed-editor", "Zed", Tabs::Closed),
];

fn known(process: &Process) -> Option<(&'static str, Tabs)> {
    HOSTS.iter().find(|(name, ..)| *name == process.name).map(|(_, title, tabs)| (*title, *tabs))
}

pub(crate) fn reach_in(host: Option<&str>) -> &'static str {
    match HOSTS.iter().find(|(_, title, _)| Some(*title) == host).map_or(Tabs::Closed, |(.., tabs)| *tabs) {
        Tabs::None => "its window",
        Tabs::GnomeTerminal | Tabs::Ptyxis => "its window and tab",
        Tabs::Kitty => "its window, and its tab if kitty's remote control is on",
        Tabs::Closed => "its window, if it is in the front tab or there is only one window",
    }
}

/// A guess at whether a window can be found, since only the Shell knows who owns one.
pub(crate) fn whereabouts(session: &Process) -> Whereabouts {
    let ancestors: Vec<_> =
        session.clone().lineage().skip(1).take_while(|process| !process.is_init()).collect();
    for ancestor in &ancestors {
        if ancestor.name.starts_with("sshd") {
            return Whereabouts { host: Some("ssh"), ..Whereabouts::default() };
        }
        if let Some((name, _)) = known(ancestor) {
            return Whereabouts { host: Some(name), reachable: true, ..Whereabouts::default() };
        }
    }
    let has_display = |process: &Process| {
        ["WAYLAND_DISPLAY", "DISPLAY"].iter().any(|name| process.variable(name).is_some())
    };
    Whereabouts {
        reachable: ancestors.iter().any(|process| !process.is_shell() && has_display(process)),
        ..Whereabouts::default()
    }
}

pub(crate) async fn raise(
    process: &Process,
    switches: Switches,
    desktop: &impl Desktop,
    outcome: &mut Outcome,
) {
    match reach(process, switches, desktop).await {
        Ok(Reached::Tab) => outcome.reached.extend(["tab", "window"]),
        Ok(Reached::Window) => outcome.reached.push("window"),
        Ok(Reached::WindowButNotTab) => {
            outcome.reached.push("window");
            outcome.fall_short(Shortfall::NoTab);
        }
        Ok(Reached::Nothing) => outcome.fall_short(Shortfall::NoWindow),
        Err(error) => {
            tracing::debug!("{error:#}");
            outcome.fall_short(Shortfall::NoDesktop);
        }
    }
}

enum Reached {
    Tab,
    /// And there is no more to reach.
    Window,
    WindowButNotTab,
    Nothing,
}

async fn reach(process: &Process, switches: Switches, desktop: &impl Desktop) -> Result<Reached> {
    let all = desktop.ask(Request::Windows).await?.windows;
    let lineage: Vec<_> = process.clone().lineage().collect();
    let owns_a_window = |process: &Process| all.iter().any(|window| window.pid == process.pid);
    // A terminal without a window here is on another display. The one that launched it is the wrong place.
    let ends_the_search = |process: &Process| {
        owns_a_window(process) || known(process).is_some_and(|(_, tabs)| tabs != Tabs::Closed)
    };
    let Some(depth) = lineage.iter().skip(1).position(ends_the_search) else { return Ok(Reached::Nothing) };
    // The terminal's own child has this tab's variables. Further down they may be another terminal's.
    let (child, owner) = (&lineage[depth], &lineage[depth + 1]);
    let windows: Vec<_> = all.iter().filter(|window| window.pid == owner.pid).collect();
    let Some(any) = windows.first() else { return Ok(Reached::Nothing) };
    let only = (windows.len() == 1).then_some(*any);
    let tabs = known(owner).map_or(Tabs::Closed, |(_, tabs)| tabs);

    if tabs == Tabs::GnomeTerminal && gnome_terminal::show_tab(child, any, desktop).await? {
        return Ok(Reached::Tab);
    }
    let pty = match (process.pty(), only) {
        (_, Some(window)) if tabs == Tabs::None => return activate(window, Reached::Window, desktop).await,
        // An editor's session, which has no tab of a terminal.
        (None, Some(window)) if tabs == Tabs::Closed && !process.has_terminal() => {
            return activate(window, Reached::Window, desktop).await;
        }
        (None, Some(window)) => return activate(window, Reached::WindowButNotTab, desktop).await,
        (None, None) => return Ok(Reached::Nothing),
        (Some(pty), _) => pty,
    };
    if tabs == Tabs::Kitty && kitty::show_split(child, owner, desktop).await {
        return Ok(Reached::Tab);
    }
    if let Some(window) = title::window_showing(&pty, owner, desktop).await? {
        let reached = if tabs == Tabs::None { Reached::Window } else { Reached::Tab };
        return activate(&window, reached, desktop).await;
    }
    if tabs == Tabs::Ptyxis && switches.ptyxis_tabs {
        if ptyxis::show_tab(&pty, owner, any, desktop).await? {
            return Ok(Reached::Tab);
        }
        if let Some(before) = all.iter().find(|window| window.focused) {
            desktop.ask(Request::Activate(before)).await?;
        }
    }
    match only {
        Some(window) => activate(window, Reached::WindowButNotTab, desktop).await,
        None => Ok(Reached::Nothing),
    }
}

async fn activate(window: &Window, reached: Reached, desktop: &impl Desktop) -> Result<Reached> {
    let focused = !desktop.ask(Request::Activate(window)).await?.windows.is_empty();
    Ok(if focused { reached } else { Reached::Nothing })
}
