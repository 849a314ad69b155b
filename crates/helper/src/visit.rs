//! Rounds of jumps, the way back, and noticing that a reply was read. Nothing here knows a bus or any one desktop.

mod arrival;
mod front;
mod navigator;
pub mod round;
pub mod rule;
mod seen;
mod tmux_user;
mod viewpoint;

pub(crate) use front::first_in_front;
pub(crate) use navigator::{Destination, Navigator, Visit};
pub(crate) use seen::watch_seen;
pub(crate) use tmux_user::TmuxUser;
pub(crate) use viewpoint::{Spot, Viewpoint};
