//! How deep programs can stand between a session and its terminal, and which of them we do not know.

use status_process::Process;

/// Layers can be attached inside each other, even in a circle.
pub(crate) const MAX_NESTING: usize = 5;

/// These give their child a terminal of its own, and show all of it at all times.
const RELAYS: [&str; 8] = ["script", "sudo", "sudo-rs", "su", "runuser", "doas", "asciinema", "bwrap"];

/// Says whether a program that we do not know stands between the first of these processes and the last, each
/// the child of the next. Whatever it is, it has given its child another terminal, which it may be hiding.
pub(crate) fn has_unknown_layer<'a>(lineage: impl IntoIterator<Item = &'a Process>) -> bool {
    let on_terminals: Vec<_> = lineage.into_iter().filter(|process| process.has_terminal()).collect();
    on_terminals
        .windows(2)
        .any(|pair| !pair[0].shares_terminal_with(pair[1]) && !RELAYS.contains(&&*pair[1].name))
}
