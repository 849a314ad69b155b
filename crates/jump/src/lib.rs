//! From a process to its pane, tab and window.
//!
//! Only identity decides: a process's ancestors, the peers of a socket, an id that the terminal gave
//! out. Each layer on the way, such as tmux, is switched, and the walk goes on from its attached client.
//!
//! All of this reads `/proc` and other programs' files, so run it on a thread that may block.

mod background;
mod command;
mod desktop;
pub mod editor;
pub mod front;
mod layer;
pub mod login;
mod outcome;
mod pane;
mod route;
mod survey;
mod terminal;
mod tty;
mod way_back;

pub use desktop::{Desktop, Failure, Reply, Request, Window};
pub use outcome::{Outcome, Reached, Shortfall};
pub use route::{Jump, jump};
pub use survey::{reach_of, survey};
pub use way_back::WayBack;
