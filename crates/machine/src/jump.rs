//! A jump to a session on another machine: its pane there, and then the local tab that holds that log-in.
//!
//! Each local ssh's terminal gets another height in pixels for a moment. The height that arrives there names
//! one of them, through any jump host, shared connection or NAT. The heights are random, so that a machine
//! cannot name a log-in that does not lead to it.

use std::hash::{BuildHasher, RandomState};

use status_jump::{Desktop, Outcome, Reached, Shortfall, Trail};
use status_model::{Remote, Settings};
use status_process::Process;

use crate::link::Links;
use crate::logins::{self, Marked};
use crate::protocol::Question;
use crate::transport;

const MAX_ADDED_PIXELS: u64 = 2000;
/// A longer list of heights could hold a lucky guess.
const MAX_TERMINALS: usize = 8;

pub async fn jump(
    links: &Links,
    remote: &Remote,
    settings: &Settings,
    desktop: Option<&dyn Desktop>,
    trail: &Trail,
) -> Outcome {
    let Some(answer) = links.ask(&remote.machine, Question::Focus { key: remote.key.clone() }).await else {
        return Outcome::nothing(Shortfall::NoLink);
    };
    let far_shortfall = answer.shortfall.map(|word| word.parse().unwrap_or(Shortfall::NoPane));
    let can_attach = answer.can_attach && links.is_ssh(&remote.machine) && far_shortfall.is_none();
    let mut outcome = match (find_log_in(links, &remote.machine, answer.heights).await, desktop) {
        (Some(ssh), _) => status_jump::jump(&ssh.id().into(), settings, desktop, trail).await,
        (None, Some(desktop)) if can_attach => return open_terminal(remote, desktop).await,
        (None, _) => Outcome::nothing(Shortfall::NoLogIn),
    };
    outcome.reached.splice(..0, answer.has_switched.then_some(Reached::Pane("remote pane")));
    outcome.shortfall = far_shortfall.or(outcome.shortfall);
    outcome
}

async fn find_log_in(links: &Links, machine: &str, before: Vec<u16>) -> Option<Process> {
    let log_ins = logins::all();
    if before.is_empty() || log_ins.is_empty() {
        return None;
    }
    let mut marked: Vec<(Process, Marked)> = Vec::new();
    for ssh in log_ins {
        let Some(pty) = ssh.pty() else { continue };
        let height = logins::height_of(&pty);
        let is_free = |added: &u16| {
            let new = height.wrapping_add(*added);
            !before.contains(&new) && marked.iter().all(|(_, other)| other.height != new)
        };
        let draws = (0..100).map(|_| 1 + (RandomState::new().hash_one(0) % MAX_ADDED_PIXELS) as u16);
        let mark = draws.into_iter().find(is_free).and_then(|added| Marked::new(&pty, added));
        marked.extend(mark.map(|mark| (ssh, mark)));
    }
    let during = links.ask(machine, Question::Heights { unlike: before }).await?.heights;
    let has_arrived = |mark: &Marked| during.iter().take(MAX_TERMINALS).any(|height| *height == mark.height);
    let (ssh, height) =
        marked.iter().find(|(_, mark)| has_arrived(mark)).map(|(ssh, mark)| (ssh.clone(), mark.height))?;
    drop(marked);

    // A window that was resized could have come to that height by chance. It would not come back.
    let mut heights = during;
    for _ in 0..MAX_TERMINALS {
        let after = links.ask(machine, Question::Heights { unlike: heights.clone() }).await?.heights;
        if !after.contains(&height) {
            return Some(ssh);
        }
        if after == heights {
            break;
        }
        heights = after;
    }
    None
}

async fn open_terminal(remote: &Remote, desktop: &dyn Desktop) -> Outcome {
    let command = transport::attach_command(&remote.machine, &remote.key);
    match desktop.open_terminal(&command).await {
        Ok(()) => Outcome { reached: vec![Reached::NewTerminal], shortfall: None },
        Err(_) => Outcome::nothing(Shortfall::Detached),
    }
}
