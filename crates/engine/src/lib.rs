//! The loop behind the helper and every command: look at the witnesses, fold, and sleep until a change.
//!
//! A wake-up carries no data. Each one leads to the same full look, which costs a `stat` per unchanged
//! file, so a lost or overflowed event can never leave the board wrong.

#[path = "../../source/src/exits.rs"]
mod exits;
#[path = "../../source/src/folder.rs"]
mod file_cache;
#[path = "../../claude/src/system.rs"]
mod life;
#[path = "locations.rs"]
mod locations;
#[path = "project.rs"]
mod project;
#[path = "../../claude/src/sessions.rs"]
mod session;
#[path = "../../claude/src/source/sweep.rs"]
mod sweep;
#[path = "../../claude/src/source/transcripts.rs"]
mod transcripts;
#[path = "../../source/src/watcher.rs"]
mod watcher;
#[path = "../../claude/src/source.rs"]
mod witnesses;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use status_jump::{BackgroundJob, Destination, Switches};
use status_model::{Board, Life, Row, SETTLE_MS, Seat, Settings, Settler, State, Time};
use tokio::sync::Notify;
use tokio::time::Instant;

use crate::clock::{self, Alarm};
use crate::kept::Ages;
use crate::paths::Paths;
use exits::Exits;
pub use file_cache::FileCache;
use locations::Locations;
pub use session::Session;
pub use watcher::{Watcher, can_watch};
pub use witnesses::Witnesses;

/// Ctrl-Z shows only in `/proc`, as does an exit where there is no pidfd.
const PROC_INTERVAL: Duration = Duration::from_secs(20);
/// Where inotify cannot serve.
const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// A burst of writes costs one look in this time.
const MIN_INTERVAL: Duration = Duration::from_millis(4);
/// How long the first board waits to learn where its sessions are.
const FIRST_SURVEY: Duration = Duration::from_millis(500);

/// What the engine knows, for those who act on it.
#[derive(Clone, PartialEq)]
pub struct View {
    pub board: Board,
    /// By key.
    pub destinations: BTreeMap<String, Destination>,
    /// The background job that each of these keys has moved to.
    pub moved: BTreeMap<String, BackgroundJob>,
    pub settings: Settings,
}

pub fn switches(settings: &Settings) -> Switches {
    Switches { zellij: settings.zellij, tmux: settings.tmux, ptyxis_tabs: settings.ptyxis_tabs }
}

pub struct Engine {
    witnesses: Witnesses,
    settler: Settler,
    locations: Locations,
    exits: Exits,
    /// `None` for a single look.
    watcher: Option<Watcher>,
    also_watched: Vec<PathBuf>,
    wake: Arc<Notify>,
    alarm: Alarm,
    started: Instant,
    looked: Instant,
    sweeps_from: Instant,
    lapses_at: Option<Time>,
    needs_proc: bool,
    view: View,
}

impl Engine {
    /// The sessions now.
    pub async fn once(paths: &Paths) -> Result<View> {
        Ok(Self::start(paths, false).await?.view)
    }

    pub async fn watching(paths: &Paths) -> Result<Self> {
        Self::start(paths, true).await
    }

    async fn start(paths: &Paths, watch: bool) -> Result<Self> {
        let wake = Arc::new(Notify::new());
        let mut engine = Self {
            witnesses: Witnesses::new(paths.clone()),
            settler: Settler::default(),
            locations: Locations::new(wake.clone()),
            exits: Exits::new(wake.clone()),
            watcher: watch.then(|| Watcher::new(wake.clone())),
            also_watched: Vec::new(),
            wake,
            alarm: Alarm::new()?,
            started: Instant::now(),
            looked: Instant::now(),
            sweeps_from: Instant::now(),
            lapses_at: None,
            needs_proc: false,
            view: View {
                board: Board::new(Vec::new()),
                destinations: BTreeMap::new(),
                moved: BTreeMap::new(),
                settings: Settings::default(),
            },
        };
        // A first look has nothing to compare with, so a registry entry that has only just changed may be a blip.
        let age = engine.look(true).and_then(|changed_at| u64::try_from(clock::now() - changed_at).ok());
        if let Some(age) = age.filter(|age| *age < SETTLE_MS) {
            tokio::time::sleep(Duration::from_millis(SETTLE_MS - age)).await;
            engine.settler = Settler::default();
            engine.look(true);
        }
        let _ = tokio::time::timeout(FIRST_SURVEY, engine.locations.surveyed()).await;
        engine.compose();
        Ok(engine)
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    pub fn is_polling(&self) -> bool {
        self.watcher.as_ref().is_some_and(Watcher::is_blind)
    }

    pub fn ages(&self) -> Ages {
        Ages { sessions: self.settler.kept_ages() }
    }

    /// Also wakes for changes to these files.
    pub fn also_watch(&mut self, files: Vec<PathBuf>) {
        if self.also_watched != files {
            self.also_watched = files;
            self.wake.notify_one();
        }
    }

    /// Asks again where every session is. Tabs are renamed without notice.
    pub fn resurvey(&mut self) {
        self.locations.outdate();
        self.wake.notify_one();
    }

    /// Sleeps until something may have changed, and looks. Safe to cancel.
    pub async fn advance(&mut self) -> Result<()> {
        let deadlines = [
            self.settler.due().map(|ticks| self.started + Duration::from_millis(ticks)),
            self.needs_proc.then_some(self.looked + PROC_INTERVAL),
            self.is_polling().then_some(self.looked + POLL_INTERVAL),
        ];
        let deadline = deadlines.into_iter().flatten().min();
        if self.looked.elapsed() < MIN_INTERVAL {
            tokio::time::sleep_until(self.looked + MIN_INTERVAL).await;
        }
        tokio::select! {
            () = self.wake.notified() => {}
            () = async { tokio::time::sleep_until(deadline.unwrap_or(self.looked)).await }, if deadline.is_some() => {}
            rung = self.alarm.rings(self.lapses_at) => rung?,
        }
        self.look(false);
        self.compose();
        Ok(())
    }

    /// Returns when a live session's registry entry last changed.
    fn look(&mut self, first: bool) -> Option<Time> {
        self.looked = Instant::now();
        let now = clock::now();
        let snapshot = self.witnesses.read();
        let sessions = self.witnesses.sessions(&snapshot, now);
        // A failed attempt touches the watched folder too, so trying again at each look would never rest.
        if self.looked >= self.sweeps_from && !sweep::sweep(&snapshot, &sessions, now) {
            self.sweeps_from = self.looked + PROC_INTERVAL;
        }

        let live = || sessions.iter().filter(|session| session.verdict.is_some());
        self.locations.update(live(), switches(&snapshot.settings));
        let rows =
            live().filter_map(|session| Some((session.sighting.seat.clone(), row(session)?))).collect();
        let ticks = self.looked.duration_since(self.started).as_millis() as u64;
        self.settler.observe(rows, &snapshot.ages.sessions, first, ticks, now);
        let seen: BTreeSet<&Seat> = live().map(|session| &session.sighting.seat).collect();
        self.settler.drop_dead(|seat| !seen.contains(seat) && self.witnesses.is_dead(seat));
        self.locations
            .retain(|seat| seen.contains(seat) || self.settler.rows().any(|(shown, _)| shown == seat));

        let verdicts = || sessions.iter().filter_map(|session| session.verdict.as_ref());
        self.lapses_at = verdicts().filter_map(|verdict| verdict.lapses_at).min();
        self.needs_proc = live().any(|session| {
            session.life == Life::Stopped
                || session.verdict.as_ref().is_some_and(|verdict| verdict.state == State::Busy)
        });
        if let Some(watcher) = &mut self.watcher {
            self.needs_proc |=
                !self.exits.follow(sessions.iter().filter_map(|session| session.process.as_ref()));
            let files =
                live().filter_map(|session| session.transcript_path.as_ref()).chain(&self.also_watched);
            watcher.follow(snapshot.folders.iter().chain(files));
        }
        let moved = |session: &Session<'_>| {
            Some((session.key.clone(), BackgroundJob(session.moved_to()?.to_string())))
        };
        self.view.moved = sessions.iter().filter_map(moved).collect();
        self.view.settings = (*snapshot.settings).clone();
        live().filter_map(|session| Some(session.sighting.registry?.written_at)).max()
    }

    fn compose(&mut self) {
        self.locations.collect();
        self.view.destinations.clear();
        let rows = self.settler.rows().map(|(seat, row)| {
            let mut row = row.clone();
            if let Some(location) = self.locations.of(seat) {
                (row.project, row.place) = (location.project.clone(), location.place.clone());
                self.view
                    .destinations
                    .extend(location.destination.clone().map(|destination| (row.key.clone(), destination)));
            }
            if row.name.is_empty() {
                row.name = row.project.name.clone();
            }
            row
        });
        self.view.board = Board::new(rows.collect());
    }
}

/// Its place, and its name unless the user gave one, are filled in after settling.
fn row(session: &Session<'_>) -> Option<Row> {
    let (sighting, transcript) = (&session.sighting, session.transcript.as_deref());
    Some(Row {
        key: session.key.clone(),
        id: sighting.id.clone(),
        agent: status_claude::AGENT,
        verdict: session.verdict.clone()?,
        name: sighting.custom_title(transcript).unwrap_or_default(),
        discreet_name: Default::default(),
        title: sighting.title(transcript),
        cwd: sighting.cwd().unwrap_or_default().replace(char::is_control, "\u{fffd}"),
        pid: session.process.as_ref().map(|process| process.pid),
        place: Default::default(),
        project: Default::default(),
    })
}
