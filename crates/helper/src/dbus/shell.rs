//! GNOME Shell as a [`Desktop`]. The extension exports nothing, so a request is a signal of ours, and its
//! answer a call to us. Both are private to the two: extension/jump/requests.js serves each action.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use async_trait::async_trait;
use status_jump::{Activity, Desktop, GnomeShell, NoDesktop, Presence, Scene, UserActivity, Watch, Window};
use status_process::Environment;
use status_source::clock;
use status_source::workers::lock;
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::{Instant, timeout, timeout_at};
use zbus::Connection;

use crate::bus::{self, INTERFACE, PATH};

/// Longer than anything that the extension waits for.
const TIMEOUT: Duration = Duration::from_secs(2);

pub(crate) struct Reply {
    pub windows: Vec<Window>,
    pub text: String,
}

#[derive(Clone)]
pub(crate) struct Shell(Arc<Shared>);

struct Shared {
    bus: Connection,
    last_serial: AtomicU32,
    /// The requests that await an answer, by serial number.
    open: Mutex<HashMap<u32, oneshot::Sender<Result<Reply>>>>,
    is_extension_on: watch::Sender<bool>,
    /// The extension greets a new helper by then.
    greets_by: Instant,
    user_watcher: Mutex<Option<mpsc::UnboundedSender<(Activity, Duration)>>>,
    /// This is true while the extension should report the user's activity.
    watching: watch::Sender<bool>,
}

impl Shell {
    pub async fn new(bus: &Connection) -> Self {
        let is_running = bus::has_owner(bus, bus::SHELL).await;
        Self(Arc::new(Shared {
            bus: bus.clone(),
            last_serial: AtomicU32::default(),
            open: Mutex::default(),
            is_extension_on: watch::Sender::default(),
            greets_by: Instant::now() + if is_running { TIMEOUT } else { Duration::ZERO },
            user_watcher: Mutex::default(),
            watching: watch::Sender::default(),
        }))
    }

    pub fn watching(&self) -> watch::Receiver<bool> {
        self.0.watching.subscribe()
    }

    /// The Shell turns extensions off while the screen is locked or blank.
    pub fn set_extension_on(&self, is_on: bool) {
        self.0.is_extension_on.send_replace(is_on);
        self.report(if is_on { Activity::Unlocked } else { Activity::Locked });
    }

    pub fn report(&self, activity: Activity) {
        if let Some(watcher) = &*lock(&self.0.user_watcher) {
            let _ = watcher.send((activity, clock::since_boot()));
        }
    }

    pub fn answer(&self, serial: u32, answer: Result<Reply>) {
        if let Some(asker) = lock(&self.0.open).remove(&serial) {
            // The jump may have timed out meanwhile.
            let _ = asker.send(answer);
        }
    }

    async fn ask(&self, action: &str, window: u64, words: &[String]) -> Result<Reply> {
        let mut is_on = self.0.is_extension_on.subscribe();
        if !*is_on.borrow() {
            ensure!(Instant::now() < self.0.greets_by, NoDesktop);
            timeout_at(self.0.greets_by, is_on.wait_for(|is_on| *is_on)).await.map_err(|_| NoDesktop)??;
        }
        let serial = self.0.last_serial.fetch_add(1, Ordering::Relaxed);
        let (asker, answer) = oneshot::channel();
        lock(&self.0.open).retain(|_, asker| !asker.is_closed());
        lock(&self.0.open).insert(serial, asker);
        let body = (serial, action, window, words);
        self.0.bus.emit_signal(None::<&str>, PATH, INTERFACE, "ShellRequest", &body).await?;
        timeout(TIMEOUT, answer).await.map_err(|_| anyhow!(NoDesktop))??
    }

    /// The extension listens for one thing at a time, and this asks what it has caught.
    async fn heard(&self, patience: Duration) -> Result<Reply> {
        self.ask("heard", 0, &[patience.as_millis().to_string()]).await
    }

    async fn ask_for_focus(&self, action: &str, window: u64) -> Result<()> {
        self.ask(action, window, &[]).await?.windows.first().map(drop).context("the window got no focus")
    }
}

#[async_trait]
impl Desktop for Shell {
    async fn windows(&self) -> Result<Vec<Window>> {
        Ok(self.ask("windows", 0, &[]).await?.windows)
    }

    async fn activate(&self, window: u64) -> Result<()> {
        self.ask_for_focus("activate", window).await
    }

    async fn scene(&self) -> Scene {
        let number = self.ask("empty-workspace", 0, &[]).await.ok().map(|reply| reply.text);
        Scene { empty_workspace: number.filter(|number| !number.is_empty()), ..Scene::default() }
    }

    async fn restore_scene(&self, scene: &Scene) -> Result<()> {
        let Some(number) = scene.empty_workspace.clone() else { return Ok(()) };
        self.ask("show-empty-workspace", 0, &[number]).await.map(drop)
    }

    async fn watch_title(&self, marker: &str) -> Result<Box<dyn Watch<Window>>> {
        self.ask("listen-for-title", 0, &[marker.to_owned()]).await?;
        Ok(Box::new(self.clone()))
    }

    async fn open_terminal(&self, command: &[String]) -> Result<()> {
        self.ask("open-terminal", 0, command).await.map(drop)
    }

    /// The bus has started this helper, so its variables are the desktop's.
    fn runtime_folder(&self) -> Option<PathBuf> {
        Environment::own().path("XDG_RUNTIME_DIR")
    }

    fn bus(&self) -> Option<&Connection> {
        Some(&self.0.bus)
    }

    fn gnome(&self) -> Option<&dyn GnomeShell> {
        Some(self)
    }
}

#[async_trait]
impl UserActivity for Shell {
    async fn presence(&self) -> Option<Presence> {
        let reply = self.ask("presence", 0, &[]).await.ok()?;
        let (idle_ms, is_covered) = serde_json::from_str(&reply.text).ok()?;
        Some(Presence { idle: Duration::from_millis(idle_ms), doubt: Duration::ZERO, is_covered })
    }

    fn watch(&self) -> mpsc::UnboundedReceiver<(Activity, Duration)> {
        let (sender, receiver) = mpsc::unbounded_channel();
        *lock(&self.0.user_watcher) = Some(sender.clone());
        self.0.watching.send_replace(true);
        let shared = self.0.clone();
        tokio::spawn(async move {
            sender.closed().await;
            if lock(&shared.user_watcher).take_if(|current| current.is_closed()).is_some() {
                shared.watching.send_replace(false);
            }
        });
        receiver
    }
}

#[async_trait]
impl GnomeShell for Shell {
    async fn activation_token(&self, window: &Window) -> Result<String> {
        Ok(self.ask("token", window.id, &[]).await?.text)
    }

    async fn await_focus(&self, window: &Window) -> Result<()> {
        self.ask_for_focus("await-focus", window.id).await
    }

    async fn unfocus(&self, window: &Window) -> Result<()> {
        self.ask("unfocus", window.id, &[]).await.map(drop)
    }

    async fn watch_notification(&self, window: &Window) -> Result<Box<dyn Watch<String>>> {
        self.ask("listen-for-notification", window.id, &[]).await?;
        Ok(Box::new(self.clone()))
    }
}

#[async_trait]
impl Watch<Window> for Shell {
    async fn wait(&self, patience: Duration) -> Result<Option<Window>> {
        Ok(self.heard(patience).await?.windows.pop())
    }
}

#[async_trait]
impl Watch<String> for Shell {
    async fn wait(&self, patience: Duration) -> Result<Option<String>> {
        Ok(Some(self.heard(patience).await?.text).filter(|text| !text.is_empty()))
    }
}
