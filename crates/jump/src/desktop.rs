//! What a jump needs from GNOME Shell. On Wayland, nothing else may see or raise windows.

use std::fmt;

use async_trait::async_trait;
use tokio::sync::Mutex;

/// The extension listens for one thing at a time. Whoever makes it listen holds this until the answer has
/// come, or a jump and a check would hear each other's markers.
pub(crate) static LISTENING: Mutex<()> = Mutex::const_new(());

#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    pub id: u64,
    pub pid: u32,
    /// The unique bus name of a GTK application, or empty.
    pub bus_name: String,
    pub focused: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Request<'a> {
    /// Answers with every window.
    Windows,
    /// Answers with the window once it has the focus.
    Activate(&'a Window),
    /// Answers with an activation token for the window's application.
    Token(&'a Window),
    /// Answers with a window of the same process, once one has the focus.
    AwaitFocus(&'a Window),
    /// Starts listening for a title that holds the marker.
    ListenForTitle(&'a str),
    /// Takes the focus away, if the window's application has it.
    Unfocus(&'a Window),
    /// Starts listening for a notification of the window's application, to swallow it and learn its id.
    ListenForNotification(&'a Window),
    /// The same for the notification with this id, to learn the target of its action.
    ListenForTarget(&'a Window, &'a str),
    /// Answers with the window or the text that the last listening caught, if any.
    Heard,
    /// The same, with less patience.
    HeardSoon,
    /// Runs the command in the user's terminal, and answers with that terminal's name.
    OpenTerminal(&'a [String]),
    /// Answers with the window's title.
    Title(&'a Window),
    /// Answers with the D-Bus path of the window's GTK application.
    ApplicationPath(&'a Window),
    /// Answers with the D-Bus path of the window itself.
    WindowPath(&'a Window),
    /// Answers with the milliseconds since the user's last input, and with the focused window unless
    /// something covers it: the overview, a menu, a dialog or the lock screen.
    Presence,
}

impl Request<'_> {
    /// The action's word, the window's id and the further words, as D-Bus carries them.
    pub fn to_wire(self) -> (&'static str, u64, Vec<String>) {
        match self {
            Self::Windows => ("windows", 0, vec![]),
            Self::Activate(window) => ("activate", window.id, vec![]),
            Self::Token(window) => ("token", window.id, vec![]),
            Self::AwaitFocus(window) => ("await-focus", window.id, vec![]),
            Self::ListenForTitle(marker) => ("listen-for-title", 0, vec![marker.to_owned()]),
            Self::Unfocus(window) => ("unfocus", window.id, vec![]),
            Self::ListenForNotification(window) => ("listen-for-notification", window.id, vec![]),
            Self::ListenForTarget(window, id) => ("listen-for-target", window.id, vec![id.to_owned()]),
            Self::Heard => ("heard", 0, vec![]),
            Self::HeardSoon => ("heard", 0, vec!["soon".to_owned()]),
            Self::OpenTerminal(command) => ("open-terminal", 0, command.to_vec()),
            Self::Title(window) => ("title", window.id, vec![]),
            Self::ApplicationPath(window) => ("application-path", window.id, vec![]),
            Self::WindowPath(window) => ("window-path", window.id, vec![]),
            Self::Presence => ("presence", 0, vec![]),
        }
    }
}

#[derive(Debug, Default)]
pub struct Reply {
    pub windows: Vec<Window>,
    pub text: String,
}

/// Why a request was not served.
#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    NoAnswer,
    /// The extension is of an earlier release.
    UnknownAction,
    WindowClosed,
    /// With the extension's own word for the cause.
    Refused(String),
}

impl Failure {
    pub fn from_word(word: &str) -> Self {
        match word {
            "unknown-action" => Self::UnknownAction,
            "window-closed" => Self::WindowClosed,
            word => Self::Refused(word.to_owned()),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoAnswer => write!(f, "the extension does not answer"),
            Self::UnknownAction => write!(f, "the extension does not know this action"),
            Self::WindowClosed => write!(f, "the window has closed"),
            Self::Refused(word) => write!(f, "the extension refused: {word:?}"),
        }
    }
}

impl std::error::Error for Failure {}

#[async_trait]
pub trait Desktop: Send + Sync {
    async fn ask(&self, request: Request<'_>) -> Result<Reply, Failure>;

    /// The session bus, whose calls time out.
    fn bus(&self) -> Option<&zbus::Connection>;
}
