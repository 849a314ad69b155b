//! What a session's state is, and how it follows from the evidence.
//!
//! Nothing here does I/O or reads a clock. The path is: [`roll_call`] pairs the witnesses of each
//! process, [`decide`] folds their [`Evidence`] into a [`Verdict`], the [`Settler`] holds back blips,
//! and [`Board::new`] names and orders the rows.

mod board;
#[path = "../../claude/src/state/evidence.rs"]
mod evidence;
#[path = "../../claude/src/state/fold.rs"]
mod fold;
#[path = "../../claude/src/state/hooks.rs"]
mod hooks;
mod line;
mod names;
#[path = "../../claude/src/state/record.rs"]
mod record;
#[path = "../../claude/src/state/registration.rs"]
mod registry;
#[path = "../../claude/src/state/pairing.rs"]
mod roll_call;
mod settings;
mod settle;
mod state;
mod time;
#[path = "../../claude/src/state/transcript.rs"]
mod transcript;
#[path = "../../claude/src/state/turn.rs"]
mod turn;
mod verdict;

pub use board::{Board, Place, Row};
pub use evidence::{Ask, AskKind, Cause, Ending, Evidence, Failure, Life, Role};
pub use fold::decide;
pub use hooks::{Digest, Event, Happening, Hooks, Phase, Prompt, Tasks, ToolCall};
pub use line::Line;
pub use names::Project;
pub use record::{Context, Entry, Owner, Record, SessionId, Stamp};
pub use registry::{Registration, Status, Wanted};
pub use roll_call::{Seat, Sighting, roll_call};
pub use settings::Settings;
pub use settle::{KeptAge, SETTLE_MS, Settler};
pub use state::{Confidence, Reason, Source, State};
pub use time::{HOUR, MINUTE, SECOND, Time};
pub use transcript::{Note, Progress, Transcript};
pub use turn::closed_at;
pub use verdict::{Dismissal, Verdict};
