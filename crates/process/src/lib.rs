//! Processes as `/proc` shows them: identity, ancestry, sockets and notice of their exit.

mod exit;
mod host;
mod process;
mod sockets;

pub use exit::ExitNotice;
pub use host::{boot_id, machine_name, pid_namespace};
pub use process::{Process, RunState};
pub use sockets::UnixSockets;
