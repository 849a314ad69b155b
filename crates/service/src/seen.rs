//! Marks a session as seen once the user has used its pane. docs/using.md has the rule.
//!
//! Input wakes it, and identity decides. While nothing is unseen, nothing is watched.

mod keys;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use status_jump::front::{self, Front, Probe};
use status_jump::{Desktop, Request};
use status_model::{Session, Target, Time};
use status_source::{clock, workers};
use status_store::{MarkFile, Seen};
use tokio::time::{Instant, sleep, sleep_until};

use crate::shell::Shell;
use crate::state::State;
use keys::Keys;

/// A key that switches panes takes effect within this time.
const AFTER_INPUT: Duration = Duration::from_millis(300);
/// With no input for this long, the chair may be empty.
const MAX_IDLE_MS: i64 = 2000;
/// Someone who leaves sooner was passing through.
const STAY: Duration = Duration::from_millis(1500);
/// The least time between checks. Input that comes meanwhile is still recent enough for the next.
const PACE: Duration = Duration::from_millis(1400);

struct Unseen {
    session: Arc<Session>,
    target: Target,
    /// Only input after this counts.
    noticed_at: Time,
    /// The user marked it unseen while in its pane. That holds until they have left.
    is_held: bool,
}

pub(crate) struct SeenWatcher {
    state: Arc<State>,
    shell: Shell,
    unseen: Vec<Unseen>,
    /// The sessions that were seen at the last look at the board.
    seen: Vec<Arc<Session>>,
    keys: Keys,
    /// The window and the title at which each terminal was last tried, so that its tab flickers only once.
    tried: BTreeMap<PathBuf, (u64, String)>,
    serial: u32,
}

impl SeenWatcher {
    pub fn new(state: Arc<State>, shell: Shell) -> Self {
        Self {
            state,
            shell,
            unseen: Vec::new(),
            seen: Vec::new(),
            keys: Keys::default(),
            tried: BTreeMap::new(),
            serial: 0,
        }
    }

    pub async fn run(mut self) {
        let state = self.state.clone();
        let mut views = state.view.subscribe();
        let mut actions = state.requests.actions.subscribe();
        loop {
            if self.follow_board() {
                self.release_those_left().await;
                self.watch_terminals().await;
            }
            let has_desktop_changed = tokio::select! {
                _ = views.changed() => continue,
                _ = actions.changed() => continue,
                () = state.user_active.notified() => true,
                () = self.keys.pressed() => false,
            };
            sleep(AFTER_INPUT).await;
            let next_check = Instant::now() + PACE;
            let is_user_there = self.check().await;
            if is_user_there && has_desktop_changed {
                // A terminal may have attached to a multiplexer.
                self.watch_terminals().await;
            }
            sleep_until(next_check).await;
        }
    }

    /// Says whether the unseen episodes are others than before.
    fn follow_board(&mut self) -> bool {
        let view = self.state.view.borrow();
        let is_on = view.settings.track_seen && self.state.requests.is_offered(Request::Presence);
        let mut before = std::mem::take(&mut self.unseen);
        let mut has_new = false;
        for session in view.board.sessions.iter().filter(|session| is_on && session.is_unseen()) {
            let Some(target) = session.target.clone() else { continue };
            let is_same = |other: &Session| other.key == session.key && other.episode == session.episode;
            if let Some(index) = before.iter().position(|unseen| is_same(&unseen.session)) {
                self.unseen.push(before.swap_remove(index));
                continue;
            }
            has_new = true;
            let has_reset = session.resets_at.is_some_and(|at| at.0 <= clock::now());
            let is_held = !has_reset && self.seen.iter().any(|seen| is_same(seen));
            self.unseen.push(Unseen { session: session.clone(), target, noticed_at: clock::now(), is_held });
        }
        self.seen = view.board.sessions.iter().filter(|session| session.seen).cloned().collect();

        if has_new {
            self.tried.clear();
            self.serial = self.serial.checked_add(1).unwrap_or(1);
        }
        let watching = if self.unseen.is_empty() { 0 } else { self.serial };
        self.state.watching.send_if_modified(|old| std::mem::replace(old, watching) != watching);
        has_new || !before.is_empty()
    }

    async fn watch_terminals(&mut self) {
        let targets: Vec<_> = self.unseen.iter().map(|unseen| unseen.target.clone()).collect();
        let settings = self.state.settings();
        let terminals =
            workers::run_async(async move || front::outer_terminals(&targets, &settings).await).await;
        self.keys.watch(terminals);
    }

    async fn release_those_left(&mut self) {
        let held: Vec<_> = (0..self.unseen.len()).filter(|index| self.unseen[*index].is_held).collect();
        if !held.is_empty() {
            self.find_in_front(&held, 0, None).await;
        }
    }

    /// Says whether the user is at the keyboard.
    async fn check(&mut self) -> bool {
        let used = self.keys.take_used();
        let Some((window, idle_ms)) = self.presence().await.filter(|(_, idle_ms)| *idle_ms < MAX_IDLE_MS)
        else {
            return false;
        };
        let input_at = clock::now() + -idle_ms;
        let candidates: Vec<_> =
            (0..self.unseen.len()).filter(|index| self.unseen[*index].noticed_at < input_at).collect();
        let found = self.find_in_front(&candidates, window, Some(used)).await;
        let Some(index) = found.filter(|index| !self.unseen[*index].is_held) else { return true };

        sleep(STAY).await;
        let is_same_window = self.presence().await.is_some_and(|(now_focused, _)| now_focused == window);
        if is_same_window && self.find_in_front(&[index], window, None).await.is_some() {
            self.mark(&self.unseen[index].session).await;
        }
        true
    }

    /// The focused window unless something covers it, and the milliseconds since the last input.
    async fn presence(&self) -> Option<(u64, i64)> {
        let reply = self.shell.ask(Request::Presence).await.ok()?;
        Some((reply.windows.first()?.id, reply.text.parse().ok()?))
    }

    /// Which of these has the keyboard. With `used`, the terminals that have had input, it is sparing with
    /// titles on tabs that may be in the background.
    async fn find_in_front(
        &mut self,
        indexes: &[usize],
        window: u64,
        used: Option<BTreeSet<PathBuf>>,
    ) -> Option<usize> {
        let targets: Vec<_> = indexes.iter().map(|index| self.unseen[*index].target.clone()).collect();
        let (settings, shell) = (self.state.settings(), self.shell.clone());
        let mut tried = std::mem::take(&mut self.tried);
        let answers;
        (answers, self.tried) = workers::run_async(async move || {
            let may_flicker = |probe: Probe<'_>| {
                let (Some(used), Some(pty)) = (&used, probe.pty) else { return true };
                // A multiplexer's client reads nothing when its tab comes to the front.
                let moment = (window, front::steady_title(probe.title).to_owned());
                used.contains(pty)
                    || !probe.is_direct && tried.insert(pty.clone(), moment.clone()) != Some(moment)
            };
            let answers = front::check(&targets, &settings, &shell, may_flicker).await;
            (answers, tried)
        })
        .await;

        let mut in_front = None;
        for (index, answer) in indexes.iter().zip(answers.ok()?) {
            match answer {
                Front::Yes => in_front = Some(*index),
                Front::No | Front::Unknown => self.unseen[*index].is_held = false,
            }
        }
        in_front
    }

    async fn mark(&self, session: &Arc<Session>) {
        let board = self.state.board();
        let current =
            board.session(&session.key).filter(|current| current.episode == session.episode).cloned();
        let Some(current) = current.filter(|_| self.state.settings().track_seen) else { return };
        let paths = self.state.paths.clone();
        if let Err(error) = workers::run(move || Seen::add(&paths, &[current], clock::now())).await {
            tracing::warn!("{error:#}");
        }
    }
}
