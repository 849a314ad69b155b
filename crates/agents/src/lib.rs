//! The agents beside Claude Code. Each is off until the user turns it on.

pub mod codex;
mod opencode;

use status_source::AgentSpec;

pub const AGENTS: &[AgentSpec] = &[codex::SPEC, opencode::SPEC];
