//! kitty selects a tab and a split by `KITTY_WINDOW_ID`, where the user has switched its remote control on.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use async_trait::async_trait;
use serde::Deserialize;
use status_process::Process;
use tokio::process::Command;

use super::tab::{Selector, Tab};
use super::title::window_showing;
use crate::Desktop;
use crate::command::{run, stdout_of};
use crate::way_back::Restore;

#[derive(Deserialize)]
struct OsWindow {
    #[serde(default)]
    is_focused: bool,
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

struct Before(Kitten, u64);

#[async_trait(?Send)]
impl Selector for Kitty {
    async fn select(&self, tab: &Tab<'_>) -> Result<Option<Arc<dyn Restore>>> {
        let kitten =
            Kitten { program: tab.program("kitten")?, address: tab.trusted_variable("KITTY_LISTEN_ON")? };
        let id: u64 = tab.variable("KITTY_WINDOW_ID")?.parse()?;
        let windows: Vec<OsWindow> = serde_json::from_str(&kitten.call(&["ls"]).await?)?;

        // kitty would get an "is ready" banner for raising its own window. So that is raised first, and is
        // found by whichever of its splits is in front.
        let holds_it =
            |window: &&OsWindow| window.tabs.iter().flat_map(|tab| &tab.windows).any(|split| split.id == id);
        let front = windows.iter().find(holds_it).and_then(OsWindow::front);
        let pty =
            front.and_then(|split| Process::find(split.pid)?.pty()).context("it does not list the split")?;
        let window = window_showing(&pty, tab.terminal.pid, tab.desktop)
            .await?
            .context("no window shows its title")?;
        tab.activate(&window).await?;
        kitten.focus(id).await?;

        let before = windows.iter().find(|window| window.is_focused).and_then(OsWindow::front);
        Ok(before.map(|split| Arc::new(Before(kitten, split.id)) as _))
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

#[async_trait(?Send)]
impl Restore for Before {
    async fn restore(&self, _: Option<&dyn Desktop>) -> Result<()> {
        self.0.focus(self.1).await
    }
}
