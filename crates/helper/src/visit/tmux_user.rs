//! What the rule for seen needs from a desktop, as far as tmux can tell it: when a client had input, and whether its
//! terminal has the focus.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use rustix::fs::inotify::WatchFlags;
use status_jump::{Activity, OwnTmux, Presence, UserActivity};
use status_source::clock;
use status_source::workers::lock;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use crate::one_shot::OneShotWatch;

/// A burst of input counts once in this time. By its end, tmux knows of a new theme.
const PACE: Duration = Duration::from_millis(150);

#[derive(Clone)]
pub(crate) struct TmuxUser {
    tmux: OwnTmux,
    known: Arc<Mutex<Known>>,
}

#[derive(Default)]
struct Known {
    /// The clients are keyed by terminal.
    clients: BTreeMap<PathBuf, Client>,
    /// The terminal that had input last, and when. It stays after its client has detached.
    latest: Option<(PathBuf, Duration)>,
    reports_next_input: bool,
}

/// A client's times are counted from the boot.
struct Client {
    is_focused: bool,
    theme: String,
    input_at: Duration,
    /// The client's terminal sent something then, which may have been a report of a new theme and no input.
    read_at: Option<Duration>,
}

impl TmuxUser {
    pub fn new(tmux: OwnTmux) -> Self {
        Self { tmux, known: Arc::default() }
    }

    async fn ask_tmux(&self) -> Result<()> {
        let listed = self.tmux.clients().await?;
        let Known { clients, latest, .. } = &mut *lock(&self.known);
        let mut before = std::mem::take(clients);
        for each in listed {
            let input_at = match before.remove(&each.tty) {
                Some(old) => old.read_at.filter(|_| old.theme == each.theme).unwrap_or(old.input_at),
                None => Duration::from_millis((each.active_at - clock::booted_at()).max(0) as u64),
            };
            clients.insert(
                each.tty,
                Client { is_focused: each.is_focused, theme: each.theme, input_at, read_at: None },
            );
        }
        // The key that detaches a client is input too.
        let detached = before.into_iter().filter_map(|(tty, client)| Some((tty, client.read_at?)));
        let attached = clients.iter().map(|(tty, client)| (tty.clone(), client.input_at));
        *latest = latest.take().into_iter().chain(detached).chain(attached).max_by_key(|(_, at)| *at);
        Ok(())
    }

    fn last_input(&self) -> Option<(PathBuf, Duration)> {
        lock(&self.known).latest.clone()
    }

    async fn report(&self, sender: &UnboundedSender<(Activity, Duration)>) -> Result<()> {
        let mut watch = OneShotWatch::default();
        self.ask_tmux().await?;
        let mut signs = self.tmux.signs_of_a_new_client().await?;
        loop {
            let watched = lock(&self.known).clients.keys().chain(&signs).cloned().collect();
            watch.watch(&watched, WatchFlags::ACCESS | WatchFlags::ATTRIB);
            watch.used().await;
            let (at, before) = (clock::since_boot(), self.last_input());
            tokio::time::sleep(PACE).await;
            let mut has_read = false;
            // A dropped connection ends the watch as a key does, and takes the terminal with it.
            for tty in watch.take_used().into_iter().filter(|tty| tty.exists()) {
                if let Some(client) = lock(&self.known).clients.get_mut(&tty) {
                    (client.read_at, has_read) = (Some(at), true);
                }
            }
            if !has_read {
                self.ask_tmux().await?;
                signs = self.tmux.signs_of_a_new_client().await?;
                if self.last_input() != before {
                    sender.send((Activity::FocusChanged, at))?;
                }
            } else if lock(&self.known).reports_next_input {
                self.ask_tmux().await?;
                let after = self.last_input();
                if after != before {
                    // Input on one terminal must not count for the pane that another shows.
                    if after.map(|(tty, _)| tty) != before.map(|(tty, _)| tty) {
                        sender.send((Activity::FocusChanged, at))?;
                    }
                    lock(&self.known).reports_next_input = false;
                    sender.send((Activity::Input, at))?;
                }
            }
        }
    }
}

#[async_trait]
impl UserActivity for TmuxUser {
    async fn presence(&self) -> Option<Presence> {
        self.ask_tmux().await.ok()?;
        lock(&self.known).reports_next_input = true;
        let idle = clock::since_boot().saturating_sub(self.last_input().unwrap_or_default().1);
        // tmux cannot tell a lock from leaving the terminal, and dates what we have not heard to the second.
        Some(Presence { idle, doubt: Duration::from_secs(1), is_covered: false })
    }

    fn focused_terminal(&self) -> Option<PathBuf> {
        let known = lock(&self.known);
        let (tty, latest) = known.clients.iter().max_by_key(|(_, client)| client.input_at)?;
        latest.is_focused.then(|| tty.clone())
    }

    fn watch(&self) -> UnboundedReceiver<(Activity, Duration)> {
        let (sender, receiver) = mpsc::unbounded_channel();
        let user = self.clone();
        // What happened while nothing was unseen is known only to tmux.
        *lock(&self.known) = Known::default();
        tokio::spawn(async move {
            loop {
                tokio::select! {
                    Err(error) = user.report(&sender) => tracing::debug!("{error:#}"),
                    () = sender.closed() => return,
                }
                // The server was frozen, or is about to end.
                tokio::time::sleep(Duration::from_secs(5)).await;
            }
        });
        receiver
    }
}
