//! The jumps that the helper makes: to one session, to the next, and back.

use std::sync::Arc;

use status_jump::front::{self, Front};
use status_jump::{Desktop, Jump, Outcome, Request, Shortfall, Window};
use status_machine::Links;
use status_model::{Session, Settings};
use status_source::{clock, workers};
use status_store::{Dismissals, MarkFile, Paths, Seen};
use tokio::sync::{Mutex, MutexGuard, Notify};

use crate::round::{Ending, Round};
use crate::shell::Shell;
use crate::state::State;

pub(crate) struct Jumps {
    state: Arc<State>,
    /// Held while a jump is chosen, so that quick presses choose one after the other.
    round: Mutex<Round>,
    /// A new jump ends the one before, which would otherwise take the focus away again later.
    new_jump: Notify,
}

impl Jumps {
    pub fn new(state: Arc<State>) -> Self {
        Self { state, round: Mutex::default(), new_jump: Notify::new() }
    }

    pub async fn to(&self, key: &str, shell: Option<Shell>) -> Outcome {
        let Some(session) = self.state.board().session(key).cloned() else {
            return Outcome::nothing(Shortfall::Gone);
        };
        let mut round = self.round.lock().await;
        if let Some(new) = self.new_round(&round, shell.as_ref()).await {
            *round = new;
        }
        self.jump(round, session, shell).await
    }

    /// `None` where nothing wants attention, apart from the pane that the user is in.
    pub async fn to_next(&self, shell: Option<Shell>) -> Option<Outcome> {
        let mut round = self.round.lock().await;
        let new = self.new_round(&round, shell.as_ref()).await;
        let current = new.as_ref().unwrap_or(&round);
        let board = self.state.board();
        let mut order = current.order(&board);
        match current.last() {
            Some(last) => order.retain(|session| session.key != last.key),
            None if self.front(order.first()?, shell.as_ref()).await == Front::Yes => drop(order.remove(0)),
            None => {}
        }
        let next = Arc::clone(order.first()?);
        // Only now, so that a press that leads nowhere keeps the way back.
        if let Some(new) = new {
            *round = new;
        }
        Some(self.jump(round, next, shell).await)
    }

    pub async fn back(&self, shell: Option<Shell>) -> Outcome {
        let way_back = std::mem::take(&mut *self.round.lock().await).way_back;
        self.new_jump.notify_waiters();
        workers::run_async(async move || way_back.go(as_desktop(&shell)).await).await
    }

    /// Whether the keyboard is in the session's pane.
    pub async fn front(&self, session: &Session, shell: Option<&Shell>) -> Front {
        let (Some(target), Some(shell)) = (session.target.clone(), shell.cloned()) else {
            return Front::Unknown;
        };
        let settings = self.state.settings();
        let answers =
            workers::run_async(async move || front::check(&[target], &settings, &shell, |_| true).await)
                .await;
        answers.map_or(Front::Unknown, |answers| answers[0])
    }

    /// `None` if the user is still where the last jump left them, so that the round goes on.
    async fn new_round(&self, round: &Round, shell: Option<&Shell>) -> Option<Round> {
        let focused = focused_window(shell).await;
        let goes_on = match (round.last(), round.ending) {
            (None, _) => false,
            (Some(_), None) => true,
            (Some(_), Some(ending)) if ending.window != focused.as_ref().map(|window| window.id) => false,
            (Some(last), Some(ending)) => !ending.has_landed || self.front(last, shell).await != Front::No,
        };
        if goes_on {
            return None;
        }
        let mut new = Round::default();
        new.way_back.window = focused;
        Some(new)
    }

    async fn jump(
        &self,
        mut round: MutexGuard<'_, Round>,
        session: Arc<Session>,
        shell: Option<Shell>,
    ) -> Outcome {
        round.begin_jump(&session);
        self.new_jump.notify_waiters();
        let superseded = self.new_jump.notified();
        drop(round);

        let (settings, links, wanted) = (self.state.settings(), self.state.links.clone(), session.clone());
        let work = workers::run_async(async move || {
            let jump = jump_to(&wanted, &links, &settings, as_desktop(&shell)).await;
            let shell = shell.filter(|_| jump.outcome.shortfall != Some(Shortfall::NoDesktop));
            (jump, focused_window(shell.as_ref()).await)
        });
        let (jump, focused) = tokio::select! {
            ended = work => ended,
            () = superseded => return Outcome::nothing(Shortfall::Superseded),
        };

        let mut round = self.round.lock().await;
        round.way_back.extend(jump.way_back);
        if round.last() == Some(&session) {
            round.end_jump(Ending {
                window: focused.map(|window| window.id),
                has_landed: jump.outcome.has_landed(),
            });
        }
        drop(round);
        let (paths, settings, outcome) =
            (self.state.paths.clone(), self.state.settings(), jump.outcome.clone());
        workers::run(move || note_arrival(&paths, &settings, &session, &outcome)).await;
        jump.outcome
    }
}

/// The jump itself, to a session on this machine or on another.
pub async fn jump_to(
    session: &Session,
    links: &Links,
    settings: &Settings,
    desktop: Option<&dyn Desktop>,
) -> Jump {
    match (&session.remote, &session.target) {
        (Some(remote), _) => status_machine::jump(links, remote, settings, desktop).await,
        (None, Some(target)) => status_jump::jump(target, settings, desktop).await,
        (None, None) => Jump { outcome: Outcome::nothing(Shortfall::Unreachable), ..Jump::default() },
    }
}

fn as_desktop(shell: &Option<Shell>) -> Option<&dyn Desktop> {
    shell.as_ref().map(|shell| shell as _)
}

async fn focused_window(shell: Option<&Shell>) -> Option<Window> {
    shell?.ask(Request::Windows).await.ok()?.windows.into_iter().find(|window| window.focused)
}

/// Marks the session as the settings ask after a jump. This writes files.
pub fn note_arrival(paths: &Paths, settings: &Settings, session: &Arc<Session>, outcome: &Outcome) {
    let warn = |error: anyhow::Error| tracing::warn!("{error:#}");
    if settings.track_seen && outcome.has_landed() {
        Seen::add(paths, &[session], clock::now()).unwrap_or_else(warn);
    }
    // Without a desktop, the pane is as far as any jump can get.
    let is_in_pane =
        !outcome.reached.is_empty() && matches!(outcome.shortfall, None | Some(Shortfall::NoDesktop));
    if settings.dismiss_on_jump && is_in_pane && session.is_ending() {
        Dismissals::add(paths, &[session], clock::now()).unwrap_or_else(warn);
    }
}
