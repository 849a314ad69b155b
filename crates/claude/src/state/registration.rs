//! The first witness: a process's entry in Claude Code's own registry.

use std::path::PathBuf;

use status_model::{Line, SECOND, SessionId, Time};

use super::{AskKind, Hooks, Transcript};

#[derive(Clone, Debug, PartialEq)]
pub struct Registration {
    pub id: SessionId,
    pub pid: u32,
    /// Field 22 of `/proc/PID/stat`.
    pub start: Option<u64>,
    /// The inode of the pid namespace in which `pid` counts.
    pub namespace: Option<u64>,
    /// The configuration folder that holds the entry.
    pub account: PathBuf,
    pub cwd: Option<String>,
    pub version: Option<Line>,
    pub entrypoint: Option<Line>,
    /// A background session has this name, which `claude attach` takes.
    pub job: Option<SessionId>,
    /// A terminal shows this background session.
    pub is_watched: bool,
    /// A pre-started process, or one whose session has moved to the background.
    pub vacant: bool,
    /// The background job that its session has moved to.
    pub moved_to: Option<SessionId>,
    pub custom_title: Option<Line>,
    pub generated_title: Option<Line>,
    pub status: Status,
    /// When `status` was last written. A menu or `/rename` rewrites it too.
    pub status_at: Time,
    /// Older versions stay `busy` for as long as a background shell runs.
    pub shells_count_as_busy: bool,
    pub started_at: Option<Time>,
    pub prompted_at: Option<Time>,
    pub written_at: Time,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    Busy,
    Asking(Wanted),
    AtRest {
        background_shell: bool,
    },
    /// The entry has no status, as in the first moments of a process.
    Absent,
    Unknown(Line),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wanted {
    Answer(AskKind),
    /// Either a menu that the user opened, or a dialog that holds up the start or a turn.
    MenuOrDialog,
}

impl Registration {
    /// This entry of a background job, with the history of the process that its session came from.
    pub fn continuing(&self, parked: &Self) -> Self {
        Self { started_at: parked.started_at, prompted_at: parked.prompted_at, ..self.clone() }
    }

    /// Says whether the transcript confirms a whole turn that the hooks saw, and that left this entry untouched.
    /// The hooks' word is not enough, because a sandbox can write their record.
    pub fn is_frozen(&self, hooks: &Hooks, transcript: Option<&Transcript>) -> bool {
        let confirmed = transcript.and_then(|transcript| transcript.turn_began);
        self.seems_frozen(hooks) && confirmed > Some(self.status_at)
    }

    /// Says whether the hooks saw a whole turn that left this entry untouched.
    pub fn seems_frozen(&self, hooks: &Hooks) -> bool {
        // A turn's first hook may run a moment after the entry went busy for that same turn.
        let margin = if self.status == Status::Busy { SECOND } else { 0 };
        // A turn that began after its own end spans the clock being set back, and proves nothing.
        hooks
            .whole_turn_began
            .is_some_and(|began| began > self.status_at + margin && began <= hooks.changed_at)
    }
}
