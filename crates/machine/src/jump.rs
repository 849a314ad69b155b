//! A jump to a session on another machine: its pane there, and then the local tab that holds that log-in.

use status_jump::{Desktop, NEW_TERMINAL_PATIENCE, Outcome, Reached, Shortfall, Trail, poll};
use status_model::{Remote, Settings};

use crate::link::Links;
use crate::protocol::{Answer, Question};
use crate::{pairing, transport};

/// `round` names the round of jumps, for [`go_back`].
pub async fn jump(
    links: &Links,
    remote: &Remote,
    round: u64,
    settings: &Settings,
    desktop: Option<&dyn Desktop>,
    trail: &Trail,
) -> Outcome {
    let focus = || links.ask(&remote.machine, Question::Focus { key: remote.key.clone(), round });
    trail.note_machine(&remote.machine);
    let Some(answer) = focus().await else { return Outcome::nothing(Shortfall::NoLink) };
    let mut outcome = outcome_there(&answer);
    let can_attach = answer.can_attach && remote.is_ssh && outcome.shortfall.is_none();
    match (pairing::find_ssh(links, &remote.machine, &answer.log_ins()).await, desktop) {
        (Some((_, ssh)), _) => {
            outcome.extend(status_jump::jump(&ssh.id().into(), settings, desktop, trail).await)
        }
        (None, Some(desktop)) if can_attach => {
            // The log-in may yet fail, so it counts only once the far end has a new one that leads to us.
            let new_ssh = async || {
                let mut log_ins = focus().await?.log_ins();
                log_ins.retain(|log_in| !answer.log_ins.contains(&log_in.process));
                Some(pairing::find_ssh(links, &remote.machine, &log_ins).await?.1)
            };
            let opened =
                desktop.open_terminal(&transport::attach_command(&remote.machine, &remote.key)).await;
            let ssh = if opened.is_ok() { poll(NEW_TERMINAL_PATIENCE, new_ssh).await } else { None };
            let Some(ssh) = ssh else { return Outcome::nothing(Shortfall::Detached) };
            return status_jump::jump_to_new_terminal(&ssh, settings, desktop, trail).await;
        }
        (None, _) => outcome.fall_short(Shortfall::NoLogIn),
    }
    outcome
}

/// The command that logs in and shows the session. `None` for a machine that is not reached by ssh.
pub fn attach_command(remote: &Remote) -> Option<Vec<String>> {
    remote.is_ssh.then(|| transport::attach_command(&remote.machine, &remote.key))
}

/// Puts back the panes that this round has switched there.
pub async fn go_back(links: &Links, machine: &str, round: u64) -> Outcome {
    let answer = links.ask(machine, Question::Back { round }).await;
    answer.as_ref().map_or(Outcome::nothing(Shortfall::NoLink), outcome_there)
}

fn outcome_there(answer: &Answer) -> Outcome {
    let reached = answer.has_switched.then_some(Reached::Pane("remote pane"));
    Outcome { reached: reached.into_iter().collect(), shortfall: answer.shortfall() }
}
