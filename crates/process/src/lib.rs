//! Processes as `/proc` shows them: identity, ancestry, sockets and notice of their exit.

mod environment;
mod exit;
mod host;
mod owner;
mod process;
mod sockets;
mod tcp;
pub mod terminal;

pub use environment::Environment;
pub use exit::{ExitNotice, pollable, terminate};
pub use host::{FIRST_PID_NAMESPACE, boot_id, can_see_into, machine_name, pid_namespace, ticks_to_millis};
pub use owner::Owner;
pub use process::{Process, below, is_shell, own_program};
pub use sockets::UnixSockets;
pub use tcp::TcpSockets;
