//! Our own files: where they are, how they are locked and replaced, and the version of each.

mod agents;
pub mod file;
mod heard;
mod identity;
mod kept;
mod machines;
mod marks;
mod paths;
pub mod receipt;
pub mod settings;
mod stored;

pub use agents::Agents;
pub use heard::{Heard, LastHeard};
pub use identity::{is_same_entry, is_same_file};
pub use kept::{DEBUG_LOG, SSH_CONFIG, SSH_SHIM, kept_files_in, unreadable_files};
pub use machines::{FailedTry, FailureKind, Machine, Machines};
pub use marks::{Dismissals, Outbox, Seen, Snoozes, mark, receive_marks};
pub use paths::{Paths, folder_variable};
pub use receipt::Receipt;
pub use stored::Stored;

/// The product's name in paths and messages.
pub const NAME: &str = "claude-code-status";
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
