//! podman, and so toolbox and distrobox. A container's processes descend from `conmon`, and the `podman`
//! command in the terminal is a peer of its socket. Nothing is run, and there is nothing to switch.

use anyhow::Result;
use async_trait::async_trait;
use status_model::{Host, Shown};
use status_process::{Process, UnixSockets};

use crate::Trail;
use crate::pane::{Layer, Pane, Switched};

pub(super) struct Podman;

#[async_trait(?Send)]
impl Layer for Podman {
    fn host(&self) -> Host {
        Host::Container
    }

    fn pane_name(&self) -> Option<&'static str> {
        None
    }

    fn is_server(&self, process: &Process) -> bool {
        process.name == "conmon"
    }

    async fn attached_clients(&self, pane: &Pane) -> Result<Vec<Process>> {
        let sockets = UnixSockets::of(&pane.server)?;
        // The first podman after a log-in starts itself again, and is then named `exe`.
        let is_podman = |process: &Process| process.name.starts_with("podman") || process.name == "exe";
        let is_client =
            |process: &Process| process.has_terminal() && is_podman(process) && sockets.is_client(process);
        Ok(Process::all().filter(is_client).collect())
    }

    async fn clients_showing(&self, panes: &[Pane]) -> Result<Vec<Vec<(Process, Shown)>>> {
        let clients = self.attached_clients(&panes[0]).await?;
        Ok(vec![clients.into_iter().map(|client| (client, Shown::Yes)).collect(); panes.len()])
    }

    async fn switch(&self, pane: &Pane, _: &Trail) -> Result<Switched> {
        Ok(match self.attached_clients(pane).await? {
            clients if clients.is_empty() => Switched::Detached,
            clients => Switched::Attached { clients, missed: None },
        })
    }
}
