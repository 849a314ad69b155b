//! Why there is no link, and whether trying again can help.

use std::time::Duration;

use status_model::{Counts, Line, Outage, Time};
use status_store::{FailedTry, FailureKind, Machine, NAME};

use crate::error_output::Said;
use crate::proxy;
use crate::transport::command_line;

pub(crate) const LOG_IN_TIMEOUT: Duration = Duration::from_secs(25);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(90);
const LOOK_INTERVAL: Duration = Duration::from_secs(5);
const REFUSALS: [&str; 2] = ["Permission denied (", "Too many authentication failures"];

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
    pub(crate) fn of_exit(code: Option<i32>, said: &Said, has_answered: bool, had_agent: bool) -> Self {
        let last_line = said.last_complaint();
        let host = match said.host_at_log_in() {
            Some(host) if said.has_proxy_ended() => format!("its jump host {host}"),
            Some(host) => host.to_owned(),
            None => "it".to_owned(),
        };
        let is_missing_here = |line: &&str| {
            let is_before_log_in = said.has_proxy_ended() || *line == "ssh: not found";
            is_before_log_in && (line.ends_with("not found") || line.ends_with("No such file or directory"))
        };
        if has_answered {
            Self::new(FailureKind::Network, last_line.unwrap_or("the link has closed"))
        } else if said.has(&[proxy::HELD_BACK]) {
            Self::waiting(None)
        } else if said.since_last_log_in().has(&["Host key verification failed"]) {
            Self::new(FailureKind::HostKey, &format!("the host key of {host} is unknown or has changed"))
        } else if code == Some(255) && said.since_last_log_in().has(&REFUSALS) {
            Self::of_refused_key(&host, said, had_agent)
        } else if let Some(line) = last_line.filter(is_missing_here) {
            Self::new(FailureKind::Program, &format!("a program is missing here: {line}"))
        } else if let Some(address) = said.address_to_visit() {
            Self::asks_for_visit(&address)
        } else if code == Some(255) && last_line.is_none() {
            Self::new(FailureKind::LogIn, "ssh failed without saying why, which may be a refused log-in")
        } else if matches!(code, Some(126 | 127)) {
            Self::new(FailureKind::Binary, &format!("{NAME} is not installed there, or cannot be run"))
        } else {
            let line = last_line.unwrap_or("the link has closed");
            let whose = match said.has_proxy_ended() {
                true if line.contains("open failed") => "its jump host cannot reach it: ",
                true => "its jump host or proxy failed: ",
                false => "",
            };
            Self::new(FailureKind::Network, &format!("{whose}{line}"))
        }
    }

    fn of_refused_key(host: &str, said: &Said, had_agent: bool) -> Self {
        if !had_agent {
            Self::new(FailureKind::Agent, &format!("{host} accepted no key, and no ssh agent is known here"))
        } else if said.has(&["agent refused"]) {
            Self::new(FailureKind::Agent, "the ssh agent refused to use the key")
        } else {
            Self::new(FailureKind::Key, &format!("{host} accepted no key that works without a prompt"))
        }
    }

    fn asks_for_visit(address: &str) -> Self {
        Self::new(FailureKind::Visit, &format!("it asks you to visit {address}"))
    }

    /// Waits for `first_word`, which the far end sends once it runs. What is said meanwhile decides how long.
    pub(crate) async fn unless_stuck<T>(
        first_word: impl Future<Output = T>,
        said: impl Fn() -> Said,
    ) -> Result<T, Self> {
        let stuck = async {
            let mut waited = Duration::ZERO;
            loop {
                tokio::time::sleep(LOOK_INTERVAL).await;
                waited += LOOK_INTERVAL;
                if let Some(cause) = Self::of_silence(&said(), waited) {
                    return cause;
                }
            }
        };
        tokio::select! {
            word = first_word => Ok(word),
            cause = stuck => Err(cause),
        }
    }

    fn of_silence(said: &Said, waited: Duration) -> Option<Self> {
        if let Some(address) = said.address_to_visit() {
            return Some(Self::asks_for_visit(&address));
        }
        // A slow proxy is still at work while ssh has met no server.
        let is_connecting =
            said.0.contains("debug1: ") && !said.has_logged_in() && said.host_at_log_in().is_none();
        if waited < if is_connecting { CONNECT_TIMEOUT } else { LOG_IN_TIMEOUT } {
            return None;
        }
        Some(match said.host_at_log_in() {
            Some(host) => {
                Self::new(FailureKind::LogIn, &format!("the log-in to {host} did not finish in 25 s"))
            }
            None => Self::new(FailureKind::Network, "it does not answer"),
        })
    }

    /// A log-in that is refused again and again gets the user locked out, or prompts them again and again.
    pub(crate) fn is_refusal(&self) -> bool {
        matches!(
            self.kind,
            FailureKind::Key
                | FailureKind::Agent
                | FailureKind::HostKey
                | FailureKind::LogIn
                | FailureKind::Visit
        )
    }

    pub(crate) fn may_pass(&self) -> bool {
        matches!(self.kind, FailureKind::Network | FailureKind::Garbage | FailureKind::Waiting)
    }

    pub fn to_failed_try(&self, at: Time) -> FailedTry {
        FailedTry { kind: self.kind, text: self.text.clone(), at }
    }

    /// Describes the cause for a machine that is not stored, where nothing tries again and its name alone means nothing.
    pub(crate) fn with_fix_before_adding(&self, name: &str, machine: &Machine) -> String {
        const AGAIN: &str = "the same command again";
        let fix = match self.kind {
            FailureKind::Network => format!("Check the name and that it is up, then run {AGAIN}"),
            FailureKind::Binary => {
                "Check that the command gives a shell when the word `sh` is added".to_owned()
            }
            _ => self.code_and_fix(name, machine, AGAIN).1,
        };
        format!("{}. {fix}", self.text.trim_end_matches('.'))
    }

    /// `add` is what makes it connect again.
    fn code_and_fix(&self, name: &str, machine: &Machine, add: &str) -> (&'static str, String) {
        let install = format!("`{NAME} machine add {name} --install`");
        let log_in = command_line(name, machine);
        match self.kind {
            FailureKind::Network => ("network", "It is tried again by itself".to_owned()),
            FailureKind::Key => ("key", format!("Unlock your key with `ssh-add`, then run {add}")),
            FailureKind::Agent => {
                ("agent", format!("Put your key in an ssh agent, which SSH_AUTH_SOCK names, then run {add}"))
            }
            FailureKind::HostKey => {
                ("host-key", format!("Log in once with `{log_in}` to check it, then run {add}"))
            }
            FailureKind::LogIn => ("log-in", format!("Use a key that needs no confirmation, then run {add}")),
            FailureKind::Visit => {
                ("visit", format!("Log in once with `{log_in}` and follow that, then run {add}"))
            }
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
            FailureKind::Imported => {
                ("imported", format!("If you added it, run {add}. Connecting runs: {log_in}"))
            }
        }
    }

    pub fn outage(&self, name: &str, machine: &Machine, since: Time) -> Outage {
        let (code, fix) = self.code_and_fix(name, machine, &format!("`{NAME} machine add {name}`"));
        Outage {
            machine: Line::new(name),
            code: format!("machine-{code}"),
            cause: self.text.clone(),
            fix,
            since,
            had: Counts::default(),
            is_overdue: false,
            echo: None,
        }
    }
}

#[cfg(test)]
mod tests;
