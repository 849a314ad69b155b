//! The agents beside Claude Code, each of which is off until the user turns it on, and the programs that call `report`.

pub mod codex;
mod opencode;
mod process_record;
pub mod reported;

pub use process_record::is_record_or_draft;
use status_source::AgentSpec;

pub const AGENTS: &[AgentSpec] = &[codex::SPEC, opencode::SPEC];
