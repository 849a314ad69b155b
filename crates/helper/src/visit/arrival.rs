//! A jump is input at the start of a stay, and no more than that.

use std::sync::Arc;
use std::time::Duration;

use status_jump::OwnTmux;
use status_model::{Session, Shown};
use status_process::Process;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use super::rule::{AWAY, STAY};
use super::{Viewpoint, front};

/// Our own picker or popup has closed by then.
const FIRST_LOOK: Duration = Duration::from_millis(400);

/// Marks the session as seen, unless the user leaves it or is not there to see it.
pub(super) async fn note_arrival(
    viewpoint: Viewpoint,
    session: Arc<Session>,
    mut later_jumps: watch::Receiver<u64>,
) {
    let has_stayed = tokio::select! {
        biased;
        _ = later_jumps.changed() => false,
        has_stayed = stays(&viewpoint, &session) => has_stayed,
    };
    if has_stayed {
        viewpoint.note_as_seen(&session.current_episode()).await;
    }
}

/// Where the focus cannot be followed, both looks are in doubt, and the jump counts by itself.
async fn stays(viewpoint: &Viewpoint, session: &Arc<Session>) -> bool {
    let landed_at = Instant::now();
    let mut certainty = Shown::Maybe;
    for time in [FIRST_LOOK, STAY] {
        sleep_until(landed_at + time).await;
        let now = front::has_keyboard(session, &front::windows(viewpoint).await, viewpoint).await;
        if now < certainty {
            return false;
        }
        certainty = now;
    }
    is_user_there(viewpoint).await && !has_left_the_terminal(viewpoint, session).await
}

async fn is_user_there(viewpoint: &Viewpoint) -> bool {
    let Some(user) = &viewpoint.user else { return true };
    let Some(presence) = user.presence().await else { return false };
    let is_away = presence.idle >= AWAY && user.hears_all_input();
    !presence.is_covered && !is_away
}

/// Without a desktop, only tmux can tell that the user has left.
async fn has_left_the_terminal(viewpoint: &Viewpoint, session: &Session) -> bool {
    let Some(seat) = viewpoint.seat.as_ref().filter(|_| viewpoint.desktop.is_none()) else { return false };
    let process = session.target.as_ref().and_then(|target| Process::with_id(target.process));
    let Some(tmux) = process.and_then(|process| OwnTmux::of(&process).ok()) else { return false };
    let clients = tmux.clients().await.unwrap_or_default();
    clients.iter().any(|client| client.tty == seat.tty && client.has_lost_the_focus)
}
