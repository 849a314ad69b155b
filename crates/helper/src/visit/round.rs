//! A round of jumps. It goes on until the user moves away from where its last jump left them, or settles there.

use std::sync::Arc;
use std::time::Duration;

use status_jump::WayBack;
use status_model::{Board, Episode, Session, Time};
use tokio::time::Instant;

/// A user who stays in one place for this long has gone back to work.
const LONGEST_STOP: Duration = Duration::from_mins(2);
/// This long is enough where nothing is left to visit.
const LAST_STOP: Duration = Duration::from_secs(15);

#[derive(Clone, Default)]
pub struct Round {
    /// Tells this round from any other, for the machines that keep a part of its way back.
    pub name: u64,
    /// The episodes that were visited since every session was last visited.
    visited: Vec<Episode>,
    /// The key of the session that the user was in when the round began. It comes last.
    origin: Option<String>,
    pub last: Option<LastJump>,
    pub way_back: WayBack,
}

#[derive(Clone)]
pub struct LastJump {
    pub key: String,
    /// This is `None` while the jump is under way.
    pub landing: Option<Landing>,
}

#[derive(Clone, Copy)]
pub struct Landing {
    /// The window that had the focus when the jump ended.
    pub window: Option<u64>,
    pub is_in_pane: bool,
    pub at: Instant,
}

/// The 2 and the 5 of "2 of 5".
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    pub position: u32,
    pub count: u32,
}

impl Round {
    pub fn new(origin: Option<String>, way_back: WayBack) -> Self {
        Self { origin, way_back, ..Self::default() }
    }

    /// Says whether the user has stayed so long where the last jump left them that the next one begins a new round.
    pub fn has_run_out(&self, board: &Board, now: Time) -> bool {
        let Some(LastJump { key, landing: Some(landing) }) = &self.last else { return false };
        let is_left = |session: &&Arc<Session>| {
            session.reachable && session.key != *key && !self.visited.contains(&session.current_episode())
        };
        let longest_wait = board.wanting().filter(is_left).map(|session| now - session.since.0).max();
        let longest_wait = Duration::from_millis(longest_wait.unwrap_or(0).max(0) as u64);
        let stay = landing.at.elapsed();
        stay >= LONGEST_STOP || stay.saturating_sub(longest_wait) >= LAST_STOP
    }

    /// Takes the next session that wants attention: each once, in panel order, before any twice.
    /// `None` where there is none but the one that the user is in.
    pub fn choose_next<'a>(&mut self, board: &'a Board) -> Option<(&'a Arc<Session>, Progress)> {
        let here = match &self.last {
            Some(last) => Some(&last.key).filter(|_| last.landing.is_none_or(|landing| landing.is_in_pane)),
            None => self.origin.as_ref(),
        };
        let mut left: Vec<_> = board.wanting().filter(|session| session.reachable).collect();
        left.sort_by_key(|session| Some(&session.key) == self.origin.as_ref());
        let is_elsewhere = |session: &&Arc<Session>| Some(&session.key) != here;
        let is_new = |session: &&Arc<Session>| !self.visited.contains(&session.current_episode());

        let next = left.iter().copied().find(|session| is_elsewhere(session) && is_new(session));
        let next = match next {
            Some(next) => {
                left.retain(is_new);
                next
            }
            None => {
                let first = left.iter().copied().find(is_elsewhere)?;
                self.visited.clear();
                first
            }
        };
        let done = self.visited.len() as u32;
        Some((next, Progress { position: done + 1, count: done + left.len() as u32 }))
    }

    pub fn begin_jump(&mut self, session: &Session, began_ms: u64) {
        if session.wants_attention() && !self.visited.contains(&session.current_episode()) {
            self.visited.push(session.current_episode());
        }
        if self.last.is_none() {
            self.name = began_ms;
        }
        self.last = Some(LastJump { key: session.key.clone(), landing: None });
    }

    pub fn end_jump(&mut self, landing: Landing) {
        if let Some(last) = &mut self.last {
            last.landing = Some(landing);
        }
    }
}
