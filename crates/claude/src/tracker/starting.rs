//! Dialogs at start-up, such as "trust this folder". They come before the registry entry and before any hook.
//!
//! The one sign is a `.key` file without an entry. An ordinary start leaves the same for a moment, and a
//! slow one for longer, so the process must also have come to rest with the keyboard in its hands.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use status_model::{Line, News, ProcessId, Reason, Report, State, Time, Update, Verdict, Witness};

use super::session::slot_of;
use crate::AGENT;
use crate::state::{Identity, Life, Owner};
use crate::system::{Start, System};

/// After the key was written. An ordinary start takes a fifth of this.
const FIRST_LOOK_MS: i64 = 700;
const NEXT_LOOK_MS: i64 = 300;
/// Where we have come this late, as a command does, one look is enough.
const LATE_MS: i64 = 1500;

#[derive(Default)]
pub(super) struct Starts {
    /// The starts are keyed by the path of their key file. A start that is over is forgotten.
    open: BTreeMap<PathBuf, Starting>,
}

struct Starting {
    pid: u32,
    since: Time,
    has_key: bool,
    stage: Stage,
}

#[derive(Clone, Copy)]
enum Stage {
    Unseen,
    Seen { was_at_rest: bool, again_at: Time },
    AtDialog(ProcessId),
}

impl Starting {
    fn due(&self) -> Option<Time> {
        match self.stage {
            Stage::Unseen => Some(self.since + FIRST_LOOK_MS),
            Stage::Seen { again_at, .. } => Some(again_at),
            Stage::AtDialog(_) => None,
        }
    }
}

impl Starts {
    pub fn set_key(&mut self, path: &Path, key: Option<(u32, Time)>) {
        match key {
            Some((pid, since)) => {
                self.open.entry(path.to_owned()).or_insert(Starting {
                    pid,
                    since,
                    has_key: true,
                    stage: Stage::Unseen,
                });
            }
            None => self.open.get_mut(path).into_iter().for_each(|start| start.has_key = false),
        }
    }

    pub fn at_dialogs(&self) -> impl Iterator<Item = ProcessId> {
        self.open.values().filter_map(|start| match start.stage {
            Stage::AtDialog(process) => Some(process),
            _ => None,
        })
    }

    pub fn due(&self) -> Option<Time> {
        self.open.values().filter_map(Starting::due).min()
    }

    pub fn updates(
        &mut self,
        system: &impl System,
        has_session: impl Fn(u32) -> bool,
        now: Time,
    ) -> Vec<Update> {
        let mut updates = Vec::new();
        let mut tell = |ProcessId { pid, start }, news| {
            let owner = Owner { boot: system.boot().to_owned(), namespace: system.namespace(), pid, start };
            updates.push(Update { slot: slot_of(&Identity::Process(owner)), news });
        };
        self.open.retain(|_, start| {
            let is_over = !start.has_key || has_session(start.pid);
            let may_be_at_dialog = match start.stage {
                Stage::AtDialog(process) if system.life(process) == Life::Dead => {
                    tell(process, News::Ended);
                    return false;
                }
                Stage::AtDialog(process) if is_over => {
                    tell(process, News::Hidden);
                    return false;
                }
                _ if is_over => return false,
                _ if start.due().is_none_or(|due| now < due) => return true,
                Stage::Seen { was_at_rest, .. } => was_at_rest,
                _ => now - start.since >= LATE_MS,
            };
            let Some(found) = system.start_of(start.pid) else { return false };
            start.stage = if found.is_at_rest && may_be_at_dialog {
                tell(
                    found.process,
                    report(&found, start.since).map_or(News::Hidden, |report| News::Report(Box::new(report))),
                );
                Stage::AtDialog(found.process)
            } else {
                // One that never comes to rest is looked at less and less often.
                let pause =
                    if found.is_at_rest { NEXT_LOOK_MS } else { NEXT_LOOK_MS.max((now - start.since) / 8) };
                Stage::Seen { was_at_rest: found.is_at_rest, again_at: now + pause }
            };
            true
        });
        updates
    }
}

fn report(found: &Start, since: Time) -> Option<Report> {
    let pid = found.process.pid;
    let why = "it has a key and no registry entry, and is waiting for the keyboard";
    let verdict = Verdict::new(State::Blocked, Some(Reason::Dialog), since, Witness::Process, why);
    let verdict =
        Verdict { detail: Some(Line::new("Stopped at a dialog before it starts")), ..verdict.inferred() };
    let id = format!("starting-{pid}").try_into().ok()?;
    Some(Report {
        cwd: found.cwd.clone(),
        target: Some(found.process.into()),
        ..Report::new(format!("starting:{pid}"), id, AGENT, verdict)
    })
}
