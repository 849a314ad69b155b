//! Makes a [`Desktop`] of a compositor: time limits, proof that a window has the focus, and the user's presence.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::{Activity, Desktop, NoDesktop, Presence, Watch, Window, steady_title};
use anyhow::{Context, Result, bail, ensure};
use async_trait::async_trait;
use futures_util::StreamExt;
use futures_util::stream::BoxStream;
use status_source::clock;
use status_source::workers::{self, lock};
use tokio::process::Command;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout};

use super::compositor::{Change, Compositor};
use super::idle::Inputs;
use super::keyboard::HeldKeyboard;

const TIMEOUT: Duration = Duration::from_millis(1500);
/// The user gets the keyboard back after this long, whatever we are still waiting for.
const LONGEST_HOLD: Duration = Duration::from_secs(8);
const WINDOW_PAUSE: Duration = Duration::from_millis(50);
const FOCUS_PAUSE: Duration = Duration::from_millis(20);
/// A jump asks several times, and must not wait for a silent compositor each time.
const SILENCE_LASTS: Duration = Duration::from_secs(3);

#[derive(Clone)]
pub(crate) struct Wayland {
    compositor: Arc<dyn Compositor>,
    bus: Option<zbus::Connection>,
    known: Arc<Mutex<Known>>,
    /// This is locked while the keyboard is being taken, so that it is never taken just after a window has got it.
    hold: Arc<tokio::sync::Mutex<Hold>>,
}

/// A jump's hold on the keyboard.
#[derive(Default)]
enum Hold {
    #[default]
    Off,
    Planned,
    On {
        _keyboard: HeldKeyboard,
        /// The window that had the focus, and gets it back.
        focused: Option<u64>,
    },
}

#[derive(Default)]
struct Known {
    silent_until: Option<Instant>,
    /// Since boot. `None` while the user is not watched.
    last_input: Option<Duration>,
    reports_next_input: bool,
}

impl Wayland {
    pub fn new(compositor: Arc<dyn Compositor>, bus: Option<zbus::Connection>) -> Self {
        Self { compositor, bus, known: Arc::default(), hold: Arc::default() }
    }

    async fn hold_for_a_while(&self, delay: Duration) {
        *self.hold.lock().await = Hold::Planned;
        tokio::time::sleep(delay).await;
        let mut hold = self.hold.lock().await;
        if matches!(*hold, Hold::Planned) {
            *hold = self.take_keyboard().await.unwrap_or_else(|error| {
                tracing::debug!("the keyboard cannot be held: {error:#}");
                Hold::Off
            });
        }
        drop(hold);
        tokio::time::sleep(LONGEST_HOLD).await;
    }

    async fn take_keyboard(&self) -> Result<Hold> {
        let windows = self.ask(self.compositor.windows()).await?;
        let focused = windows.iter().find(|window| window.focused).map(|window| window.id);
        let take = || HeldKeyboard::take(wayland_client::Connection::connect_to_env()?);
        Ok(Hold::On { _keyboard: timeout(TIMEOUT, workers::run(take)).await??, focused })
    }

    /// Says whether the keyboard was held.
    async fn release_keyboard(&self) -> bool {
        matches!(std::mem::take(&mut *self.hold.lock().await), Hold::On { .. })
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

    async fn ask<T>(&self, call: impl Future<Output = Result<T>>) -> Result<T> {
        ensure!(lock(&self.known).silent_until.is_none_or(|end| end < Instant::now()), NoDesktop);
        let Ok(answer) = timeout(TIMEOUT, call).await else {
            lock(&self.known).silent_until = Some(Instant::now() + SILENCE_LASTS);
            return Err(NoDesktop.into());
        };
        answer.context(NoDesktop)
    }

    async fn report(&self, sender: &UnboundedSender<(Activity, Duration)>) -> Result<()> {
        let mut inputs = Inputs::start().await?;
        let mut changes = self.ask(self.compositor.changes()).await?;
        let windows = self.windows().await?;
        let mut focused = windows.iter().find(|window| window.focused).map(|window| window.id);
        let mut titles: BTreeMap<_, _> =
            windows.into_iter().map(|window| (window.id, window.title)).collect();
        loop {
            let change = tokio::select! {
                // The key that leaves a window must be told before the change that it causes.
                biased;
                input = inputs.next() => {
                    input?;
                    self.hear_input(inputs.is_input_alone, sender).await?;
                    continue;
                }
                change = changes.next() => change.context("the compositor has ended its events")?,
            };
            // Hyprland names the focused window again at each new title, and a working session's title spins.
            let is_news = match change {
                Change::Focus(window) => {
                    std::mem::replace(&mut focused, window) != window || window.is_none()
                }
                Change::Title(window, title) => {
                    let old = titles.insert(window, title.clone()).unwrap_or_default();
                    focused.is_none_or(|focused| focused == window)
                        && steady_title(&old) != steady_title(&title)
                }
            };
            if is_news {
                sender.send((Activity::FocusChanged, clock::since_boot()))?;
            }
        }
    }

    async fn hear_input(
        &self,
        is_certain: bool,
        sender: &UnboundedSender<(Activity, Duration)>,
    ) -> Result<()> {
        let at = clock::since_boot();
        if !is_certain && self.compositor.feigns_input().await {
            return Ok(());
        }
        let mut known = lock(&self.known);
        known.last_input = Some(at);
        if std::mem::take(&mut known.reports_next_input) {
            sender.send((Activity::Input, at))?;
        }
        Ok(())
    }
}

/// Input is not heard while nothing is unseen. When a terminal last had any tells whether the user was about.
fn last_input_to_a_terminal() -> Duration {
    let terminals = std::fs::read_dir("/dev/pts").into_iter().flatten().flatten();
    let read_at = terminals.filter_map(|terminal| Some(terminal.metadata().ok()?.atime())).max().unwrap_or(0);
    let ago = Duration::from_millis((clock::now().0 - read_at * 1000).max(0) as u64);
    clock::since_boot().saturating_sub(ago + Duration::from_secs(1))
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
        let hold = self.hold.lock().await;
        let mut windows = self.ask(self.compositor.windows()).await?;
        // KWin lists the surface that holds the keyboard as a window.
        windows.retain(|window| window.pid != std::process::id());
        if let Hold::On { focused, .. } = *hold
            && !windows.iter().any(|window| window.focused)
        {
            windows.iter_mut().for_each(|window| window.focused = Some(window.id) == focused);
        }
        Ok(windows)
    }

    async fn activate(&self, id: u64) -> Result<()> {
        // The window is chosen first, so that the keyboard goes straight there when it is released.
        let focused = self.ask(self.compositor.focus(id)).await;
        let was_held = self.release_keyboard().await;
        focused?;
        let deadline = Instant::now() + TIMEOUT;
        while !self.windows().await?.iter().any(|window| window.id == id && window.focused) {
            ensure!(Instant::now() < deadline, "the window got no focus");
            tokio::time::sleep(FOCUS_PAUSE).await;
            if was_held {
                // Hyprland refuses to focus a window while the keyboard is held.
                self.ask(self.compositor.focus(id)).await?;
            }
        }
        Ok(())
    }

    async fn watch_title(&self, marker: &str) -> Result<Box<dyn Watch<Window>>> {
        let changes = self.ask(self.compositor.changes()).await?.into();
        Ok(Box::new(TitleWatch { desktop: self.clone(), marker: marker.to_owned(), changes }))
    }

    async fn open_terminal(&self, command: &[String]) -> Result<()> {
        let chosen = std::env::var("TERMINAL").unwrap_or_default();
        let starts: [&[&str]; 3] =
            [&[&chosen, "-e"], &["xdg-terminal-exec"], &[self.compositor.usual_terminal(), "-e"]];
        let before = self.windows().await.unwrap_or_default();
        for words in starts {
            let mut terminal = Command::new(words[0]);
            terminal.args(&words[1..]).args(command).process_group(0);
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
        let (guard, dropped) = oneshot::channel::<()>();
        let desktop = self.clone();
        tokio::spawn(async move {
            tokio::select! {
                () = desktop.hold_for_a_while(delay) => {}
                _ = dropped => {}
            }
            desktop.release_keyboard().await;
        });
        Some(Box::new(guard))
    }

    async fn presence(&self) -> Option<Presence> {
        let is_covered = self.ask(self.compositor.is_covered()).await.unwrap_or(true);
        let mut known = lock(&self.known);
        known.reports_next_input = true;
        // A command does not watch the user, and takes its own start for their doing.
        let idle = known.last_input.map_or(Duration::ZERO, |at| clock::since_boot().saturating_sub(at));
        Some(Presence { idle, is_covered })
    }

    fn watch_user(&self) -> Option<UnboundedReceiver<(Activity, Duration)>> {
        let (sender, receiver) = mpsc::unbounded_channel();
        let desktop = self.clone();
        lock(&self.known).last_input = Some(last_input_to_a_terminal());
        tokio::spawn(async move {
            tokio::select! {
                Err(error) = desktop.report(&sender) => tracing::warn!("what you read is not noticed: {error:#}"),
                () = sender.closed() => {}
            }
        });
        Some(receiver)
    }

    fn bus(&self) -> Option<&zbus::Connection> {
        self.bus.as_ref()
    }
}
