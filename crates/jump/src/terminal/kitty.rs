//! kitty selects a tab and a split by `KITTY_WINDOW_ID`, where the user has switched its remote control on.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use status_process::Process;
use tokio::process::Command;

use super::title::window_showing;
use crate::command::{run, stdout_of};
use crate::{Desktop, Request};

#[derive(Deserialize)]
struct OsWindow {
    tabs: Vec<Tab>,
}

#[derive(Deserialize)]
struct Tab {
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

/// `child` is the process that `kitty` started in the split.
pub(super) async fn show_split(child: &Process, kitty: &Process, desktop: &impl Desktop) -> bool {
    try_show_split(child, kitty, desktop)
        .await
        .inspect_err(|error| tracing::debug!("kitty: {error:#}"))
        .is_ok()
}

async fn try_show_split(child: &Process, kitty: &Process, desktop: &impl Desktop) -> Result<()> {
    let program = kitty.named_program().context("it is in a sandbox")?.with_file_name("kitten");
    ensure!(child.is_trusted(), "a process in a sandbox must not choose the socket");
    let variable = |name| child.variable(name).and_then(|value| value.into_string().ok()).context(name);
    let (address, id) = (variable("KITTY_LISTEN_ON")?, variable("KITTY_WINDOW_ID")?.parse::<u64>()?);
    let kitten = async |arguments: &[&str]| {
        let mut kitten = Command::new(&program);
        stdout_of(run(kitten.arg("@").arg(format!("--to={address}")).args(arguments)).await?)
    };

    // kitty would get an "is ready" banner for raising its own window. So that is raised first, and is
    // found by whichever of its splits is in front.
    let windows: Vec<OsWindow> = serde_json::from_str(&kitten(&["ls"]).await?)?;
    let holds_it =
        |window: &&OsWindow| window.tabs.iter().flat_map(|tab| &tab.windows).any(|split| split.id == id);
    let front_tab =
        windows.iter().find(holds_it).and_then(|window| window.tabs.iter().find(|tab| tab.is_active));
    let front = front_tab.and_then(|tab| tab.windows.iter().find(|split| split.is_active));
    let pty =
        front.and_then(|split| Process::find(split.pid)?.pty()).context("it does not list the split")?;
    let window = window_showing(&pty, kitty, desktop).await?.context("no window shows its title")?;
    desktop.ask(Request::Activate(&window)).await?.windows.first().context("its window got no focus")?;
    kitten(&["focus-window", &format!("--match=id:{id}")]).await.map(drop)
}
