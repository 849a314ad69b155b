//! The helper on the session bus: its interface, its client, and the way to the extension.

pub mod bus;
pub mod client;
mod daemon;
mod interface;
mod published;
mod shell;

pub use daemon::run;
