//! What a visit works with, in the helper or in a command.

use std::sync::Arc;

use status_jump::{Desktop, Seat};
use status_machine::Links;
use status_model::{Board, Episode, Marking, Session, Settings};
use status_source::{clock, workers};
use status_store::Paths;
use tokio::sync::watch;

#[derive(Clone, Default, PartialEq)]
pub struct Situation {
    pub board: Board,
    pub settings: Settings,
}

#[derive(Clone)]
pub struct Surroundings {
    pub paths: Paths,
    pub links: Links,
    pub desktop: Option<Arc<dyn Desktop>>,
    pub seat: Option<Seat>,
    /// The window that the user came from, while our picker's own is in front.
    pub origin: Option<u64>,
    pub situation: watch::Receiver<Situation>,
}

impl Surroundings {
    /// For a user at this terminal. The desktop counts only if the terminal is on it.
    pub async fn at(&self, seat: Option<Seat>) -> Self {
        let mut around = Self { seat, ..self.clone() };
        if let Some((seat, desktop)) = around.seat.clone().zip(self.desktop.as_ref()) {
            let windows = desktop.windows().await.unwrap_or_default();
            if !workers::run(move || seat.is_in_one_of(&windows)).await {
                around.desktop = None;
            }
        }
        around
    }

    pub fn board(&self) -> Board {
        self.situation.borrow().board.clone()
    }

    pub fn settings(&self) -> Settings {
        self.situation.borrow().settings.clone()
    }

    /// On another thread, so that a slow disk holds nothing up.
    pub async fn mark(&self, sessions: Vec<Arc<Session>>, marking: Marking) -> anyhow::Result<()> {
        let paths = self.paths.clone();
        workers::run(move || status_store::mark(&paths, &sessions, marking, clock::now())).await
    }

    /// Does nothing if the session has gone on to another episode, or the user has turned this off.
    pub(crate) async fn note_as_seen(&self, episode: &Episode) {
        let mut sessions = self.board().sessions;
        sessions.retain(|session| session.current_episode() == *episode && session.is_unseen());
        if self.settings().track_seen
            && let Err(error) = self.mark(sessions, Marking::Seen).await
        {
            tracing::warn!("{error:#}");
        }
    }
}
