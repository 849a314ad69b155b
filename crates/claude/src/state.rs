//! One session's state, from three witnesses: Claude Code's registry, our hooks and the transcript.
//!
//! Nothing here does I/O or reads a clock.

mod evidence;
mod fold;
mod hooks;
mod pairing;
mod record;
mod registration;
mod team;
mod tools;
mod transcript;
mod turn;

pub use evidence::{Ask, AskKind, Cause, Ending, Evidence, Failure, Life, Role};
pub use fold::{changes_at, decide};
pub use hooks::{Event, EventKind, Hooks, Phase, Prompt, Tasks, TeamEvents, ToolCall};
pub use pairing::{Identity, Sighting, pair};
pub use record::{Context, Entry, Record, Stamp};
pub use registration::{Registration, Status, Wanted};
pub use status_process::Owner;
pub use team::{HANDOVER, Team};
pub(crate) use tools::runs_subagent;
pub use transcript::{Note, Progress, Retry, Transcript};
pub use turn::closed_at;
