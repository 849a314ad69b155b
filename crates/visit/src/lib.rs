//! The loop, apart from the calling: you go, and it clears. Nothing here knows a bus or any one desktop.

mod front;
mod go;
pub mod round;
pub mod rule;
mod seen;
mod surroundings;
mod terminals;

pub use front::is_in_front;
pub use go::{Goal, Visit, Visitor};
pub use seen::watch_seen;
pub use surroundings::{Situation, Surroundings};
