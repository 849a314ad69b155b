//! Makes a [`Desktop`] of a compositor: time limits, proof that a window has the focus, and new terminals.

mod hold;
mod user;

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use async_trait::async_trait;
use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use status_process::Environment;
use status_source::workers::lock;
use tokio::process::Command;
use tokio::time::{Instant, timeout};

use super::compositor::{Change, Compositor};
use super::hyprland::Hyprland;
use super::kwin::KWin;
use super::sway::Sway;
use super::{Address, Kind};
use crate::{Desktop, NoDesktop, Watch, Window};
use hold::{Hold, LONGEST_HOLD};

const TIMEOUT: Duration = Duration::from_millis(1500);
const WINDOW_PAUSE: Duration = Duration::from_millis(50);
const FOCUS_PAUSE: Duration = Duration::from_millis(20);
/// A jump asks several times, and must not wait for a silent compositor each time.
const SILENCE_LASTS: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Wayland {
    shared: Arc<Shared>,
    /// A new terminal gets the variables of the caller that asked for it.
    caller: Environment,
    /// Each request has its own, so that the next key asks the compositor again.
    silent_until: Arc<Mutex<Option<Instant>>>,
}

struct Shared {
    address: Address,
    compositor: Box<dyn Compositor>,
    bus: Option<zbus::Connection>,
    input: Mutex<user::Input>,
    /// This is locked while the keyboard is being taken, so that it is never taken just after a window has got it.
    hold: tokio::sync::Mutex<Hold>,
}

impl Wayland {
    /// Nothing is asked of the desktop yet.
    pub fn new(address: Address, bus: Option<zbus::Connection>, caller: Environment) -> Self {
        let compositor: Box<dyn Compositor> = match address.kind {
            Kind::Sway => Box::new(Sway(address.control.clone())),
            Kind::Hyprland => Box::new(Hyprland(address.control.clone())),
            Kind::Plasma => {
                Box::new(KWin { bus: bus.clone(), runtime_folder: address.runtime_folder.clone() })
            }
        };
        let shared = Shared { address, compositor, bus, input: Mutex::default(), hold: Default::default() };
        Self { shared: Arc::new(shared), caller, silent_until: Arc::default() }
    }

    /// Returns the same desktop for another caller.
    pub fn for_caller(&self, caller: Environment) -> Self {
        Self { shared: self.shared.clone(), caller, silent_until: Arc::default() }
    }

    pub fn address(&self) -> &Address {
        &self.shared.address
    }

    fn compositor(&self) -> &dyn Compositor {
        &*self.shared.compositor
    }

    async fn ask<T>(&self, call: impl Future<Output = Result<T>>) -> Result<T> {
        ensure!(lock(&self.silent_until).is_none_or(|end| end < Instant::now()), NoDesktop);
        let Ok(answer) = timeout(TIMEOUT, call).await else {
            *lock(&self.silent_until) = Some(Instant::now() + SILENCE_LASTS);
            return Err(NoDesktop.into());
        };
        answer.context(NoDesktop)
    }

    /// A held keyboard stays held until the terminal's window is there to take it.
    async fn hand_keyboard_to_new_window(&self, before: &[Window]) {
        let deadline = Instant::now() + LONGEST_HOLD;
        while Instant::now() < deadline
            && let Ok(windows) = self.windows().await
        {
            if let Some(new) = windows.iter().find(|window| before.iter().all(|old| old.id != window.id)) {
                // The caller finds out for itself whether the window has the focus.
                let _ = self.activate(new.id).await;
                return;
            }
            tokio::time::sleep(WINDOW_PAUSE).await;
        }
    }
}

struct TitleWatch {
    desktop: Wayland,
    marker: String,
    changes: tokio::sync::Mutex<BoxStream<'static, Change>>,
}

#[async_trait]
impl Watch<Window> for TitleWatch {
    async fn wait(&self, patience: Duration) -> Result<Option<Window>> {
        let mut changes = self.changes.lock().await;
        let titled = async {
            loop {
                match changes.next().await? {
                    Change::Title(window, title) if title.contains(&self.marker) => return Some(window),
                    _ => {}
                }
            }
        };
        let Ok(Some(id)) = timeout(patience, titled).await else { return Ok(None) };
        Ok(self.desktop.windows().await?.into_iter().find(|window| window.id == id))
    }
}

#[async_trait]
impl Desktop for Wayland {
    async fn windows(&self) -> Result<Vec<Window>> {
        let hold = self.shared.hold.lock().await;
        let mut windows = self.ask(self.compositor().windows()).await?;
        hold.hide_from(&mut windows);
        Ok(windows)
    }

    async fn activate(&self, id: u64) -> Result<()> {
        // The window is chosen first, so that the keyboard goes straight there when it is released.
        let focused = self.ask(self.compositor().focus(id)).await;
        let was_held = self.shared.hold.lock().await.release();
        focused?;
        let deadline = Instant::now() + TIMEOUT;
        while !self.windows().await?.iter().any(|window| window.id == id && window.focused) {
            ensure!(Instant::now() < deadline, "the window got no focus");
            tokio::time::sleep(FOCUS_PAUSE).await;
            if was_held {
                // Hyprland refuses to focus a window while the keyboard is held.
                self.ask(self.compositor().focus(id)).await?;
            }
        }
        Ok(())
    }

    async fn watch_title(&self, marker: &str) -> Result<Box<dyn Watch<Window>>> {
        let changes = self.ask(self.compositor().changes()).await?.into();
        Ok(Box::new(TitleWatch { desktop: self.clone(), marker: marker.to_owned(), changes }))
    }

    async fn open_terminal(&self, command: &[String]) -> Result<()> {
        let chosen = self.caller.get("TERMINAL").unwrap_or_default();
        let usual = OsStr::new(self.compositor().usual_terminal());
        let starts = [(chosen, Some("-e")), (OsStr::new("xdg-terminal-exec"), None), (usual, Some("-e"))];
        let before = self.windows().await.unwrap_or_default();
        for (program, flag) in starts {
            let mut terminal = Command::new(program);
            terminal.args(flag).args(command).env_clear().envs(self.caller.variables());
            terminal.current_dir(self.caller.path("HOME").unwrap_or_else(|| "/".into())).process_group(0);
            terminal.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            let Ok(mut terminal) = terminal.spawn() else { continue };
            // xdg-terminal-exec can choose one that does not start, such as footclient with no server.
            let has_failed = async { terminal.wait().await.is_ok_and(|status| !status.success()) };
            tokio::select! {
                true = has_failed => {}
                () = self.hand_keyboard_to_new_window(&before) => return Ok(()),
            }
        }
        bail!("no terminal starts: name yours in TERMINAL")
    }

    fn hold_keyboard(&self, delay: Duration) -> Option<Box<dyn Send>> {
        Some(Box::new(self.begin_hold(delay)))
    }

    fn runtime_folder(&self) -> Option<PathBuf> {
        self.shared.address.runtime_folder.clone()
    }

    fn bus(&self) -> Option<&zbus::Connection> {
        self.shared.bus.as_ref()
    }
}
