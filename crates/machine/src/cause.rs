//! Why there is no link, and whether trying again can help.

use status_model::Outage;
use status_model::{Counts, Line, Time};
use status_store::{FailedTry, FailureKind, Machine, NAME};

use crate::proxy;
use crate::transport::command_line;

#[derive(Debug)]
pub struct Cause {
    pub(crate) kind: FailureKind,
    text: Line,
}

impl From<FailedTry> for Cause {
    fn from(failed: FailedTry) -> Self {
        Self { kind: failed.kind, text: failed.text }
    }
}

impl Cause {
    pub(crate) fn new(kind: FailureKind, text: &str) -> Self {
        Self { kind, text: Line::new(text) }
    }

    pub fn imported() -> Self {
        Self::new(FailureKind::Imported, "since the upgrade, it waits until you connect it once")
    }

    pub(crate) fn waiting(last_try: Option<&FailedTry>) -> Self {
        let mut text = "it waits for you, because connecting might start it or open a browser".to_owned();
        text.extend(last_try.map(|failed| format!(". The last try failed: {}", failed.text)));
        Self::new(FailureKind::Waiting, &text)
    }

    /// ssh exits with 255 for all its own faults, so only its words tell them apart.
    pub(crate) fn of_exit(code: Option<i32>, stderr: &str, has_answered: bool) -> Self {
        let says = |words: &[&str]| words.iter().any(|word| stderr.contains(word));
        let last_line = stderr.lines().rfind(|line| !line.trim().is_empty());
        if has_answered {
            Self::new(FailureKind::Network, last_line.unwrap_or("the link has closed"))
        } else if says(&[proxy::HELD_BACK]) {
            Self::waiting(None)
        } else if says(&["Host key verification failed"]) {
            Self::new(FailureKind::HostKey, "its host key is unknown or has changed")
        } else if code == Some(255) && says(&["Permission denied (", "Too many authentication failures"]) {
            match std::env::var_os("SSH_AUTH_SOCK").filter(|socket| !socket.is_empty()) {
                Some(_) if says(&["agent refused"]) => {
                    Self::new(FailureKind::Agent, "the ssh agent refused to use the key")
                }
                Some(_) => Self::new(FailureKind::Key, "no key that works without a prompt was accepted"),
                None => Self::new(FailureKind::Agent, "no key was accepted, and no ssh agent is known here"),
            }
        } else if code == Some(255) && last_line.is_none() {
            Self::new(FailureKind::LogIn, "ssh failed without saying why, which may be a refused log-in")
        } else if matches!(code, Some(126 | 127)) {
            Self::new(FailureKind::Binary, &format!("{NAME} is not installed there, or cannot be run"))
        } else {
            Self::new(FailureKind::Network, last_line.unwrap_or("the link has closed"))
        }
    }

    /// A log-in that is refused again and again gets the user locked out, or prompts them again and again.
    pub(crate) fn is_refusal(&self) -> bool {
        matches!(self.kind, FailureKind::Key | FailureKind::Agent | FailureKind::HostKey | FailureKind::LogIn)
    }

    pub(crate) fn may_pass(&self) -> bool {
        matches!(self.kind, FailureKind::Network | FailureKind::Garbage | FailureKind::Waiting)
    }

    pub fn to_failed_try(&self, at: Time) -> FailedTry {
        FailedTry { kind: self.kind, text: self.text.clone(), at }
    }

    pub fn outage(&self, name: &str, machine: &Machine, since: Time) -> Outage {
        let add = format!("`{NAME} machine add {name}`");
        let install = format!("`{NAME} machine add {name} --install`");
        let (code, fix) = match self.kind {
            FailureKind::Network => ("network", "It is tried again by itself".to_owned()),
            FailureKind::Key => ("key", format!("Unlock your key with `ssh-add`, then run {add}")),
            FailureKind::Agent => (
                "agent",
                format!("Put your key in the desktop's ssh agent, which SSH_AUTH_SOCK names, then run {add}"),
            ),
            FailureKind::HostKey => {
                ("host-key", format!("Log in once with `ssh {name}` to check it, then run {add}"))
            }
            FailureKind::LogIn => ("log-in", format!("Use a key that needs no confirmation, then run {add}")),
            FailureKind::Program => ("program", format!("Install that program here, then run {add}")),
            FailureKind::Binary => ("binary", format!("Run {install}")),
            FailureKind::Version => {
                ("version", format!("Upgrade the older one. For that machine, run {install}"))
            }
            FailureKind::Garbage => ("garbage", format!("Check what runs there, or run {install}")),
            FailureKind::Waiting => (
                "waiting",
                format!("Log in there, or run {add}. If connecting is always harmless, add --always to that"),
            ),
            FailureKind::Imported => (
                "imported",
                format!("If you added it, run {add}. Connecting runs: {}", command_line(name, machine)),
            ),
        };
        Outage {
            machine: Line::new(name),
            code: format!("machine-{code}"),
            cause: self.text.clone(),
            fix,
            since,
            had: Counts::default(),
            is_overdue: false,
        }
    }
}
