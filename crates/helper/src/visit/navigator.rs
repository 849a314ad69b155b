//! Jumps: to one session, to the next, and back.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use status_jump::{Outcome, Scene, Shortfall, WayBack, Window};
use status_model::{Session, Shown};
use status_source::clock;
use status_source::workers::{self, lock};
use tokio::sync::watch;
use tokio::time::{Instant, timeout};

use super::arrival::note_arrival;
use super::round::{Landing, Progress, Round};
use super::{Spot, Viewpoint, front};

/// A press lets the jump before it finish for this long, and then cuts it short.
const PATIENCE: Duration = Duration::from_millis(500);
const MAX_SPOTS: usize = 16;

pub(crate) enum Destination {
    Session(Arc<Session>),
    Next,
    Back,
}

pub(crate) struct Visit {
    pub outcome: Outcome,
    pub session: Option<Arc<Session>>,
    /// This is set only for the next session of a round.
    pub progress: Option<Progress>,
}

impl From<Outcome> for Visit {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, session: None, progress: None }
    }
}

#[derive(Default)]
pub(crate) struct Navigator {
    /// The one that last jumped comes last.
    travellers: Mutex<Vec<(Spot, Arc<Traveller>)>>,
}

/// The user at one spot.
#[derive(Default)]
struct Traveller {
    round: Mutex<Round>,
    /// Counts the jumps. A new one ends the one before, which would otherwise take the focus away again later.
    jumps: watch::Sender<u64>,
    under_way: tokio::sync::Mutex<()>,
}

impl Navigator {
    /// Returns `None` where there is no next session to go to. Otherwise `turn` is dropped as soon as the jump has
    /// been chosen, so that the next press can be.
    pub async fn go(
        &self,
        destination: Destination,
        viewpoint: &Viewpoint,
        turn: &mut Option<impl Send>,
    ) -> Option<Visit> {
        let traveller = self.traveller_at(&viewpoint.spot);
        drop(timeout(PATIENCE, traveller.under_way.lock()).await);
        status_jump::forget_listings();
        let (session, progress) = match destination {
            Destination::Back => return Some(traveller.back(viewpoint, turn).await.into()),
            Destination::Next => traveller.choose(None, viewpoint).await?,
            Destination::Session(session) => traveller.choose(Some(session), viewpoint).await?,
        };
        let outcome = traveller.jump(&session, viewpoint, turn).await;
        Some(Visit { outcome, session: Some(session), progress })
    }

    /// A command that cannot tell where the user is counts as one of the user who last jumped.
    fn traveller_at(&self, spot: &Spot) -> Arc<Traveller> {
        let mut travellers = lock(&self.travellers);
        let found = travellers.iter().rposition(|(known, _)| known == spot || *spot == Spot::Unknown);
        let (spot, traveller) =
            found.map_or_else(|| (spot.clone(), Arc::default()), |index| travellers.remove(index));
        travellers.push((spot, traveller.clone()));
        if travellers.len() > MAX_SPOTS {
            travellers.remove(0);
        }
        traveller
    }
}

impl Traveller {
    /// Enters the jump in the round, and returns its session.
    async fn choose(
        &self,
        wanted: Option<Arc<Session>>,
        viewpoint: &Viewpoint,
    ) -> Option<(Arc<Session>, Option<Progress>)> {
        let board = viewpoint.board();
        let mut windows = front::windows(viewpoint).await;
        if let Some(origin) = &viewpoint.opened_from {
            windows.iter_mut().for_each(|window| window.focused = Some(window.id) == origin.window);
        }
        // This is a copy, so that a press that leads nowhere keeps the way back.
        let mut round = lock(&self.round).clone();
        if round.has_run_out(&board, clock::now()) || !goes_on(&round, &windows, viewpoint).await {
            let first = board.wanting().find(|session| session.reachable && wanted.is_none());
            let is_in_first = match first {
                Some(first) => front::has_keyboard(first, &windows, viewpoint).await == Shown::Yes,
                None => false,
            };
            let origin = first.filter(|_| is_in_first).map(|session| session.key.clone());
            let scene = match (&viewpoint.opened_from, &viewpoint.desktop) {
                (Some(origin), _) => origin.scene.clone(),
                (None, Some(desktop)) => desktop.scene().await,
                (None, None) => Scene::default(),
            };
            round = Round::new(origin, WayBack::to(focused(&windows)).with_scene(scene));
        }
        let (session, progress) = match wanted {
            Some(session) => (session, None),
            None => round.choose_next(&board).map(|(session, progress)| (session.clone(), Some(progress)))?,
        };
        round.begin_jump(&session, clock::since_boot().as_millis() as u64);
        *lock(&self.round) = round;
        // The jump before this one must not go on to note its landing in the round.
        self.jumps.send_modify(|count| *count += 1);
        Some((session, progress))
    }

    /// Does the work of the latest jump, unless a later one begins.
    async fn travel(&self, work: impl Future<Output = Outcome>, turn: &mut Option<impl Send>) -> Outcome {
        let mut later = self.jumps.subscribe();
        let _under_way = self.under_way.lock().await;
        *turn = None;
        tokio::select! {
            biased;
            _ = later.changed() => Outcome::nothing(Shortfall::Superseded),
            outcome = work => outcome,
        }
    }

    async fn jump(
        &self,
        session: &Arc<Session>,
        viewpoint: &Viewpoint,
        turn: &mut Option<impl Send>,
    ) -> Outcome {
        let later = self.jumps.subscribe();
        let round = lock(&self.round).clone();
        let work = async {
            let outcome = reach(session.clone(), round, viewpoint.clone()).await;
            let has_desktop = outcome.shortfall != Some(Shortfall::NoDesktop);
            let windows = if has_desktop { front::windows(viewpoint).await } else { Vec::new() };
            // Without a desktop, the pane is as far as any jump can get.
            let is_in_pane = outcome.has_landed() || !has_desktop && !outcome.reached.is_empty();
            let window = focused(&windows).map(|window| window.id);
            lock(&self.round).end_jump(Landing { window, is_in_pane, at: Instant::now() });
            outcome
        };
        let outcome = self.travel(work, turn).await;
        if outcome.has_landed() && session.is_unseen() {
            tokio::spawn(note_arrival(viewpoint.clone(), session.clone(), later));
        }
        outcome
    }

    async fn back(&self, viewpoint: &Viewpoint, turn: &mut Option<impl Send>) -> Outcome {
        let (round, viewpoint) = (std::mem::take(&mut *lock(&self.round)), viewpoint.clone());
        self.jumps.send_modify(|count| *count += 1);
        self.travel(workers::run_async(async move || go_back(&round, &viewpoint).await), turn).await
    }
}

async fn reach(session: Arc<Session>, round: Round, viewpoint: Viewpoint) -> Outcome {
    workers::run_async(async move || {
        let trail = round.way_back.trail(viewpoint.seat.clone());
        let (settings, desktop) = (&viewpoint.settings(), viewpoint.desktop.as_deref());
        match (&session.remote, &session.target) {
            (Some(remote), _) => {
                status_machine::jump(&viewpoint.links, remote, round.name, settings, desktop, &trail).await
            }
            (None, Some(target)) => status_jump::jump(target, settings, desktop, &trail).await,
            (None, None) => Outcome::nothing(Shortfall::Unreachable),
        }
    })
    .await
}

/// Says whether the user is still where the last jump left them.
async fn goes_on(round: &Round, windows: &[Window], viewpoint: &Viewpoint) -> bool {
    let Some(last) = &round.last else { return false };
    let Some(landing) = last.landing else { return true };
    match viewpoint.board().session(&last.key) {
        _ if landing.window != focused(windows).map(|window| window.id) => false,
        Some(session) if landing.is_in_pane => {
            front::has_keyboard(session, windows, viewpoint).await != Shown::No
        }
        _ => true,
    }
}

async fn go_back(round: &Round, viewpoint: &Viewpoint) -> Outcome {
    let desktop = viewpoint.desktop.as_deref();
    if round.way_back.is_gone(desktop).await {
        return Outcome::nothing(Shortfall::PlaceGone);
    }
    let mut outcome = Outcome::default();
    for machine in round.way_back.machines() {
        outcome.extend(status_machine::go_back(&viewpoint.links, &machine, round.name).await);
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
