//! The helper on the session bus: its interface, its client, and the way to the extension.

pub mod client;
mod interface;
mod published;
mod publisher;
mod shell;

pub(crate) use publisher::{connect_shell, serve};
