//! The helper: the engine's board on the session bus, and all that is done with it there.

pub mod bus;
pub mod client;
mod daemon;
mod interface;
mod jumps;
mod properties;
mod round;
mod seen;
mod shell;
mod state;

pub use daemon::run;
pub use jumps::{jump_to, note_arrival};
