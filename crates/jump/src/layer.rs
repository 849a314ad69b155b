//! The pane that a process is in: the nearest multiplexer among its ancestors decides.
//!
//! Its variables would not do. Nested either way a process has both `TMUX_PANE` and `ZELLIJ_PANE_ID`,
//! and the outer one is stale after a re-attach.

use std::ffi::OsString;

use status_process::Process;

use crate::{Shortfall, Switches, tmux, zellij};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Tmux,
    Zellij,
}

pub(crate) struct Pane {
    pub kind: Kind,
    pub server: Process,
    /// From the server's own child down to the process.
    pub processes: Vec<Process>,
}

/// The result of switching a multiplexer to a pane.
pub(crate) enum Switched {
    Attached {
        clients: Vec<Process>,
        missed: Option<Shortfall>,
    },
    /// With the command that attaches a terminal.
    Detached(Vec<OsString>),
}

impl Kind {
    fn served_by(process: &Process) -> Option<Self> {
        if process.name == "tmux: server" {
            Some(Self::Tmux)
        } else {
            zellij::is_server(process).then_some(Self::Zellij)
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Tmux => "tmux",
            Self::Zellij => "zellij",
        }
    }

    pub fn pane_name(self) -> &'static str {
        match self {
            Self::Tmux => "tmux pane",
            Self::Zellij => "zellij pane",
        }
    }

    pub fn is_on(self, switches: Switches) -> bool {
        match self {
            Self::Tmux => switches.tmux,
            Self::Zellij => switches.zellij,
        }
    }
}

impl Pane {
    pub fn around(process: &Process) -> Option<Self> {
        let mut processes = vec![process.clone()];
        for ancestor in process.clone().lineage().skip(1) {
            if let Some(kind) = Kind::served_by(&ancestor) {
                return Some(Self { kind, server: ancestor, processes });
            }
            processes.insert(0, ancestor);
        }
        None
    }

    /// As the server set it, before a shell or a wrapper could change it.
    pub fn variable(&self, name: &str) -> Option<String> {
        self.processes.iter().find_map(|process| process.variable(name))?.into_string().ok()
    }

    /// The same for a path or a socket, which a process in a sandbox must not choose.
    pub fn trusted_variable(&self, name: &str) -> Option<String> {
        let mut trusted = self.processes.iter().take_while(|process| process.is_trusted());
        trusted.find_map(|process| process.variable(name))?.into_string().ok()
    }

    pub async fn switch(&self) -> anyhow::Result<Switched> {
        match self.kind {
            Kind::Tmux => tmux::switch(self).await,
            Kind::Zellij => zellij::switch(self).await,
        }
    }
}

/// Why a multiplexer's call failed, as the user is told.
pub(crate) fn shortfall_of(error: &anyhow::Error) -> Shortfall {
    tracing::debug!("{error:#}");
    if error.is::<tokio::time::error::Elapsed>() { Shortfall::NoAnswer } else { Shortfall::NoPane }
}
