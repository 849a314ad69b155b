//! The helper: the one process that decides, and the ways to ask it.
//!
//! [`Core`] has the board, the rounds of jumps and the rule for seen. The socket's server and the D-Bus interface
//! pass each request to it. A [`Client`] is how a command or a front end asks.

pub mod bus;
mod client;
mod core;
pub mod dbus;
pub mod engine;
mod one_shot;
pub mod protocol;
pub mod resident;
mod server;
mod socket;
mod view;
pub mod visit;

pub use client::{Client, Feed, Purpose};
pub use core::{Caller, Core, Lifetime, time_on_screen};
pub use view::View;
