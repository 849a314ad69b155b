//! Jumps: to one session, to the next, and back.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use status_jump::{Outcome, Seat, Shortfall, TYPING_DELAY, Trail, WayBack, Window};
use status_model::{Episode, Marking, Session, Shown};
use status_source::{clock, workers};
use tokio::sync::{Mutex, MutexGuard, Notify};

use crate::visit::round::{Ending, Progress, Round};
use crate::visit::rule::{AWAY, STAY};
use crate::visit::{Surroundings, front};

/// A jump that has not ended after this long was killed.
const LONGEST_JUMP_MS: u64 = 20_000;

#[derive(Serialize, Deserialize)]
pub enum Goal {
    /// With its key.
    Session(String),
    Next,
    Back,
}

pub struct Visit {
    pub outcome: Outcome,
    pub session: Option<Arc<Session>>,
    /// Only for [`Goal::Next`].
    pub progress: Option<Progress>,
    /// For a process that ends before it knows whether the user stayed.
    pub arrival: Option<Arrival>,
}

/// A jump has landed on a reply that is unseen.
#[derive(Clone, Serialize, Deserialize)]
pub struct Arrival {
    episode: Episode,
    serial: u64,
}

impl From<Outcome> for Visit {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, session: None, progress: None, arrival: None }
    }
}

pub struct Visitor {
    pub around: Surroundings,
    /// The last jump's. It is locked while a jump is chosen, so that quick presses choose in their order.
    trail: Mutex<Trail>,
    /// A new jump ends the one before, which would otherwise take the focus away again later.
    new_jump: Notify,
}

impl Visitor {
    pub fn new(around: Surroundings) -> Self {
        Self { around, trail: Mutex::default(), new_jump: Notify::new() }
    }

    /// `None` where there is no next session to go to.
    pub async fn go(&self, goal: Goal, seat: Option<Seat>) -> Option<Visit> {
        let trail = self.trail.lock().await;
        let around = &self.around.at(seat).await;
        let _hold = around.desktop.as_ref().and_then(|desktop| desktop.hold_keyboard(TYPING_DELAY));
        let wanted = match goal {
            Goal::Back => return Some(self.back(trail, around).await.into()),
            Goal::Next => None,
            Goal::Session(key) => match self.around.board().session(&key) {
                Some(session) => Some(session.clone()),
                None => return Some(Outcome::nothing(Shortfall::Gone).into()),
            },
        };
        let (session, progress, round) = self.choose(wanted, trail.clone(), around).await?;
        let outcome = self.jump(&session, &round, trail, around).await;
        let arrival = Arrival { episode: session.current_episode(), serial: round.serial };
        let arrival = (outcome.has_landed() && session.is_unseen()).then_some(arrival);
        if let Some(arrival) = &arrival {
            tokio::spawn(note_arrival(around.clone(), arrival.clone()));
        }
        Some(Visit { outcome, session: Some(session), progress, arrival })
    }

    async fn edit_round<T: Send + 'static>(&self, change: impl Fn(&mut Round) -> T + Send + 'static) -> T {
        let paths = self.around.paths.clone();
        workers::run(move || Round::edit(&paths, change)).await
    }

    async fn back(&self, mut trail: MutexGuard<'_, Trail>, around: &Surroundings) -> Outcome {
        let paths = around.paths.clone();
        if is_someone_elses(&workers::run(move || Round::load(&paths)).await, around) {
            return Outcome::nothing(Shortfall::NoWayBack);
        }
        self.new_jump.notify_waiters();
        let cut_short = std::mem::take(&mut *trail);
        let end_round = move |round: &mut Round| {
            round.way_back.add(&cut_short);
            round.serial += 1;
            let ended = round.clone();
            round.begin_anew(None, WayBack::default());
            ended
        };
        let (round, around) = (self.edit_round(end_round).await, around.clone());
        workers::run_async(async move || go_back(&round, &around).await).await
    }

    /// Enters the jump in the round, and returns its session and the round as it then is.
    async fn choose(
        &self,
        wanted: Option<Arc<Session>>,
        last_trail: Trail,
        around: &Surroundings,
    ) -> Option<(Arc<Session>, Option<Progress>, Round)> {
        let (paths, board) = (around.paths.clone(), around.board());
        let before = workers::run(move || Round::load(&paths)).await;
        let mut windows = front::windows(around).await;
        if let Some(origin) = around.origin {
            windows.iter_mut().for_each(|window| window.focused = window.id == origin);
        }
        let goes_on = goes_on(&before, &windows, around).await;
        let mut origin = None;
        if let Some(first) = board.wanting().find(|session| session.reachable && !goes_on && wanted.is_none())
            && front::has_keyboard(first, &windows, around).await == Shown::Yes
        {
            origin = Some(first.key.clone());
        }

        let seat = around.seat.clone();
        self.edit_round(move |stored| {
            // A copy, so that a press that leads nowhere keeps the way back.
            let mut round = stored.clone();
            round.way_back.add(&last_trail);
            if !goes_on && round.serial == before.serial {
                round.begin_anew(origin.clone(), WayBack::to(focused(&windows)));
                round.seat.clone_from(&seat);
            }
            let (session, progress) = match &wanted {
                Some(session) => (session, None),
                None => round.choose_next(&board).map(|(session, progress)| (session, Some(progress)))?,
            };
            round.begin_jump(session, clock::since_boot().as_millis() as u64);
            *stored = round;
            Some((session.clone(), progress, stored.clone()))
        })
        .await
    }

    async fn jump(
        &self,
        session: &Arc<Session>,
        round: &Round,
        mut last_trail: MutexGuard<'_, Trail>,
        around: &Surroundings,
    ) -> Outcome {
        self.new_jump.notify_waiters();
        let superseded = self.new_jump.notified();
        let (serial, round_name) = (round.serial, round.name);
        *last_trail = round.way_back.trail();
        last_trail.seat.clone_from(&around.seat);
        let paths = around.paths.clone();
        last_trail.is_overtaken = Some(Arc::new(move || Round::has_moved_on(&paths, serial)));
        let trail = last_trail.clone();
        drop(last_trail);

        let (own_around, goal, steps) = (around.clone(), session.clone(), trail.clone());
        let work = workers::run_async(async move || {
            let around = own_around;
            let (settings, desktop) = (&around.settings(), around.desktop.as_deref());
            match (&goal.remote, &goal.target) {
                (Some(remote), _) => {
                    status_machine::jump(&around.links, remote, round_name, settings, desktop, &steps).await
                }
                (None, Some(target)) => status_jump::jump(target, settings, desktop, &steps).await,
                (None, None) => Outcome::nothing(Shortfall::Unreachable),
            }
        });
        let outcome = tokio::select! {
            outcome = work => outcome,
            () = superseded => return Outcome::nothing(Shortfall::Superseded),
        };

        let has_desktop = outcome.shortfall != Some(Shortfall::NoDesktop);
        let windows = if has_desktop { front::windows(around).await } else { Vec::new() };
        // Without a desktop, the pane is as far as any jump can get.
        let is_in_pane = outcome.has_landed() || !has_desktop && !outcome.reached.is_empty();
        let ending = Ending { window: focused(&windows).map(|window| window.id), is_in_pane };
        let end_jump = move |round: &mut Round| {
            if let Some(last) = round.last.as_mut().filter(|_| round.serial == serial) {
                last.ending = Some(ending);
            }
            if round.name == round_name {
                round.way_back.add(&trail);
            }
        };
        self.edit_round(end_jump).await;

        if is_in_pane && session.is_ending() && around.settings().dismiss_on_jump {
            let dismissed = around.mark(vec![session.clone()], Marking::Dismissed).await;
            dismissed.unwrap_or_else(|error| tracing::warn!("{error:#}"));
        }
        outcome
    }
}

/// Without a desktop, each terminal may have a user of its own.
fn is_someone_elses(round: &Round, around: &Surroundings) -> bool {
    around.desktop.is_none() && around.seat.is_some() && round.seat != around.seat
}

/// Whether the user is still where the last jump left them.
async fn goes_on(round: &Round, windows: &[Window], around: &Surroundings) -> bool {
    let Some(last) = round.last.as_ref().filter(|_| !is_someone_elses(round, around)) else { return false };
    let Some(ending) = last.ending else {
        return clock::since_boot().as_millis() < u128::from(last.began_ms + LONGEST_JUMP_MS);
    };
    match around.board().session(&last.key) {
        _ if ending.window != focused(windows).map(|window| window.id) => false,
        Some(session) if ending.is_in_pane => {
            front::has_keyboard(session, windows, around).await != Shown::No
        }
        _ => true,
    }
}

async fn go_back(round: &Round, around: &Surroundings) -> Outcome {
    let desktop = around.desktop.as_deref();
    if round.way_back.is_gone(desktop).await {
        return Outcome::nothing(Shortfall::PlaceGone);
    }
    let mut outcome = Outcome::default();
    for machine in round.way_back.machines() {
        outcome.extend(status_machine::go_back(&around.links, machine, round.name).await);
    }
    if Round::has_moved_on(&around.paths, round.serial) {
        return Outcome::nothing(Shortfall::Superseded);
    }
    if outcome.shortfall != Some(Shortfall::PlaceGone) {
        outcome.extend(round.way_back.go(desktop).await);
    }
    if outcome.reached.is_empty() {
        outcome.fall_short(Shortfall::NoWayBack);
    }
    outcome
}

fn focused(windows: &[Window]) -> Option<&Window> {
    windows.iter().find(|window| window.focused)
}

/// Marks the session as seen, unless the user was passing through or is not there to see it.
pub async fn note_arrival(around: Surroundings, Arrival { episode, serial }: Arrival) {
    tokio::time::sleep(STAY).await;
    let presence = match &around.desktop {
        Some(desktop) => desktop.presence().await,
        None => None,
    };
    let paths = around.paths.clone();
    let has_jumped_on = workers::run(move || Round::has_moved_on(&paths, serial)).await;
    if !has_jumped_on && presence.is_none_or(|presence| !presence.is_covered && presence.idle < AWAY) {
        around.note_as_seen(&episode).await;
    }
}
