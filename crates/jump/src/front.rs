//! Whether a session's pane is the one that has the keyboard. Nothing is moved.

use std::collections::BTreeMap;
use std::path::PathBuf;

use status_model::{Settings, Target};
use status_process::Process;

use crate::desktop::LISTENING;
use crate::layer::{MAX_NESTING, has_unknown_layer, pane_around};
use crate::pane::Pane;
use crate::terminal::{self, Found};
use crate::{Desktop, Failure, Request, Window, background};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Front {
    Yes,
    No,
    /// It may be, and nothing can prove it.
    Unknown,
}

/// What is known of a tab before its title is tried.
pub struct Probe<'a> {
    /// Which of the targets.
    pub index: usize,
    pub pty: Option<&'a PathBuf>,
    /// No multiplexer is in between, so the session itself reads the terminal.
    pub is_direct: bool,
    /// The focused window's.
    pub title: &'a str,
}

/// A title without the spinner that a working program puts in front, and without our marker at its end.
pub fn steady_title(title: &str) -> &str {
    title.trim_start_matches(|char: char| !char.is_alphanumeric()).trim_end_matches(terminal::INVISIBLE)
}

pub(crate) fn start_of(target: &Target) -> Option<Process> {
    match &target.attach {
        Some(attach) => background::viewer(attach),
        None => Process::find_exactly(target.process.pid, target.process.start),
    }
}

/// The terminals in which keys for these sessions would arrive: their own, or their layers' clients'.
pub async fn outer_terminals(targets: &[Target], settings: &Settings) -> Vec<PathBuf> {
    let mut processes: Vec<_> = targets.iter().filter_map(start_of).collect();
    let mut ptys = Vec::new();
    for _ in 0..MAX_NESTING {
        let mut servers = BTreeMap::new();
        for process in std::mem::take(&mut processes) {
            match pane_around(&process) {
                Some(pane) => drop(servers.insert(pane.server.pid, pane)),
                None => ptys.extend(
                    process
                        .lineage()
                        .take_while(|each| !terminal::is_known(each))
                        .filter_map(|each| each.pty()),
                ),
            }
        }
        for pane in servers.values().filter(|pane| pane.obstacle(settings).is_none()) {
            processes.extend(pane.layer.clients(pane).await.unwrap_or_default());
        }
    }
    ptys.sort();
    ptys.dedup();
    ptys
}

/// An answer for each target. The cheapest checks come first. A title is written to a tab that may be
/// in the background, where its label would flicker, only if `may_flicker` agrees.
pub async fn check(
    targets: &[Target],
    settings: &Settings,
    desktop: &dyn Desktop,
    mut may_flicker: impl FnMut(Probe<'_>) -> bool,
) -> Result<Vec<Front>, Failure> {
    let windows = desktop.ask(Request::Windows).await?.windows;
    let mut answers = vec![Front::No; targets.len()];
    let Some(focused) = windows.iter().find(|window| window.focused) else { return Ok(answers) };
    if !may_hold_a_terminal(focused, targets) {
        return Ok(answers);
    }

    let starts = targets.iter().enumerate().filter_map(|(index, target)| Some((index, start_of(target)?)));
    for (index, viewer) in viewers(starts.collect(), settings, &mut answers).await {
        let found = Found::of(&viewer, &windows, settings, desktop);
        let Some(found) = found.filter(|found| found.tab.terminal.pid == focused.pid) else { continue };
        if found.has_unknown_layer {
            answers[index] = Front::Unknown;
            continue;
        }
        let _listening = LISTENING.lock().await;
        let title = desktop.ask(Request::Title(focused)).await?.text;
        let is_direct = viewer.pid == targets[index].process.pid;
        let may_flicker = may_flicker(Probe { index, pty: found.tab.pty.as_ref(), is_direct, title: &title });
        match found.is_shown_in(focused, &title, may_flicker).await? {
            Some(true) => {
                answers.fill(Front::No);
                answers[index] = Front::Yes;
                break;
            }
            Some(false) => {}
            None => answers[index] = Front::Unknown,
        }
    }
    Ok(answers)
}

/// While the user is in a browser, no multiplexer is asked anything.
fn may_hold_a_terminal(window: &Window, targets: &[Target]) -> bool {
    let is_ancestor = |target: &Target| {
        Process::find(target.process.pid)
            .is_some_and(|process| process.lineage().any(|each| each.pid == window.pid))
    };
    let is_terminal = |owner: Process| terminal::is_known(&owner) || owner.pty_masters() > 0;
    Process::find(window.pid).is_some_and(is_terminal) || targets.iter().any(is_ancestor)
}

/// Follows each process out through its layers, to the client whose keys go to it now, if there is one.
async fn viewers(
    mut processes: Vec<(usize, Process)>,
    settings: &Settings,
    answers: &mut [Front],
) -> Vec<(usize, Process)> {
    let mut outermost = Vec::new();
    for _ in 0..MAX_NESTING {
        let mut servers = BTreeMap::<u32, (Vec<usize>, Vec<Pane>)>::new();
        for (index, process) in std::mem::take(&mut processes) {
            match pane_around(&process) {
                None => outermost.push((index, process)),
                Some(pane)
                    if pane.obstacle(settings).is_some()
                        || has_unknown_layer(pane.processes.iter().rev()) =>
                {
                    answers[index] = Front::Unknown;
                }
                Some(pane) => {
                    let (indexes, panes) = servers.entry(pane.server.pid).or_default();
                    indexes.push(index);
                    panes.push(pane);
                }
            }
        }
        for (indexes, panes) in servers.into_values() {
            match panes[0].layer.viewers(&panes).await {
                Ok(viewers) => processes.extend(
                    indexes.into_iter().zip(viewers).filter_map(|(index, viewer)| Some((index, viewer?))),
                ),
                Err(error) => {
                    tracing::debug!("{error:#}");
                    indexes.into_iter().for_each(|index| answers[index] = Front::Unknown);
                }
            }
        }
    }
    outermost
}
