//! One session's state, from three witnesses: Claude Code's registry, our hooks and the transcript.
//!
//! Nothing here does I/O or reads a clock.

mod evidence;
mod fold;
mod hooks;
mod pairing;
mod record;
mod registration;
mod transcript;
mod turn;

pub use evidence::{Ask, AskKind, Cause, Ending, Evidence, Failure, Life, Role};
pub use fold::decide;
pub use hooks::{Event, EventKind, Hooks, Phase, Prompt, Tasks, ToolCall};
pub use pairing::{Identity, Sighting, pair};
pub use record::{Context, Entry, Owner, Record, Stamp};
pub use registration::{Registration, Status, Wanted};
pub use transcript::{Note, Progress, Transcript};
pub use turn::closed_at;
