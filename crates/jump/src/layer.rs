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

const LAYERS: [&dyn Layer; 5] =
    [&tmux::Tmux, &zellij::Zellij, &screen::Screen, &neovim::Neovim, &podman::Podman];

/// Layers can be attached inside each other, even in a circle.
pub(crate) const MAX_NESTING: usize = 5;

/// These give their child a terminal of its own, and show all of it at all times.
const RELAYS: [&str; 8] = ["script", "sudo", "sudo-rs", "su", "runuser", "doas", "asciinema", "bwrap"];

pub(crate) fn pane_around(process: &Process) -> Option<Pane> {
    let mut processes = vec![process.clone()];
    for ancestor in process.clone().lineage().skip(1) {
        // A terminal that was started from a pane is not inside that pane.
        if crate::terminal::is_known(&ancestor) {
            return None;
        }
        if let Some(layer) = LAYERS.into_iter().find(|layer| layer.is_server(&ancestor)) {
            return Some(Pane { layer, server: ancestor, processes });
        }
        processes.insert(0, ancestor);
    }
    None
}

pub(crate) fn hosted_by(host: &Host) -> Option<&'static dyn Layer> {
    LAYERS.into_iter().find(|layer| layer.host() == *host)
}

/// Whether a program that we do not know stands between the first of these processes and the last, each
/// the child of the next. Whatever it is, it has given its child another terminal, which it may be hiding.
pub(crate) fn has_unknown_layer<'a>(lineage: impl IntoIterator<Item = &'a Process>) -> bool {
    let on_terminals: Vec<_> = lineage.into_iter().filter(|process| process.has_terminal()).collect();
    on_terminals
        .windows(2)
        .any(|pair| !pair[0].shares_terminal_with(pair[1]) && !RELAYS.contains(&&*pair[1].name))
}
