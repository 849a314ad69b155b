//! What jumps and the rule for seen need from a desktop. On Wayland, nothing else may see or raise windows.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use tokio::sync::mpsc::UnboundedReceiver;

/// Nobody begins to type this soon after a shortcut. A jump that takes longer holds the keyboard.
pub const TYPING_DELAY: Duration = Duration::from_millis(100);

#[async_trait]
pub trait Desktop: Send + Sync {
    async fn windows(&self) -> Result<Vec<Window>>;

    /// Succeeds once the window has the focus.
    async fn activate(&self, window: u64) -> Result<()>;

    /// Watches for a window whose title comes to hold `marker`, however briefly.
    async fn watch_title(&self, marker: &str) -> Result<Box<dyn Watch<Window>>>;

    /// Runs the command in the user's terminal.
    async fn open_terminal(&self, command: &[String]) -> Result<()>;

    /// Keeps the keys from every window after `delay`, until a window is activated or the result is dropped.
    /// GNOME Shell needs no telling, since our extension has the key that began the jump.
    fn hold_keyboard(&self, _delay: Duration) -> Option<Box<dyn Send>> {
        None
    }

    /// Returns what raising a window can change beside the focus.
    async fn scene(&self) -> Scene {
        Scene::default()
    }

    async fn restore_scene(&self, _scene: &Scene) -> Result<()> {
        Ok(())
    }

    /// Shows a line on the screen for a moment. Says whether the desktop has a place for one.
    async fn show_message(&self, _text: &str) -> bool {
        false
    }

    /// Returns the folder of the user's log-in in which programs keep their sockets.
    fn runtime_folder(&self) -> Option<PathBuf> {
        None
    }

    /// The session bus, on which terminals are asked for their tabs.
    fn bus(&self) -> Option<&zbus::Connection> {
        None
    }

    fn gnome(&self) -> Option<&dyn GnomeShell> {
        None
    }
}

/// Tells whether the user is there, and when they do something. A desktop can, and so can tmux.
#[async_trait]
pub trait UserActivity: Send + Sync {
    /// Returns `None` while the screen is locked, or nothing answers. While the user is watched, their next input is then reported.
    async fn presence(&self) -> Option<Presence>;

    /// Reports what the user does until the receiver is dropped, each time with the time since boot.
    fn watch(&self) -> UnboundedReceiver<(Activity, Duration)>;

    /// Returns the terminal that has the keyboard, where there are no windows to ask about.
    fn focused_terminal(&self) -> Option<PathBuf> {
        None
    }

    /// Returns the user's terminals. Each tab, pane and popup has one.
    fn open_terminals(&self) -> BTreeSet<PathBuf> {
        status_process::terminal::own()
    }

    /// Says whether every input is heard. If not, a long idle time does not prove that the chair is empty.
    fn hears_all_input(&self) -> bool {
        true
    }

    /// Returns the time since boot, by the clock that dates the user's activity.
    fn now(&self) -> Duration {
        status_source::clock::since_boot()
    }
}

/// What it takes to have an application present one of its tabs under GNOME.
#[async_trait]
pub trait GnomeShell: Sync {
    /// Lets the window's application take the focus.
    async fn activation_token(&self, window: &Window) -> Result<String>;

    /// Succeeds once any window of the same process has the focus.
    async fn await_focus(&self, window: &Window) -> Result<()>;

    /// Takes the focus away, if the window's application has it.
    async fn unfocus(&self, window: &Window) -> Result<()>;

    /// Swallows the application's next notification and gives its id.
    async fn watch_notification(&self, window: &Window) -> Result<Box<dyn Watch<String>>>;
}

/// Something that the desktop has begun to watch for.
#[async_trait]
pub trait Watch<T>: Send + Sync {
    /// Returns `None` if it has not happened within `patience`.
    async fn wait(&self, patience: Duration) -> Result<Option<T>>;
}

/// The error of a desktop that is not there, or does not answer.
#[derive(Debug)]
pub struct NoDesktop;

impl std::fmt::Display for NoDesktop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the desktop does not answer")
    }
}

impl std::error::Error for NoDesktop {}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Window {
    pub id: u64,
    pub pid: u32,
    pub title: String,
    pub focused: bool,
    /// A GTK application's unique name on the bus, and its objects there. Empty for any other.
    pub bus_name: String,
    pub application_path: String,
    pub window_path: String,
}

/// The layout of a tiling desktop, as far as a jump can change it. Windows are named by their ids.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scene {
    /// The name of the user's workspace, if no window has the focus.
    pub empty_workspace: Option<String>,
    pub fullscreen: Vec<u64>,
    pub hidden_in_scratchpad: Vec<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Presence {
    /// Since the last input.
    pub idle: Duration,
    /// The last input may have come this much later than `idle` says.
    pub doubt: Duration,
    /// The overview, a menu or a dialog is in front of the windows, or a shortcut is half pressed.
    pub is_covered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activity {
    Input,
    /// Another window has the focus, or its title shows another tab.
    FocusChanged,
    /// The screen is locked or blank.
    Locked,
    Unlocked,
}
