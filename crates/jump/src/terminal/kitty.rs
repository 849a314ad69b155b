//! kitty selects a tab and a split by `KITTY_WINDOW_ID`, where the user has switched its remote control on.

use std::path::PathBuf;

use anyhow::{Context, Result};
use async_trait::async_trait;
use serde::Deserialize;
use status_process::Process;
use tokio::process::Command;

use super::tab::{Selector, Tab, program_beside};
use super::title::window_showing;
use crate::Desktop;
use crate::Trail;
use crate::command::{run, stdout_of};
use crate::trail::Bookmark;

#[derive(Deserialize)]
struct OsWindow {
    tabs: Vec<KittyTab>,
}

#[derive(Deserialize)]
struct KittyTab {
    is_active: bool,
    windows: Vec<Split>,
}

/// kitty calls it a window.
#[derive(Deserialize)]
struct Split {
    id: u64,
    pid: u32,
    is_active: bool,
}

impl OsWindow {
    fn front(&self) -> Option<&Split> {
        self.tabs.iter().find(|tab| tab.is_active)?.windows.iter().find(|split| split.is_active)
    }
}

pub(super) struct Kitty;

struct Kitten {
    program: PathBuf,
    address: String,
}

#[async_trait(?Send)]
impl Selector for Kitty {
    async fn select(&self, tab: &Tab<'_>, trail: &Trail) -> Result<()> {
        let kitten = Kitten {
            program: program_beside(&tab.terminal, "kitten")?,
            address: tab.trusted_variable("KITTY_LISTEN_ON")?,
        };
        let id: u64 = tab.variable("KITTY_WINDOW_ID")?.parse()?;
        let windows: Vec<OsWindow> = serde_json::from_str(&kitten.call(&["ls"]).await?)?;

        // kitty would get an "is ready" banner for raising its own window. So that is raised first, and is
        // found by whichever of its splits is in front.
        let holds_it =
            |window: &&OsWindow| window.tabs.iter().flat_map(|tab| &tab.windows).any(|split| split.id == id);
        let front = windows.iter().find(holds_it).and_then(OsWindow::front);
        let front = front.context("it does not list the split")?;
        let holder = Process::find(front.pid).context("the split in front has ended")?;
        let pty = holder.pty().context("it has no terminal")?;
        let window = window_showing(&pty, tab.terminal.pid, tab.desktop)
            .await?
            .context("no window shows its title")?;
        if trail.origin_among(&tab.windows).is_some_and(|origin| origin.id == window.id) {
            trail.note(&tab.terminal, tab.terminal.pid, (&kitten.address, front.id), &[holder]);
        }
        tab.desktop.activate(window.id).await?;
        kitten.focus(id).await
    }

    async fn restore(&self, terminal: &Process, bookmark: Bookmark, _: &dyn Desktop) -> Result<()> {
        let (address, id) = serde_json::from_value(bookmark)?;
        Kitten { program: program_beside(terminal, "kitten")?, address }.focus(id).await
    }
}

impl Kitten {
    async fn call(&self, arguments: &[&str]) -> Result<String> {
        stdout_of(
            run(Command::new(&self.program).arg("@").arg(format!("--to={}", self.address)).args(arguments))
                .await?,
        )
    }

    async fn focus(&self, id: u64) -> Result<()> {
        self.call(&["focus-window", &format!("--match=id:{id}")]).await.map(drop)
    }
}
