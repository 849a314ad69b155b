//! From a process to its pane, tab and window.
//!
//! Only identity decides: a process's ancestors, the peers of a socket, an id that the terminal gave
//! out. Each layer on the way, such as tmux, is switched, and the walk goes on from its attached client.
//!
//! All of this reads `/proc` and other programs' files, so run it on a thread that may block.

mod background;
mod command;
mod desktop;
pub mod desktops;
mod editor;
mod layer;
pub mod login;
pub mod look;
mod nesting;
mod new_tab;
mod outcome;
mod own_pane;
mod pane;
mod route;
mod seat;
mod seat_search;
mod survey;
mod terminal;
mod trail;
mod tty;
mod way_back;

pub use command::{nonce, poll};
pub use desktop::{
    Activity, Desktop, GnomeShell, NoDesktop, Presence, Scene, TYPING_DELAY, UserActivity, Watch, Window,
};
pub use layer::{OwnTmux, TmuxClient, forget_listings};
pub use new_tab::open_tab;
pub use outcome::{Outcome, Reached, Shortfall};
pub use own_pane::{close_pane_of, is_in_one_multiplexer, toggle_pane_of};
pub use route::{NEW_TERMINAL_PATIENCE, jump, jump_to_new_terminal};
pub use seat::Seat;
pub use survey::{reach_of, server_without_socket, survey};
pub use terminal::steady_title;
pub use trail::Trail;
pub use way_back::WayBack;
