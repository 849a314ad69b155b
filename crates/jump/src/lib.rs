//! From a process to its pane, tab and window.
//!
//! Only identity decides: a process's ancestors, the peers of a socket, an id that the terminal gave
//! out. Each multiplexer on the way is switched, and the walk goes on from its attached client.

mod background;
mod command;
mod desktop;
#[path = "layer.rs"]
mod multiplexer;
mod outcome;
mod route;
mod survey;
mod terminal;
#[path = "layer/tmux.rs"]
mod tmux;
#[path = "layer/zellij.rs"]
mod zellij;

pub use background::BackgroundJob;
pub use desktop::{Desktop, Reply, Request, Window};
pub use outcome::{Outcome, Shortfall};
pub use route::jump;
pub use survey::{Whereabouts, reach_in, survey};

/// What the user allows. Off means that none of its processes is started and none of its files is read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Switches {
    pub zellij: bool,
    pub tmux: bool,
    pub ptyxis_tabs: bool,
}

/// A session to jump to.
#[derive(Clone, Debug, PartialEq)]
pub struct Destination {
    pub process: status_process::Process,
    pub job: Option<BackgroundJob>,
}
