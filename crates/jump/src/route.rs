//! The jump: through each multiplexer from the inside out, and then to the window.

use std::ffi::OsString;
use std::time::Duration;

use status_process::Process;

use crate::multiplexer::{Kind, Pane, Switched, shortfall_of};
use crate::{Desktop, Destination, Outcome, Request, Shortfall, Switches, terminal, zellij};

/// Multiplexers can be attached inside each other, even in a circle.
const MAX_NESTING: usize = 4;
const ATTACH_TIMEOUT: Duration = Duration::from_secs(10);

/// Without a desktop, it switches panes and raises no window.
pub async fn jump(destination: Destination, switches: Switches, desktop: Option<&impl Desktop>) -> Outcome {
    let mut outcome = Outcome::default();
    let Destination { process, job } = destination;
    let Some(mut process) = Process::find_exactly(process.pid, process.start) else {
        return Outcome::nothing(Shortfall::Gone);
    };
    if let Some(job) = job {
        let Some(viewer) = job.viewer() else {
            let Some(command) = job.attach_command(&process) else {
                return Outcome::nothing(Shortfall::Sandboxed);
            };
            open_terminal(command, desktop, &mut outcome).await;
            return outcome;
        };
        process = viewer;
    }

    for _ in 0..MAX_NESTING {
        let Some(pane) = Pane::around(&process) else {
            match desktop {
                Some(desktop) => terminal::raise(&process, switches, desktop, &mut outcome).await,
                None => outcome.fall_short(Shortfall::NoDesktop),
            }
            return outcome;
        };
        match pass_through(&pane, switches, desktop, &mut outcome).await {
            Some(client) => process = client,
            None => return outcome,
        }
    }
    outcome.fall_short(Shortfall::NoWindow);
    outcome
}

/// Switches one multiplexer, and returns the client that now shows the pane.
async fn pass_through(
    pane: &Pane,
    switches: Switches,
    desktop: Option<&impl Desktop>,
    outcome: &mut Outcome,
) -> Option<Process> {
    if !pane.kind.is_on(switches) {
        outcome.fall_short(Shortfall::SwitchedOff);
        return None;
    }
    // Our own tmux would not do either: a server can have its client write files and run commands.
    if !pane.server.is_trusted() {
        outcome.fall_short(Shortfall::Sandboxed);
        return None;
    }
    match pane.switch().await {
        Ok(Switched::Attached { mut clients, missed }) => {
            match missed {
                Some(shortfall) => outcome.fall_short(shortfall),
                None => outcome.reached.push(pane.kind.pane_name()),
            }
            if clients.len() == 1 {
                return clients.pop();
            }
            outcome.fall_short(if clients.is_empty() {
                Shortfall::NoWindow
            } else {
                Shortfall::SeveralClients
            });
        }
        // tmux attaches straight to the pane. zellij can be steered only once it has a client.
        Ok(Switched::Detached(command)) => {
            if open_terminal(command, desktop, outcome).await && pane.kind == Kind::Zellij {
                let landed = tokio::time::timeout(ATTACH_TIMEOUT, zellij::switch_once_attached(pane)).await;
                match landed {
                    Ok(Ok(Switched::Attached { missed: None, .. })) => {
                        outcome.reached.insert(0, pane.kind.pane_name())
                    }
                    _ => outcome.fall_short(Shortfall::NoPane),
                }
            }
        }
        Err(error) => outcome.fall_short(shortfall_of(&error)),
    }
    None
}

async fn open_terminal(
    command: Vec<OsString>,
    desktop: Option<&impl Desktop>,
    outcome: &mut Outcome,
) -> bool {
    let words: Result<Vec<_>, _> = command.into_iter().map(OsString::into_string).collect();
    let opened = match (desktop, words) {
        (Some(desktop), Ok(words)) => {
            desktop.ask(Request::OpenTerminal(&words)).await.is_ok_and(|reply| !reply.text.is_empty())
        }
        _ => false,
    };
    if opened {
        outcome.reached.push("new terminal");
    } else {
        outcome.fall_short(Shortfall::Detached);
    }
    opened
}
