//! A round of jumps. It goes on while each jump starts where the last one ended.
//!
//! It is data in a file, so that the helper and every command share it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use status_jump::{Seat, WayBack};
use status_model::{Board, Episode, Session};
use status_store::file::{self, Change, Format, IfDamaged};
use status_store::{Paths, ROUND};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Round {
    /// Its pids and windows mean nothing after a restart.
    boot: String,
    /// Counts every jump, so that one can tell whether another has begun since.
    pub serial: u64,
    /// Tells this round from any other, for the machines that keep a part of its way back.
    pub name: u64,
    /// Since every session was last visited.
    visited: Vec<Episode>,
    /// The key of the session that the user was in when the round began. It comes last.
    origin: Option<String>,
    /// The terminal in which it began, if one was named.
    pub seat: Option<Seat>,
    pub last: Option<LastJump>,
    pub way_back: WayBack,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct LastJump {
    pub key: String,
    /// Since boot.
    pub began_ms: u64,
    /// `None` while it is under way.
    pub ending: Option<Ending>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Ending {
    /// The one that then had the focus.
    pub window: Option<u64>,
    pub is_in_pane: bool,
}

/// The 2 and the 5 of "2 of 5".
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Progress {
    pub position: u32,
    pub count: u32,
}

impl Format for Round {
    const VERSION: u32 = 1;
}

impl Round {
    pub fn begin_anew(&mut self, origin: Option<String>, way_back: WayBack) {
        *self = Self { boot: self.boot.clone(), serial: self.serial, origin, way_back, ..Self::default() };
    }

    /// Takes the next session that wants attention: each once, in panel order, before any twice.
    /// `None` where there is none but the one that the user is in.
    pub fn choose_next<'a>(&mut self, board: &'a Board) -> Option<(&'a Arc<Session>, Progress)> {
        let here = match &self.last {
            Some(last) => Some(&last.key).filter(|_| last.ending.is_none_or(|ending| ending.is_in_pane)),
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
        self.last = Some(LastJump { key: session.key.clone(), began_ms, ending: None });
        self.serial += 1;
    }

    pub(crate) fn load(paths: &Paths) -> Self {
        Self::of_this_boot(file::load(&paths.kept().join(ROUND)).ok())
    }

    /// Whether another jump has begun since the one with this serial.
    pub(crate) fn has_moved_on(paths: &Paths, serial: u64) -> bool {
        Self::load(paths).serial > serial
    }

    fn of_this_boot(stored: Option<Self>) -> Self {
        let boot = status_process::boot_id();
        stored.filter(|round| round.boot == boot).unwrap_or(Self { boot, ..Self::default() })
    }

    /// `change` may be called twice. Where the round cannot be stored, the jump goes ahead all the same.
    pub(crate) fn edit<T>(paths: &Paths, change: impl Fn(&mut Self) -> T) -> T {
        let mut result = None;
        let decide = |stored: Result<Self, _>| {
            let old = Self::of_this_boot(stored.ok());
            let mut new = old.clone();
            result = Some(change(&mut new));
            if new == old { Change::Keep } else { Change::Write(new) }
        };
        if let Err(error) =
            file::update(&paths.kept().join(ROUND), file::LOCK_TIMEOUT, IfDamaged::Replace, decide)
        {
            tracing::warn!("the round of jumps cannot be stored, so there is no way back: {error}");
        }
        result.unwrap_or_else(|| change(&mut Self::default()))
    }
}
