//! How far a jump got.

use std::fmt;

use strum::{Display, EnumString, VariantArray};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// The steps are listed from the inside out. The list is empty where nothing moved.
    pub reached: Vec<Reached>,
    /// The innermost step that could not be done.
    pub shortfall: Option<Shortfall>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reached {
    /// This has a layer's words for its pane, such as `tmux pane`.
    Pane(&'static str),
    Tab,
    Window,
    NewTerminal,
    Workspace,
}

impl Reached {
    pub fn word(self) -> &'static str {
        match self {
            Self::Pane(words) => words,
            Self::Tab => "tab",
            Self::Window => "window",
            Self::NewTerminal => "new terminal",
            Self::Workspace => "workspace",
        }
    }
}

/// A shortfall's word is in the D-Bus answer, and the extension finds its translation by that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Shortfall {
    Gone,
    Unreachable,
    SwitchedOff,
    Sandboxed,
    NoAnswer,
    NoPane,
    NoSocket,
    Covered,
    CopyMode,
    Behind,
    MaybeBehind,
    UnknownLayer,
    SeveralClients,
    Detached,
    Elsewhere,
    NoDesktop,
    NoWindow,
    NoTab,
    Frozen,
    NoLink,
    NoLogIn,
    Superseded,
    NoWayBack,
    PlaceGone,
}

impl Shortfall {
    pub fn text(self) -> &'static str {
        match self {
            Self::Gone => "the session has ended",
            Self::Unreachable => "the session has no terminal that can be reached from here",
            Self::SwitchedOff => "its multiplexer is switched off in the settings",
            Self::Sandboxed => "it would take a program from inside its sandbox, and none is run",
            Self::NoAnswer => "its multiplexer does not answer",
            Self::NoPane => "its pane could not be found",
            Self::NoSocket => {
                "its multiplexer's socket file was removed; tmux makes it again on `kill -USR1` of its server"
            }
            Self::Covered => "a tmux popup is open over it, and gets the keys",
            Self::CopyMode => "its pane is in copy mode or shows a list, which gets the keys",
            Self::Behind => "this conversation cannot be brought to the front, so choose it there",
            Self::MaybeBehind => "several conversations are open there, and another may be in front",
            Self::Frozen => "its terminal does not respond",
            Self::PlaceGone => "the place where you began has been closed",
            Self::UnknownLayer => "it runs inside a program that cannot be steered, so it may not be in view",
            Self::SeveralClients => "several terminals are attached, and it is not known which one shows it",
            Self::Detached => "no terminal is attached to it, and none could be opened",
            Self::Elsewhere => "it is open in another terminal, or in none",
            Self::NoDesktop => "no desktop answers that could raise its window",
            Self::NoWindow => "its window could not be found",
            Self::NoTab => "its tab could not be selected",
            Self::NoLink => "its machine is out of reach",
            Self::NoLogIn => "no terminal here is logged in to it",
            Self::Superseded => "a later jump took over",
            Self::NoWayBack => "there is nowhere to go back to",
        }
    }
}

impl Outcome {
    pub fn nothing(shortfall: Shortfall) -> Self {
        Self { reached: Vec::new(), shortfall: Some(shortfall) }
    }

    /// Says whether the keyboard is now in the session's pane.
    pub fn has_landed(&self) -> bool {
        !self.reached.is_empty() && self.shortfall.is_none()
    }

    /// Adds the steps that came after these.
    pub fn extend(&mut self, later: Self) {
        self.reached.extend(later.reached);
        self.shortfall = self.shortfall.or(later.shortfall);
    }

    pub fn fall_short(&mut self, shortfall: Shortfall) {
        self.shortfall.get_or_insert(shortfall);
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words: Vec<_> = self.reached.iter().map(|reached| reached.word()).collect();
        match words.as_slice() {
            [] => write!(f, "Reached nothing")?,
            words => write!(f, "Reached: {}", words.join(", "))?,
        }
        self.shortfall.map_or(Ok(()), |shortfall| write!(f, " ({})", shortfall.text()))
    }
}
