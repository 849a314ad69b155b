//! Ptyxis selects a tab by an id that it gives away only in its "Command completed" notification.
//!
//! So this provokes one, which the extension swallows. That is no interface, and another tab's command
//! could end at the same moment, so the result counts only once the title confirms it.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use async_trait::async_trait;
use status_model::{ProcessId, Settings};
use status_process::Process;
use tokio::sync::Mutex;

use super::tab::{ApplicationProxy, Selector, Tab};
use super::title::{ANSWER_PATIENCE, process_shown_in, window_showing};
use crate::trail::Bookmark;
use crate::{Desktop, Trail, Window, tty};

/// Ptyxis does not report commands of under 250 ms. On a busy machine it reads the start late, and the
/// first try can look shorter than that.
const COMMAND_TIMES: [Duration; 2] = [Duration::from_millis(320), Duration::from_millis(800)];

/// This has each tab's id, keyed by the outermost process in the tab. Learning one takes most of a second.
static TAB_IDS: Mutex<BTreeMap<ProcessId, String>> = Mutex::const_new(BTreeMap::new());

pub(super) struct Ptyxis;

#[async_trait(?Send)]
impl Selector for Ptyxis {
    /// Ptyxis adds the command line of the shell's job, after a dash.
    fn with_bare_title(&self, window: &Window) -> Window {
        let title = window.title.rsplit_once(" — ").map_or(&*window.title, |(title, _)| title);
        Window { title: title.to_owned(), ..window.clone() }
    }

    fn keeps_closed_tabs(&self) -> bool {
        true
    }

    async fn select(&self, tab: &Tab<'_>, trail: &Trail) -> Result<()> {
        let (pty, leader) = tab.pty.as_deref().zip(tab.leader.as_ref()).context("it has no terminal")?;
        let showing = || window_showing(pty, tab.terminal.pid, tab.desktop);
        let known_id = TAB_IDS.lock().await.get(&leader.id()).cloned().filter(|_| tab.settings.ptyxis_tabs);
        if known_id.is_none()
            && let Some(window) = showing().await?
        {
            return tab.desktop.activate(window.id).await;
        }
        ensure!(tab.settings.ptyxis_tabs, "background tabs are switched off");
        note_front_tab(tab, trail).await?;
        let id = match known_id {
            Some(id) => id,
            None => tab_id(tab, pty).await?,
        };
        bring_forward(tab, &id).await?;
        let window = showing().await?;

        let mut ids = TAB_IDS.lock().await;
        ids.retain(|other, _| *other != leader.id() && !Process::has_exited(*other));
        ids.extend(window.is_some().then_some((leader.id(), id)));
        tab.desktop.activate(window.context("another tab came forward")?.id).await
    }

    async fn restore(&self, terminal: &Process, bookmark: Bookmark, desktop: &dyn Desktop) -> Result<()> {
        let leader =
            Process::with_id(serde_json::from_value(bookmark)?).context("the tab has been closed")?;
        let mut windows = desktop.windows().await?;
        windows.retain(|window| window.pid == terminal.pid);
        ensure!(!windows.is_empty(), "it has no window");
        let tab = Tab {
            child: leader.clone(),
            terminal: terminal.clone(),
            pty: leader.pty(),
            leader: Some(leader),
            windows,
            focused: None,
            settings: &Settings::default(),
            desktop,
        };
        self.select(&tab, &Trail::default()).await
    }
}

async fn note_front_tab(tab: &Tab<'_>, trail: &Trail) -> Result<()> {
    let Some(origin) = trail.origin_among(&tab.windows) else { return Ok(()) };
    // Ptyxis starts each tab's process through its agent.
    let mut leaders: Vec<_> = tab.terminal.children().iter().flat_map(Process::children).collect();
    leaders.retain(|leader| !leader.shares_terminal_with(&tab.terminal));
    let front = process_shown_in(&Ptyxis.with_bare_title(origin), leaders, tab.desktop).await?;
    trail.note(&tab.terminal, tab.terminal.pid, front.as_ref().map(Process::id), front.as_slice());
    Ok(())
}

async fn bring_forward(tab: &Tab<'_>, id: &str) -> Result<()> {
    let application: ApplicationProxy<'_> = tab.proxy("/org/gnome/Ptyxis").await?;
    application.activate_action("focus-tab-by-uuid", vec![id.into()], tab.token().await?).await?;
    // The title tells afterwards whether the right tab came forward.
    let _ = tab.shell()?.await_focus(&tab.windows[0]).await;
    Ok(())
}

async fn tab_id(tab: &Tab<'_>, pty: &Path) -> Result<String> {
    // A focused window sends no notification, and needs a moment to learn that it has lost the focus.
    tab.shell()?.unfocus(&tab.windows[0]).await?;
    for command_time in COMMAND_TIMES {
        ensure!(tty::write(pty, "\x1b]666;vte.shell.preexec!\x1b\\"), "its terminal takes no output");
        tokio::time::sleep(command_time).await;
        let notification = tab.shell()?.watch_notification(&tab.windows[0]).await?;
        tty::write(pty, "\x1b]666;vte.shell.precmd!\x1b\\");
        if let Some(id) = notification.wait(ANSWER_PATIENCE).await? {
            return Ok(id);
        }
    }
    bail!("it sent no notification")
}
