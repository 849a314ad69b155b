//! Each session's project and place.
//!
//! Asking a multiplexer starts a process, so it is done in the background, and only when a session
//! appears or comes to need the user, or the menu opens. Never on a timer.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, mpsc};

use status_jump::{BackgroundJob, Destination, Switches, Whereabouts};
use status_model::{Place, Project, Seat};
use tokio::sync::Notify;
use tokio::task::JoinSet;

use super::project::project_of;
use super::session::Session;

#[derive(Default)]
pub struct Location {
    pub project: Project,
    pub place: Place,
    pub destination: Option<Destination>,
    cwd: Option<String>,
    needed_user: bool,
    current: bool,
}

/// A pid, and where that process is.
type Report = (u32, Whereabouts);

pub struct Locations {
    known: BTreeMap<Seat, Location>,
    switches: Option<Switches>,
    surveys: JoinSet<()>,
    reports: (mpsc::Sender<Report>, mpsc::Receiver<Report>),
    wake: Arc<Notify>,
}

impl Locations {
    pub fn new(wake: Arc<Notify>) -> Self {
        Self {
            known: BTreeMap::new(),
            switches: None,
            surveys: JoinSet::new(),
            reports: mpsc::channel(),
            wake,
        }
    }

    pub fn of(&self, seat: &Seat) -> Option<&Location> {
        self.known.get(seat)
    }

    pub fn outdate(&mut self) {
        self.known.values_mut().for_each(|location| location.current = false);
    }

    pub fn retain(&mut self, keep: impl Fn(&Seat) -> bool) {
        self.known.retain(|seat, _| keep(seat));
    }

    pub fn update<'a>(&mut self, sessions: impl Iterator<Item = &'a Session<'a>>, switches: Switches) {
        if self.switches.replace(switches) != Some(switches) {
            self.surveys.abort_all();
            self.outdate();
        }
        let mut wanted = Vec::new();
        for session in sessions {
            let sighting = &session.sighting;
            let job = sighting
                .registry
                .and_then(|registry| Some(BackgroundJob(registry.job.as_ref()?.to_string())));
            let location = self.known.entry(sighting.seat.clone()).or_insert_with(|| {
                let host = (session.process.is_none() && sighting.owner().is_some()).then_some("container");
                Location {
                    place: Place::new(host, None, false, session.process.is_some()),
                    ..Location::default()
                }
            });
            let needs_user = session.verdict.as_ref().is_some_and(|verdict| verdict.state.needs_user());
            let newly_needs_user = !std::mem::replace(&mut location.needed_user, needs_user) && needs_user;
            let moved = location.cwd.as_deref() != sighting.cwd()
                || location.destination.as_ref().is_some_and(|destination| destination.job != job);
            if !std::mem::replace(&mut location.current, true) || newly_needs_user || moved {
                location.cwd = sighting.cwd().map(str::to_owned);
                location.project = project_of(
                    Path::new(sighting.cwd().unwrap_or_default()),
                    std::env::home_dir().as_deref(),
                );
                location.destination = session.process.clone().map(|process| Destination { process, job });
                wanted.extend(location.destination.clone());
            }
        }
        if !wanted.is_empty() {
            let (reports, wake) = (self.reports.0.clone(), self.wake.clone());
            self.surveys.spawn(status_jump::survey(wanted, switches, move |process, whereabouts| {
                if reports.send((process.pid, whereabouts)).is_ok() {
                    wake.notify_one();
                }
            }));
        }
    }

    pub async fn surveyed(&mut self) {
        while self.surveys.join_next().await.is_some() {}
    }

    /// Takes in what the surveys have found so far.
    pub fn collect(&mut self) {
        while self.surveys.try_join_next().is_some() {}
        let found: BTreeMap<_, _> = self.reports.1.try_iter().collect();
        for location in self.known.values_mut() {
            if let Some(found) =
                location.destination.as_ref().and_then(|destination| found.get(&destination.process.pid))
            {
                location.place =
                    Place::new(found.host, found.tab.as_deref(), found.detached, found.reachable);
            }
        }
    }
}
