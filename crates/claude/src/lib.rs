//! Claude Code as a source of sessions.
//!
//! The modules at this level read its formats, leniently and within stated limits. [`state`] decides one
//! session's state from them, the [`Tracker`] does so for all sessions as they change, and [`ClaudeCode`]
//! feeds the tracker from the disk.

pub mod account;
pub mod caller;
mod explain;
mod failure;
pub mod hook;
pub mod hook_list;
mod json;
pub mod managed;
pub mod recorder;
pub mod registry;
pub mod settings_file;
mod source;
mod splice;
pub mod state;
pub mod system;
pub mod title;
mod tool;
mod tracker;
pub mod transcript;
mod version;

pub use source::ClaudeCode;
pub use tracker::{TrackedProcess, Tracker};
pub use version::Version;

/// The `agent` of every session that this crate reads.
pub const AGENT: &str = "claude-code";
