//! What a jump or a look works with: the board, and where the user is.

use std::sync::Arc;

use status_jump::desktops::Address;
use status_jump::{Desktop, Seat, UserActivity};
use status_machine::Links;
use status_model::{Board, Episode, Marking, Settings};
use status_source::{clock, workers};
use status_store::Paths;
use tokio::sync::watch;

use crate::View;
use crate::protocol::OpenedFrom;

/// Where one user sits. Each spot has a round of its own.
#[derive(Clone, PartialEq)]
pub(crate) enum Spot {
    Gnome,
    Desktop(Address),
    /// Without a desktop, each terminal may have a user of its own.
    Seat(Seat),
    Unknown,
}

#[derive(Clone)]
pub(crate) struct Viewpoint {
    pub paths: Paths,
    pub links: Links,
    pub view: watch::Receiver<View>,
    pub spot: Spot,
    pub desktop: Option<Arc<dyn Desktop>>,
    pub user: Option<Arc<dyn UserActivity>>,
    pub seat: Option<Seat>,
    pub opened_from: Option<OpenedFrom>,
}

impl Viewpoint {
    pub fn has_a_live_desktop(&self) -> bool {
        match &self.spot {
            Spot::Gnome => true,
            Spot::Desktop(address) => address.exists(),
            Spot::Seat(_) | Spot::Unknown => false,
        }
    }

    pub fn board(&self) -> Board {
        self.view.borrow().board.clone()
    }

    pub fn settings(&self) -> Settings {
        self.view.borrow().settings.clone()
    }

    /// Does nothing if the session has gone on to another episode, or the user has turned this off.
    pub async fn note_as_seen(&self, episode: &Episode) {
        self.mark(episode, Marking::Seen).await;
    }

    /// Takes back what [`note_as_seen`](Self::note_as_seen) has done.
    pub async fn note_as_unseen(&self, episode: &Episode) {
        self.mark(episode, Marking::Unseen).await;
    }

    async fn mark(&self, episode: &Episode, marking: Marking) {
        let must_be_unseen = marking == Marking::Seen;
        let mut sessions = self.board().sessions;
        sessions
            .retain(|session| session.current_episode() == *episode && session.is_unseen() == must_be_unseen);
        let paths = self.paths.clone();
        let store = move || status_store::mark(&paths, &sessions, marking, clock::now());
        if self.settings().track_seen
            && let Err(error) = workers::run(store).await
        {
            tracing::warn!("{error:#}");
        }
    }
}
