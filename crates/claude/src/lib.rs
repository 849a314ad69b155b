//! Claude Code's formats. Each is read leniently, within stated limits, and becomes model types once.

mod failure;
pub mod hook;
pub mod hook_list;
mod json;
pub mod managed;
pub mod registry;
pub mod settings_file;
mod splice;
pub mod title;
mod tool;
pub mod transcript;
mod version;

pub use version::Version;

/// The `agent` of every session that this crate reads.
pub const AGENT: &str = "claude-code";
