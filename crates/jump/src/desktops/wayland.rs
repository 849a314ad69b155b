//! Makes a [`Desktop`] of a compositor: time limits, proof that a window has the focus, and new terminals.

mod hold;
mod new_terminal;
mod user;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use status_process::Environment;
use status_source::workers::lock;
use tokio::time::{Instant, timeout};

use super::compositor::{Change, Compositor};
use super::hyprland::Hyprland;
use super::kwin::KWin;
use super::sway::Sway;
use super::{Address, Kind};
use crate::{Desktop, NoDesktop, Scene, Watch, Window};
use hold::Hold;

const TIMEOUT: Duration = Duration::from_millis(1500);
const FOCUS_PAUSE: Duration = Duration::from_millis(20);
/// A jump asks several times, and must not wait for a silent compositor each time.
const SILENCE_LASTS: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub struct Wayland {
    shared: Arc<Shared>,
    /// A new terminal gets the variables of the caller that asked for it.
    caller: Environment,
    /// Each request has its own time here, so that the next key asks the compositor again.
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
        self.open(command, None).await
    }

    async fn scene(&self) -> Scene {
        self.ask(self.compositor().scene()).await.unwrap_or_default()
    }

    async fn restore_scene(&self, scene: &Scene) -> Result<()> {
        if *scene == Scene::default() {
            Ok(())
        } else {
            self.ask(self.compositor().restore_scene(scene)).await
        }
    }

    async fn show_message(&self, text: &str) -> bool {
        self.ask(self.compositor().show_message(text)).await.unwrap_or(false)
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
