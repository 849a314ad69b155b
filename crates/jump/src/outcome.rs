//! How far a jump got.

use std::fmt;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// From the inside out. Empty where nothing moved.
    pub reached: Vec<Reached>,
    /// The innermost step that could not be done.
    pub shortfall: Option<Shortfall>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reached {
    /// With a layer's words for it, such as `tmux pane`.
    Pane(&'static str),
    Tab,
    Window,
    NewTerminal,
}

impl Reached {
    pub fn word(self) -> &'static str {
        match self {
            Self::Pane(words) => words,
            Self::Tab => "tab",
            Self::Window => "window",
            Self::NewTerminal => "new terminal",
        }
    }
}

macro_rules! shortfalls {
    ($($variant:ident = $word:literal, $text:literal;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Shortfall { $($variant,)+ }

        impl Shortfall {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The extension finds its translation by this.
            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word,)+ }
            }

            pub fn text(self) -> &'static str {
                match self { $(Self::$variant => $text,)+ }
            }
        }
    };
}

shortfalls! {
    Gone = "gone", "the session has ended";
    Unreachable = "unreachable", "the session has no terminal that can be reached from here";
    SwitchedOff = "switched-off", "its multiplexer is switched off in the settings";
    Sandboxed = "sandboxed", "it would take a program from inside its sandbox, and none is run";
    NoAnswer = "no-answer", "its multiplexer does not answer";
    NoPane = "no-pane", "its pane could not be found";
    UnknownLayer = "unknown-layer", "it runs inside a program that cannot be steered, so it may not be in view";
    SeveralClients = "several-clients", "several terminals are attached, so no window was raised";
    Detached = "detached", "no terminal is attached to it, and none could be opened";
    NoDesktop = "no-desktop", "only the GNOME Shell extension can raise its window";
    NoWindow = "no-window", "its window could not be found";
    NoTab = "no-tab", "its tab could not be selected";
    NoLink = "no-link", "its machine is out of reach";
    NoLogIn = "no-log-in", "no terminal here is logged in to it";
    Superseded = "superseded", "a later jump took over";
    NoWayBack = "no-way-back", "there is no jump to return from";
}

impl Outcome {
    pub fn nothing(shortfall: Shortfall) -> Self {
        Self { reached: Vec::new(), shortfall: Some(shortfall) }
    }

    /// Whether the keyboard is now in the session's pane.
    pub fn has_landed(&self) -> bool {
        !self.reached.is_empty() && self.shortfall.is_none()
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
