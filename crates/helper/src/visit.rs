//! The loop, apart from the calling: you go, and it clears. Nothing here knows a bus or any one desktop.

mod front;
mod go;
pub mod round;
pub mod rule;
mod seen;
mod surroundings;
mod terminals;
mod tmux_user;

pub use front::first_in_front;
pub use go::{Arrival, Goal, Visit, Visitor, note_arrival};
pub use seen::watch_seen;
pub use surroundings::{Situation, Surroundings};
pub use tmux_user::TmuxUser;
