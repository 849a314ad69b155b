//! A key in zellij can run a command only in a pane of its own. That pane must be out of the way before a jump.

use anyhow::{Context, Result};
use status_model::ProcessId;
use status_process::Process;

use crate::layer::pane_around;
use crate::pane::Pane;

fn pane_of(command: &Process) -> Result<Pane> {
    pane_around(command).context("this is no pane of zellij")
}

/// Hides a floating pane, which gives the keyboard back to the tiled ones, or shows it again.
pub async fn toggle_pane_of(command: &Process) -> Result<()> {
    let pane = pane_of(command)?;
    pane.layer.toggle_floating(&pane).await
}

/// Ends a command that runs in the place of the user's pane, and returns once they have that back.
pub async fn close_pane_of(command: &Process) -> Result<()> {
    let pane = pane_of(command)?;
    pane.layer.close(&pane).await
}

/// Says whether one server has the panes of both processes.
pub fn is_in_one_multiplexer(one: &Process, other: ProcessId) -> bool {
    let Some(server) = pane_around(one).map(|pane| pane.server.pid) else { return false };
    Process::with_id(other).is_some_and(|other| other.lineage().any(|ancestor| ancestor.pid == server))
}
