//! What a jump needs from GNOME Shell. On Wayland, nothing else may see or raise windows.

use anyhow::Result;

#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    pub id: u64,
    pub pid: u32,
    /// The unique bus name of a GTK application, or empty.
    pub bus_name: String,
    pub focused: bool,
}

#[derive(Debug)]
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
    /// Starts listening for a notification of the window's application, to swallow it.
    ListenForNotification(&'a Window),
    /// Answers with the window or the notification id that the last listening caught, if any.
    Heard,
    /// Runs the command in the user's terminal, and answers with that terminal's name.
    OpenTerminal(&'a [String]),
}

#[derive(Debug, Default)]
pub struct Reply {
    pub windows: Vec<Window>,
    pub text: String,
}

pub trait Desktop: Sync {
    /// Fails, after a time-out, where the extension does not answer.
    fn ask(&self, request: Request<'_>) -> impl Future<Output = Result<Reply>> + Send;

    /// The session bus, whose calls time out.
    fn bus(&self) -> &zbus::Connection;
}
