//! How far a jump got.

use std::fmt;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// From the inside out, such as `zellij pane` and `window`. Empty where nothing moved.
    pub reached: Vec<&'static str>,
    /// The innermost step that could not be done.
    pub shortfall: Option<Shortfall>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortfall {
    Gone,
    Unreachable,
    SwitchedOff,
    Sandboxed,
    NoAnswer,
    NoPane,
    SeveralClients,
    Detached,
    NoDesktop,
    NoWindow,
    NoTab,
    Superseded,
}

impl Shortfall {
    /// The word by which the extension finds its translation, and the English.
    pub fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Gone => ("gone", "the session has ended"),
            Self::Unreachable => ("unreachable", "the session has no terminal that can be reached from here"),
            Self::SwitchedOff => ("switched-off", "its multiplexer is switched off in the settings"),
            Self::Sandboxed => {
                ("sandboxed", "it would take a program from inside its sandbox, and none is run")
            }
            Self::NoAnswer => ("no-answer", "its multiplexer does not answer"),
            Self::NoPane => ("no-pane", "its pane could not be found"),
            Self::SeveralClients => {
                ("several-clients", "several terminals are attached, so no window was raised")
            }
            Self::Detached => ("detached", "no terminal is attached to it, and none could be opened"),
            Self::NoDesktop => ("no-desktop", "only the GNOME Shell extension can raise its window"),
            Self::NoWindow => ("no-window", "its window could not be found"),
            Self::NoTab => ("no-tab", "its tab could not be selected"),
            Self::Superseded => ("superseded", "a later jump took over"),
        }
    }
}

impl Outcome {
    pub fn nothing(shortfall: Shortfall) -> Self {
        Self { reached: Vec::new(), shortfall: Some(shortfall) }
    }

    pub(crate) fn fall_short(&mut self, shortfall: Shortfall) {
        self.shortfall.get_or_insert(shortfall);
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.reached.as_slice() {
            [] => write!(f, "Reached nothing")?,
            reached => write!(f, "Reached: {}", reached.join(", "))?,
        }
        self.shortfall.map_or(Ok(()), |shortfall| write!(f, " ({})", shortfall.words().1))
    }
}
