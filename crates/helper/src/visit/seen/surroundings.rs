//! Tells a pane that the user went to from one that was only uncovered.
//!
//! The key that closes a window, a tab, a popup or a menu says nothing about what lies beneath. It may well be the last
//! before the user walks away.

use std::collections::BTreeSet;
use std::path::PathBuf;

use status_jump::{Window, steady_title};

/// This is what was open at one look.
#[derive(Default)]
pub(super) struct Surroundings {
    windows: BTreeSet<u64>,
    /// The focused window, with the title that tells its tabs apart.
    focus: Option<(u64, String)>,
    terminals: BTreeSet<PathBuf>,
}

impl Surroundings {
    pub fn new(windows: &[Window], terminals: BTreeSet<PathBuf>) -> Self {
        let focused = windows.iter().find(|window| window.focused);
        Self {
            windows: windows.iter().map(|window| window.id).collect(),
            focus: focused.map(|window| (window.id, steady_title(&window.title).to_owned())),
            terminals,
        }
    }

    /// Says whether something has closed since `before` that may have had the keyboard. `was_covered` says that an
    /// overview or a menu had it in between.
    pub fn show_a_closing(&self, before: &Self, was_covered: bool) -> bool {
        let has_window_closed = before.focus.as_ref().is_some_and(|(id, _)| !self.windows.contains(id));
        let has_terminal_closed = !before.terminals.is_subset(&self.terminals);
        let has_led_nowhere = was_covered && (before.windows.is_empty() || before.focus == self.focus);
        has_window_closed || has_terminal_closed || has_led_nowhere
    }
}
