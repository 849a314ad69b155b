//! Where a session is.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Line;

/// What holds a session most directly.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    Zellij,
    Tmux,
    Background,
    Container,
    Ssh,
    /// A terminal, an editor or another program, by its name.
    #[serde(untagged)]
    Program(Line),
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Zellij => "zellij",
            Self::Tmux => "tmux",
            Self::Background => "background session",
            Self::Container => "container",
            Self::Ssh => "SSH",
            Self::Program(name) => name,
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub host: Option<Host>,
    pub tab: Option<Line>,
    /// No terminal shows the session, and a jump opens one.
    pub detached: bool,
    pub reachable: bool,
}

impl Place {
    /// Returns the place as one English phrase.
    pub fn text(&self, machine: Option<&Line>) -> Option<Line> {
        let host = self.host.as_ref().filter(|host| machine.is_none() || **host != Host::Ssh);
        let inside = host.map(|host| match (host, &self.tab) {
            (Host::Tmux, Some(tab)) => format!("tmux window “{tab}”"),
            (host, Some(tab)) => format!("{host} tab “{tab}”"),
            (host, None) => host.to_string(),
        });
        let mut text = match (machine, inside) {
            (Some(machine), Some(inside)) => format!("on {machine}, {inside}"),
            (Some(machine), None) => format!("on {machine}"),
            (None, inside) => inside?,
        };
        if self.detached {
            text += ", no terminal attached";
        }
        Some(Line::new(&text))
    }
}
