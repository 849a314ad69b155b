//! The pane that a process is in, and what a layer with panes must be able to do.

use std::ffi::OsString;

use anyhow::Result;
use async_trait::async_trait;
use status_model::{Host, Settings, Shown};
use status_process::{Process, UnixSockets};

use crate::trail::Bookmark;
use crate::{Shortfall, Trail};

/// A program between a session and its terminal, such as tmux. A slice of panes is always of one server.
#[async_trait(?Send)]
pub(crate) trait Layer: Sync {
    fn host(&self) -> Host;

    /// Returns words such as `tmux pane`. It gives `None` where it has only the one.
    fn pane_name(&self) -> Option<&'static str>;

    fn is_server(&self, process: &Process) -> bool;

    /// Off means that none of its processes is started and none of its files is read.
    fn is_on(&self, _settings: &Settings) -> bool {
        true
    }

    /// The processes that are attached and can type, whichever pane they show.
    async fn attached_clients(&self, pane: &Pane) -> Result<Vec<Process>>;

    /// Says whether [`attach_command`](Self::attach_command) has a command.
    fn can_be_attached(&self) -> bool {
        false
    }

    /// The command that attaches one more terminal. `None` where there is no such command.
    async fn attach_command(&self, _pane: &Pane) -> Result<Option<Vec<OsString>>> {
        Ok(None)
    }

    /// Returns every attached client for each pane, and whether its keys go to that pane now.
    async fn clients_showing(&self, panes: &[Pane]) -> Result<Vec<Vec<(Process, Shown)>>>;

    /// Notes in `trail` where the client was, and then switches it.
    async fn switch(&self, pane: &Pane, trail: &Trail) -> Result<Switched>;

    /// Switches once a new terminal has attached. `None` where attaching leads to the pane by itself.
    async fn switch_once_attached(&self, _pane: &Pane, _trail: &Trail) -> Option<Result<Switched>> {
        None
    }

    /// Goes back to what [`switch`](Self::switch) noted.
    async fn restore(&self, _server: &Process, _bookmark: Bookmark) -> Result<()> {
        Ok(())
    }

    /// What the pane shows now. `None` where the layer cannot tell.
    async fn screen(&self, _pane: &Pane) -> Option<String> {
        None
    }

    async fn toggle_floating(&self, _pane: &Pane) -> Result<()> {
        anyhow::bail!("this is no pane of zellij")
    }

    /// Runs a command in a new window or tab of the user's client. Says whether this layer has such things.
    async fn open_tab(&self, _pane: &Pane, _name: &str, _command: &[String]) -> Result<bool> {
        Ok(false)
    }

    /// Ends the pane's process, and waits until the pane has gone.
    async fn close(&self, _pane: &Pane) -> Result<()> {
        anyhow::bail!("this is no pane of zellij")
    }

    async fn tabs(&self, panes: &[Pane]) -> Result<Tabs> {
        Ok(Tabs { names: Vec::new(), detached: self.attached_clients(&panes[0]).await?.is_empty() })
    }
}

pub(crate) struct Pane {
    pub layer: &'static dyn Layer,
    pub server: Process,
    /// These run from the server's own child down to the process.
    pub processes: Vec<Process>,
    /// The pid of the client to switch, where the user is known to be at one.
    pub users_client: Option<u32>,
}

/// The result of switching a layer to a pane.
pub(crate) enum Switched {
    Attached { clients: Vec<Process>, missed: Option<Shortfall> },
    Detached,
}

/// What a layer says of some of its panes.
#[derive(Default)]
pub(crate) struct Tabs {
    /// The names are in the order of the panes that were asked about.
    pub names: Vec<Option<String>>,
    pub detached: bool,
}

impl Pane {
    /// Returns a variable as the server set it, before a shell or a wrapper could change it.
    pub fn variable(&self, name: &str) -> Option<String> {
        self.processes.iter().find_map(|process| process.variable(name))?.into_string().ok()
    }

    /// Returns a variable that names a path or a socket, which a process in a sandbox must not choose.
    pub fn trusted_variable(&self, name: &str) -> Option<String> {
        let mut trusted = self.processes.iter().take_while(|process| process.is_trusted());
        trusted.find_map(|process| process.variable(name))?.into_string().ok()
    }

    /// Why its layer must not be asked or steered, if so.
    pub fn obstacle(&self, settings: &Settings) -> Option<Shortfall> {
        // Our own tmux would not do either: a server can have its client write files and run commands.
        let runs_a_stranger = || self.layer.pane_name().is_some() && !self.server.is_trusted();
        if !self.layer.is_on(settings) {
            return Some(Shortfall::SwitchedOff);
        }
        runs_a_stranger().then_some(Shortfall::Sandboxed)
    }

    /// The server's children that it started with this number in a variable.
    pub fn siblings_with(&self, variable: &str, number: u32) -> Vec<Process> {
        let mut children = self.server.children();
        children.retain(|child| child.variable(variable).is_some_and(|value| value == *number.to_string()));
        children
    }

    pub fn has_lost_its_socket(&self) -> bool {
        let has_panes = self.layer.pane_name().is_some();
        has_panes && UnixSockets::of(&self.server).is_ok_and(|sockets| sockets.has_lost_its_file())
    }

    /// Why a call to its layer failed, as the user is told.
    pub fn shortfall_of(&self, error: &anyhow::Error) -> Shortfall {
        tracing::debug!("{error:#}");
        if self.has_lost_its_socket() {
            Shortfall::NoSocket
        } else if error.is::<tokio::time::error::Elapsed>() {
            Shortfall::NoAnswer
        } else {
            Shortfall::NoPane
        }
    }
}
