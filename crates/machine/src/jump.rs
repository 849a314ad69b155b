//! A jump to a session on another machine: its pane there, and then the local tab that holds that log-in.
//!
//! Each local ssh's terminal gets another height in pixels for a moment. The height that arrives there names
//! one of them, through any jump host, shared connection or NAT. The heights are random, so that a machine
//! cannot name a log-in that does not lead to it.

use std::hash::{BuildHasher, RandomState};

use status_jump::{Desktop, Jump, Outcome, Reached, Request, Shortfall};
use status_model::{ProcessId, Remote, Settings, Target};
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
) -> Jump {
    let nothing = |shortfall| Jump { outcome: Outcome::nothing(shortfall), ..Jump::default() };
    let Some(answer) = links.ask(&remote.machine, Question::Focus { key: remote.key.clone() }).await else {
        return nothing(Shortfall::NoLink);
    };
    let far_shortfall = answer.shortfall.as_deref().map(|word| {
        Shortfall::ALL.iter().copied().find(|shortfall| shortfall.word() == word).unwrap_or(Shortfall::NoPane)
    });
    let mut jump = match find_log_in(links, &remote.machine, answer.heights).await {
        Some(ssh) => {
            let target =
                Target { process: ProcessId { pid: ssh.pid, start: ssh.start }, attach: None, chat: None };
            status_jump::jump(&target, settings, desktop).await
        }
        None if answer.can_attach && links.is_ssh(&remote.machine) && far_shortfall.is_none() => {
            match desktop {
                Some(desktop) => {
                    return Jump { outcome: open_terminal(remote, desktop).await, ..Jump::default() };
                }
                None => nothing(Shortfall::NoLogIn),
            }
        }
        None => nothing(Shortfall::NoLogIn),
    };
    jump.outcome.reached.splice(..0, answer.has_switched.then_some(Reached::Pane("remote pane")));
    jump.outcome.shortfall = far_shortfall.or(jump.outcome.shortfall);
    jump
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
    match desktop.ask(Request::OpenTerminal(&command)).await {
        Ok(reply) if !reply.text.is_empty() => {
            Outcome { reached: vec![Reached::NewTerminal], shortfall: None }
        }
        _ => Outcome::nothing(Shortfall::Detached),
    }
}
