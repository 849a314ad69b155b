//! The layers that we can steer. The nearest one among a process's ancestors decides its pane.
//!
//! Its variables would not do. Nested either way a process has both `TMUX_PANE` and `ZELLIJ_PANE_ID`,
//! and the outer one is stale after a re-attach.

mod neovim;
mod podman;
mod screen;
mod tmux;
mod zellij;

use status_model::Host;
use status_process::Process;

use crate::pane::{Layer, Pane};
pub use tmux::{OwnTmux, TmuxClient, forget_listings};

const LAYERS: [&dyn Layer; 5] =
    [&tmux::Tmux, &zellij::Zellij, &screen::Screen, &neovim::Neovim, &podman::Podman];

pub(crate) fn pane_around(process: &Process) -> Option<Pane> {
    let mut processes = vec![process.clone()];
    for ancestor in process.clone().lineage().skip(1) {
        // A terminal that was started from a pane is not inside that pane.
        if crate::terminal::is_known(&ancestor) {
            return None;
        }
        if let Some(layer) = served_by(&ancestor) {
            return Some(Pane { layer, server: ancestor, processes, users_client: None });
        }
        processes.insert(0, ancestor);
    }
    None
}

pub(crate) fn served_by(process: &Process) -> Option<&'static dyn Layer> {
    LAYERS.into_iter().find(|layer| layer.is_server(process))
}

pub(crate) fn hosted_by(host: &Host) -> Option<&'static dyn Layer> {
    LAYERS.into_iter().find(|layer| layer.host() == *host)
}
