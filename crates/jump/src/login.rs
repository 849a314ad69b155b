//! Shows a session in our own terminal, where no window of it can be raised.

use anyhow::{Context, Result};
use status_model::Target;
use status_process::Process;
use tokio::process::Command;

use crate::layer::pane_around;
use crate::{Trail, background};

/// Says whether [`attach_here`] has a command for it.
pub fn can_attach(target: &Target) -> bool {
    let pane = Process::find(target.process.pid).and_then(|process| pane_around(&process));
    target.attach.is_some() || pane.is_some_and(|pane| pane.layer.can_be_attached())
}

/// Shows the session in our own terminal, until the user detaches.
pub async fn attach_here(target: &Target) -> Result<()> {
    let process = Process::with_id(target.process).context("the session has ended")?;
    let pane = pane_around(&process).filter(|pane| target.attach.is_none() && pane.server.is_trusted());
    let command = match (&target.attach, &pane) {
        (Some(attach), _) => background::command(attach, &process),
        (None, Some(pane)) => pane.layer.attach_command(pane).await?,
        (None, None) => None,
    };
    let command = command.context("the session is in no multiplexer that can be attached")?;
    let mut client = Command::new(&command[0]).args(&command[1..]).spawn()?;
    if let Some(pane) = &pane {
        let trail = Trail::default();
        tokio::select! {
            _ = pane.layer.switch_once_attached(pane, &trail) => {}
            _ = client.wait() => {}
        }
    }
    client.wait().await?;
    Ok(())
}
