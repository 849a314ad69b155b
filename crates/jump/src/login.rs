//! The far end of a jump to another machine, where a session's terminal is a log-in and has no window.

use std::path::PathBuf;

use anyhow::{Context, Result};
use status_model::Target;
use status_process::Process;
use tokio::process::Command;

use crate::background;
use crate::layer::{MAX_NESTING, pane_around};

/// The outermost terminals that show the session now.
pub async fn terminals_showing(target: &Target) -> Vec<PathBuf> {
    let mut processes = Vec::from_iter(crate::front::start_of(target));
    let mut terminals = Vec::new();
    for _ in 0..MAX_NESTING {
        for process in std::mem::take(&mut processes) {
            match pane_around(&process) {
                Some(pane) if pane.server.is_trusted() => {
                    processes.extend(pane.layer.onlookers(&pane).await.unwrap_or_default())
                }
                Some(_) => {}
                None => terminals.extend(
                    process
                        .lineage()
                        .take_while(Process::has_terminal)
                        .last()
                        .and_then(|outermost| outermost.pty()),
                ),
            }
        }
    }
    terminals
}

/// Whether [`attach_here`] has a command for it.
pub fn can_attach(target: &Target) -> bool {
    let pane = Process::find(target.process.pid).and_then(|process| pane_around(&process));
    target.attach.is_some() || pane.is_some_and(|pane| pane.layer.pane_name().is_some())
}

/// Shows the session in our own terminal, until the user detaches.
pub async fn attach_here(target: &Target) -> Result<()> {
    let process =
        Process::find_exactly(target.process.pid, target.process.start).context("the session has ended")?;
    let pane = pane_around(&process).filter(|pane| target.attach.is_none() && pane.server.is_trusted());
    let command = match (&target.attach, &pane) {
        (Some(attach), _) => background::command(attach, &process),
        (None, Some(pane)) => pane.layer.attach_command(pane).await?,
        (None, None) => None,
    };
    let command = command.context("the session is in no multiplexer that can be attached")?;
    let mut client = Command::new(&command[0]).args(&command[1..]).spawn()?;
    if let Some(pane) = &pane {
        tokio::select! {
            _ = pane.layer.switch_once_attached(pane) => {}
            _ = client.wait() => {}
        }
    }
    client.wait().await?;
    Ok(())
}
