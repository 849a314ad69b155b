//! Processes as `/proc` shows them: identity, ancestry, sockets and notice of their exit.

mod exit;
mod host;
mod process;
mod sockets;
mod tcp;

pub use exit::{ExitNotice, pollable};
pub use host::{FIRST_PID_NAMESPACE, boot_id, can_see_into, machine_name, pid_namespace, ticks_to_millis};
pub use process::{Process, below};
pub use sockets::UnixSockets;
pub use tcp::TcpSockets;
