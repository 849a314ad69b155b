//! Why a link failed, and whether trying again can help.

use status_model::{Line, Time};
use status_source::Outage;
use status_store::NAME;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Network,
    Key,
    Agent,
    HostKey,
    /// It neither let us in nor turned us away. A key may be waiting for a touch or a confirmation.
    LogIn,
    Binary,
    Version,
    Garbage,
}

#[derive(Debug)]
pub struct Cause {
    pub(crate) kind: Kind,
    text: Line,
}

impl Cause {
    pub(crate) fn new(kind: Kind, text: &str) -> Self {
        Self { kind, text: Line::new(text) }
    }

    /// ssh exits with 255 for all its own faults, so only its words tell them apart.
    pub(crate) fn of_exit(code: Option<i32>, stderr: &str) -> Self {
        let says = |words: &[&str]| words.iter().any(|word| stderr.contains(word));
        let last_line = stderr.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("the link has closed");
        if says(&["Host key verification failed"]) {
            Self::new(Kind::HostKey, "its host key is unknown or has changed")
        } else if code == Some(255) && says(&["Permission denied (", "Too many authentication failures"]) {
            match std::env::var_os("SSH_AUTH_SOCK").filter(|socket| !socket.is_empty()) {
                Some(_) if says(&["agent refused"]) => {
                    Self::new(Kind::Agent, "the ssh agent refused to use the key")
                }
                Some(_) => Self::new(Kind::Key, "no key that works without a prompt was accepted"),
                None => Self::new(Kind::Agent, "no key was accepted, and no ssh agent is known here"),
            }
        } else if matches!(code, Some(126 | 127)) {
            Self::new(Kind::Binary, &format!("{NAME} is not installed there, or cannot be run"))
        } else if code == Some(2) && says(&["'serve'"]) {
            Self::new(Kind::Version, &format!("{NAME} there is too old for a link"))
        } else {
            Self::new(Kind::Network, last_line)
        }
    }

    /// A log-in that fails again and again gets the user locked out, or prompts them again and again.
    pub(crate) fn may_pass(&self) -> bool {
        matches!(self.kind, Kind::Network | Kind::Garbage)
    }

    pub fn outage(&self, name: &str, since: Time) -> Outage {
        let add = format!("`{NAME} machine add {name}`");
        let install = format!("`{NAME} machine add {name} --install`");
        let (code, fix) = match self.kind {
            Kind::Network => ("machine-network", "It is tried again by itself".to_owned()),
            Kind::Key => ("machine-key", format!("Unlock your key with `ssh-add`, then run {add}")),
            Kind::Agent => (
                "machine-agent",
                format!("Put your key in the desktop's ssh agent, which SSH_AUTH_SOCK names, then run {add}"),
            ),
            Kind::HostKey => {
                ("machine-host-key", format!("Log in once with `ssh {name}` to check it, then run {add}"))
            }
            Kind::LogIn => {
                ("machine-log-in", format!("Use a key that needs no confirmation, then run {add}"))
            }
            Kind::Binary => ("machine-binary", format!("Run {install}")),
            Kind::Version => {
                ("machine-version", format!("Upgrade the older one. For that machine, run {install}"))
            }
            Kind::Garbage => ("machine-garbage", format!("Check what runs there, or run {install}")),
        };
        Outage { machine: Line::new(name), code: code.to_owned(), cause: self.text.clone(), fix, since }
    }
}
