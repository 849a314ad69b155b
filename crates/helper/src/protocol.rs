//! What passes over the helper's socket, as JSON lines. It is private: both ends must be of one release.
//!
//! The helper sends a [`Hello`], and the client one [`Request`]. The helper answers with a `Result`, whose error
//! is a sentence for the user. It answers [`Request::Follow`] again at each change.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use status_jump::Scene;
use status_model::{Episode, Line, Marking};
use status_store::Machine;

use crate::View;

/// A request for a mark on every session of many machines is far shorter.
pub const MAX_REQUEST_BYTES: u64 = 1024 * 1024;

#[derive(Serialize, Deserialize)]
pub struct Hello {
    pub version: String,
    /// A helper on a bus ends with that bus, and makes way for no other.
    pub is_on_a_bus: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// The answer is a [`View`].
    View {
        scope: Scope,
        freshness: Freshness,
    },
    /// Each answer is a [`View`].
    Follow {
        scope: Scope,
        follower: Follower,
    },
    /// The answer is a [`Trip`].
    Go {
        goal: Goal,
        from: StartingPoint,
    },
    /// The answer is the key of the session that the user is in, if they are in one.
    SessionHere(StartingPoint),
    /// Shows the answer to a key on the caller's desktop.
    Announce(String),
    /// Each episode is marked only if its session still has it.
    Mark {
        episodes: Vec<Episode>,
        marking: Marking,
    },
    DismissMachine {
        name: String,
        undo: bool,
    },
    /// Stores a machine that the user has just asked for. The answer is why the helper cannot connect, if it cannot.
    AddMachine {
        name: String,
        machine: Machine,
    },
    /// This and the next four name cut-off sessions by their keys.
    Acknowledge(Vec<String>),
    Forget(Vec<String>),
    /// The answer is a [`Reopened`].
    Reopen {
        key: String,
        from: StartingPoint,
    },
    /// The answer is a `Launch`. With `is_to_run`, it is an error unless we may run that.
    Launch {
        key: String,
        is_to_run: bool,
    },
    FailedStart {
        key: String,
        why: String,
    },
    /// The answer is the [`Evidence`].
    Explain,
}

/// Which machines a client wants to see.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Scope {
    Local,
    AllMachines,
}

impl Scope {
    pub(crate) fn narrow(self, view: &mut View) {
        if self == Self::Local {
            view.board.keep_local();
        }
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Freshness {
    /// The board shows every change of which the kernel has given notice.
    Noticed,
    /// Everything is looked at again, also what changes without notice.
    Thorough,
}

/// What kind of front end follows the board.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Follower {
    /// The front end is there for a moment, as the picker is.
    Passing,
    /// While it runs, the helper notices what the user reads on its desktop.
    Bar,
    /// While it runs, the helper notices what the user reads in its tmux server.
    Tmux,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Goal {
    /// The goal is the session with this key.
    Session(String),
    /// The goal is the session that the user's word means, with the folder that the word names if there is one.
    Named(String, Option<String>),
    /// The session that the panel names, or else the first.
    Headline,
    Next,
    Back,
}

/// What a command knows of where the user is. The helper learns the rest from the command's process.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct StartingPoint {
    /// The terminal that the user is at.
    pub terminal: Option<PathBuf>,
    pub own_pane: Option<OwnPane>,
    /// The user is at the command's own terminal, unless a desktop or a multiplexer says otherwise.
    pub is_interactive: bool,
    pub opened_from: Option<OpenedFrom>,
}

/// The kind of pane that zellij has opened for a key's command.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum OwnPane {
    /// The pane floats, and is hidden before the jump.
    Floating,
    /// The pane has taken the place of the user's own. The command is ended before the jump, and gets no answer.
    InPlace,
}

/// The desktop as it was before the picker's own window was opened.
#[derive(Clone, Serialize, Deserialize)]
pub struct OpenedFrom {
    /// The window that had the focus.
    pub window: Option<u64>,
    pub scene: Scene,
}

#[derive(Serialize, Deserialize)]
pub enum Trip {
    Made(Jump),
    /// The goal is no session.
    Stayed(Stay),
}

#[derive(Serialize, Deserialize)]
pub struct Stay {
    pub view: View,
    /// The machines whose links seem to be up, and have not answered just now.
    pub silent: Vec<String>,
    /// Why there is no next session, in a line for each reason.
    pub message: String,
    /// Nothing speaks against all being well.
    pub is_calm: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Jump {
    pub result: JumpResult,
    /// The session's name, as far as the settings allow it to be shown.
    pub name: Option<Line>,
    /// What a key answers with. It is empty for a jump that a later one has taken over from.
    pub message: String,
    /// A word for the session, if `focus --attach` could show it where the jump could not.
    pub attach_as: Option<String>,
}

/// These are also the fields that `Focus`, `FocusNext` and `Back` answer with on D-Bus.
#[derive(Serialize, Deserialize)]
pub struct JumpResult {
    pub reached: Vec<String>,
    pub shortfall: Option<String>,
    pub text: String,
    /// This field and the next two are set only for the next session of a round.
    pub key: Option<String>,
    pub position: Option<u32>,
    pub count: Option<u32>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub enum Reopened {
    Alive,
    /// The user is in no multiplexer and on no desktop, so nothing was started.
    NoWindow,
}

/// What `explain` prints, as labels with their texts. It holds no session text.
#[derive(Default, Serialize, Deserialize)]
pub struct Evidence {
    pub general: Vec<(String, String)>,
    /// The evidence is listed by key, and also for the live sessions that have no row.
    pub sessions: Vec<(String, Vec<(String, String)>)>,
}
