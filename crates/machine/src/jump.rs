//! A jump to a session on another machine: its pane there, and then the local tab that holds that log-in.

use status_jump::{Desktop, Outcome, Reached, Shortfall, Trail};
use status_model::{Remote, Settings};

use crate::link::Links;
use crate::protocol::Question;
use crate::{pairing, transport};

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
    let mut outcome = match (pairing::find_ssh(links, &remote.machine, &answer.log_ins).await, desktop) {
        (Some((_, ssh)), _) => status_jump::jump(&ssh.id().into(), settings, desktop, trail).await,
        (None, Some(desktop)) if can_attach => return open_terminal(remote, desktop).await,
        (None, _) => Outcome::nothing(Shortfall::NoLogIn),
    };
    outcome.reached.splice(..0, answer.has_switched.then_some(Reached::Pane("remote pane")));
    outcome.shortfall = far_shortfall.or(outcome.shortfall);
    outcome
}

async fn open_terminal(remote: &Remote, desktop: &dyn Desktop) -> Outcome {
    let command = transport::attach_command(&remote.machine, &remote.key);
    match desktop.open_terminal(&command).await {
        Ok(()) => Outcome { reached: vec![Reached::NewTerminal], shortfall: None },
        Err(_) => Outcome::nothing(Shortfall::Detached),
    }
}
