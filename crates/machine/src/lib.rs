//! Sessions on other machines. Each machine gets one child, `ssh` or the user's own command, which runs
//! `serve --stdio` there. All that comes back is a stranger's.

pub mod bootstrap;
mod cause;
mod error_output;
pub mod far;
mod jump;
mod link;
pub mod logins;
mod look;
mod outbox;
mod pairing;
pub mod protocol;
pub mod proxy;
mod source;
mod ssh_agent;
mod transport;

pub use cause::Cause;
pub use jump::{attach_command, go_back, jump};
pub use link::{Links, try_once};
pub use look::viewers;
pub use outbox::send_marks;
pub use source::MachineSource;
pub use transport::{check_command, check_name, command_line};
