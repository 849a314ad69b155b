//! The terminals and editors that we know.

use status_process::Process;

use super::tab::Selector;
use super::{ghostty, gnome_terminal, kitty, konsole, ptyxis, tilix, wezterm};

pub(super) struct Terminal {
    /// This is the name of the terminal's process, which the kernel cuts at 15 bytes.
    pub process: &'static str,
    pub name: &'static str,
    pub has_tabs: bool,
    pub title: Title,
    pub selector: Option<&'static dyn Selector>,
    /// How far a jump gets, for `doctor`.
    pub reach: &'static str,
}

/// What a title that is written to a tab can tell.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Title {
    /// The window shows the title of the tab that has the keyboard, and no other.
    FrontTab,
    /// The window may show the title of any of its tabs.
    Window,
    /// The title never reaches the window, or it could not be given back.
    Nothing,
}

const WINDOW: &str = "its window";
const TAB: &str = "its window and tab";
const SPLIT: &str = "its window, tab and split";
const FRONT_TAB: &str = "its window, if it is in the front tab or there is only one window";
const ONLY_WINDOW: &str = "its window if there is only one, and no tab";
const KITTY: &str = "its window, and its tab if kitty's remote control is on";
const EDITOR: &str = "its window and tab with the companion extension (`install --editor`), else its window if there is only one";

const fn plain(process: &'static str, name: &'static str) -> Terminal {
    Terminal { process, name, has_tabs: false, title: Title::FrontTab, selector: None, reach: WINDOW }
}

const fn tabbed(process: &'static str, name: &'static str, title: Title, reach: &'static str) -> Terminal {
    Terminal { process, name, has_tabs: true, title, selector: None, reach }
}

impl Terminal {
    const fn with(self, selector: &'static dyn Selector) -> Self {
        Self { selector: Some(selector), ..self }
    }
}

pub(super) const TERMINALS: &[Terminal] = &[
    tabbed("gnome-terminal-", "GNOME Terminal", Title::FrontTab, TAB).with(&gnome_terminal::GnomeTerminal),
    tabbed("ptyxis", "Ptyxis", Title::FrontTab, TAB).with(&ptyxis::Ptyxis),
    tabbed("kitty", "kitty", Title::FrontTab, KITTY).with(&kitty::Kitty),
    tabbed("tilix", "Tilix", Title::Window, SPLIT).with(&tilix::Tilix),
    tabbed("konsole", "Konsole", Title::Nothing, SPLIT).with(&konsole::Konsole),
    tabbed("ghostty", "Ghostty", Title::Nothing, SPLIT).with(&ghostty::Ghostty),
    tabbed("wezterm-gui", "WezTerm", Title::Nothing, SPLIT).with(&wezterm::WezTerm),
    tabbed("kgx", "Console", Title::FrontTab, FRONT_TAB),
    tabbed("xfce4-terminal", "Xfce Terminal", Title::FrontTab, FRONT_TAB),
    plain("foot", "foot"),
    plain("alacritty", "Alacritty"),
    plain("xterm", "xterm"),
    tabbed("code", "VS Code", Title::Nothing, EDITOR),
    tabbed("codium", "VSCodium", Title::Nothing, EDITOR),
    tabbed("cursor", "Cursor", Title::Nothing, EDITOR),
    tabbed("windsurf", "Windsurf", Title::Nothing, EDITOR),
    tabbed("zed-editor", "Zed", Title::Nothing, ONLY_WINDOW),
];

/// Any other program that owns a window.
pub(super) const OTHER: Terminal = tabbed("", "", Title::Nothing, ONLY_WINDOW);
/// This is any other program that is built on the VTE widget, which can give a title back.
pub(super) const OTHER_WITH_VTE: Terminal = tabbed("", "", Title::Window, ONLY_WINDOW);

pub(super) fn known(process: &Process) -> Option<&'static Terminal> {
    TERMINALS.iter().find(|terminal| terminal.process == process.name)
}
