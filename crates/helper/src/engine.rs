//! The loop behind the helper and every command: wake, ask each source, and compose the board.
//!
//! It runs on one thread and never touches a disk there. Readers on other threads do, and wake it.

mod lives;
mod locations;
mod project;
mod stored;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use status_agents::AGENTS;
use status_claude::ClaudeCode;
use status_jump::Desktop;
use status_machine::{LinkOwner, Links, MachineSource};
use status_model::{Ages, Board, Composer, News, SETTLE_MS, Settings, State, Target};
use status_source::clock::{self, Alarm, Ring};
use status_source::{Context, Explanation, Optional, Source, Watcher};
use status_store::Paths;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use lives::Lives;
use locations::Locations;
use stored::StoredFiles;

/// How long the first board waits to learn where its sessions are.
const FIRST_SURVEY: Duration = Duration::from_millis(500);
/// Files that are written without a pause would keep the first board waiting for ever.
const FIRST_LOOK: Duration = Duration::from_secs(10);

/// Which machines an engine lists.
#[derive(Clone, Copy)]
pub enum Scope {
    Local,
    All(LinkOwner),
}

fn sources(context: &Context, scope: Scope, links: &Links) -> Vec<Box<dyn Source>> {
    let mut sources: Vec<Box<dyn Source>> = vec![Box::new(ClaudeCode::new(context))];
    sources.extend(AGENTS.iter().map(|spec| Box::new(Optional::new(spec, context)) as _));
    if let Scope::All(owner) = scope {
        sources.push(Box::new(MachineSource::new(context, owner, links.clone())));
    }
    sources
}

impl Scope {
    pub const COMMAND: Self = Self::All(LinkOwner::Command);
    pub const WATCH: Self = Self::All(LinkOwner::Watch);
    pub const HELPER: Self = Self::All(LinkOwner::Helper);
}

pub struct Engine {
    context: Context,
    stored: StoredFiles,
    sources: Vec<Box<dyn Source>>,
    links: Links,
    lives: Lives,
    locations: Locations,
    composer: Composer,
    alarm: Alarm,
    started: Instant,
}

impl Engine {
    /// Takes one look, and watches nothing.
    pub async fn once(paths: &Paths, scope: Scope) -> Result<Self> {
        Self::start(paths, scope, Watcher::for_one_look(), None, None).await
    }

    pub async fn watching(paths: &Paths, scope: Scope) -> Result<Self> {
        Self::watching_by(paths, scope, None).await
    }

    /// At `deadline` it waits no longer for machines that are still connecting.
    pub async fn watching_by(paths: &Paths, scope: Scope, deadline: Option<Instant>) -> Result<Self> {
        Self::start(paths, scope, Watcher::new(), None, deadline).await
    }

    /// For the far end of a link, which goes by the near end's settings.
    pub async fn serving(paths: &Paths, settings: Option<Settings>) -> Result<Self> {
        Self::start(paths, Scope::Local, Watcher::new(), settings, None).await
    }

    async fn start(
        paths: &Paths,
        scope: Scope,
        watcher: Watcher,
        settings: Option<Settings>,
        deadline: Option<Instant>,
    ) -> Result<Self> {
        let context = Context { paths: paths.clone(), watcher, wake: Arc::default() };
        let mut engine = Self {
            stored: StoredFiles::new(&context),
            sources: Vec::new(),
            links: Links::default(),
            lives: Lives::new(&context),
            locations: Locations::new(&context),
            composer: Composer::default(),
            alarm: Alarm::new()?,
            started: Instant::now(),
            context,
        };
        settings.into_iter().for_each(|settings| engine.use_settings(settings));
        // The settings come first, because they say which records a source may delete.
        engine.finish_reading().await;
        engine.sources = sources(&engine.context, scope, &engine.links);
        engine.configure_sources();
        engine.finish_reading().await;

        // A first look has nothing to compare with, so evidence that has only just changed may be a blip.
        let age = engine.composer.last_change().and_then(|at| u64::try_from(clock::now() - at).ok());
        if let Some(age) = age.filter(|age| *age < SETTLE_MS) {
            sleep(Duration::from_millis(SETTLE_MS - age)).await;
            engine.context.watcher.outdate_all();
            engine.finish_reading().await;
        }
        while engine.is_connecting() {
            let patience = deadline.map_or(Duration::MAX, |deadline| deadline - Instant::now());
            let Ok(woken) = timeout(patience, engine.wake_up()).await else { break };
            woken?;
            engine.finish_reading().await;
        }
        let _ = timeout(FIRST_SURVEY, engine.finish_locating()).await;
        for path in engine.context.watcher.hung_paths() {
            tracing::warn!("{path:?} does not answer, so what it holds is left out");
        }
        engine.compose(true);
        Ok(engine)
    }

    pub fn board(&self) -> &Board {
        self.composer.board()
    }

    pub fn settings(&self) -> &Settings {
        self.composer.settings()
    }

    /// Whether the session with this key has left its process for another.
    pub fn is_moving(&self, key: &str) -> bool {
        self.composer.is_moving(key)
    }

    pub fn ages_to_store(&self) -> Ages {
        self.composer.ages_to_store()
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    pub fn explain(&self) -> Vec<Explanation> {
        self.sources.iter().map(|source| source.explain()).collect()
    }

    pub fn links(&self) -> &Links {
        &self.links
    }

    pub fn is_connecting(&self) -> bool {
        self.sources.iter().any(|source| source.is_connecting())
    }

    /// From now on, these hold in place of the stored ones.
    pub fn use_settings(&mut self, settings: Settings) {
        self.stored.ignores_settings = true;
        self.composer.set_settings(settings);
        self.configure_sources();
        self.context.wake.notify_one();
    }

    /// Only a desktop knows which programs have windows.
    pub fn set_desktop(&mut self, desktop: Arc<dyn Desktop>) {
        self.locations.set_desktop(desktop);
    }

    /// Looks at everything again. Tabs are renamed, and processes stopped, without notice.
    pub fn refresh(&mut self) {
        self.context.watcher.outdate_all();
        self.sources.iter_mut().for_each(|source| source.look_again());
        self.lives.check_all();
        self.locations.outdate_all();
        self.context.wake.notify_one();
    }

    /// Sleeps until something has happened, and says whether that changed the board. Safe to cancel.
    pub async fn advance(&mut self) -> Result<bool> {
        self.wake_up().await?;
        self.take_news();
        Ok(self.compose(false))
    }

    /// Returns once the board shows what has just been stored.
    pub async fn read_again(&mut self) {
        self.context.watcher.outdate_all();
        self.finish_reading().await;
        self.compose(false);
    }

    /// Says whether the board has changed. With `at_once`, no change waits to be confirmed.
    fn compose(&mut self, at_once: bool) -> bool {
        let outages = self.sources.iter().flat_map(|source| source.outages()).collect();
        let left_out = self.sources.iter().flat_map(|source| source.left_out()).collect();
        let have_machines_changed = self.composer.set_machines(outages, left_out);
        let have_faults_changed = self.composer.set_unreadable(&self.stored.unreadable);
        let ticks = self.started.elapsed().as_millis() as u64;
        self.composer.compose(clock::now(), ticks, at_once) || have_machines_changed || have_faults_changed
    }

    async fn wake_up(&mut self) -> Result<()> {
        let settles_at = self.composer.settles_at().map(|ticks| self.started + Duration::from_millis(ticks));
        let settled = async {
            match settles_at {
                Some(time) => sleep_until(time).await,
                None => std::future::pending().await,
            }
        };
        let is_any_busy =
            self.board().sessions.iter().any(|row| row.state == State::Busy && row.machine.is_none());
        let own = [self.composer.changes_at(), self.lives.plan_check(is_any_busy, clock::now())];
        let due = self.sources.iter().map(|source| source.due()).chain(own).flatten().min();
        let watcher = &self.context.watcher;
        let dispatch = async {
            loop {
                watcher.dispatch().await?;
            }
        };
        tokio::select! {
            () = self.context.wake.notified() => {}
            () = settled => {}
            failed = dispatch => return failed,
            ring = self.alarm.rings(due) => if ring? == Ring::ClockWasSet {
                self.configure_sources();
                self.composer.outdate_all();
            },
        }
        Ok(())
    }

    /// Returns once the board shows all that the readers were asked for, with no change left to be confirmed.
    pub async fn catch_up(&mut self) {
        self.finish_reading().await;
        self.finish_locating().await;
        self.compose(true);
    }

    fn configure_sources(&mut self) {
        self.sources.iter_mut().for_each(|source| source.configure(self.composer.settings()));
    }

    fn take_news(&mut self) {
        let have_settings_changed = self.stored.deliver(&mut self.composer);
        if have_settings_changed {
            self.configure_sources();
            self.locations.outdate_all();
        }
        let now = clock::now();
        if self.lives.take_due_check(now) {
            self.lives.check_all();
            self.sources.iter_mut().for_each(|source| source.tick());
        }
        for process in self.lives.exited.take() {
            self.sources.iter_mut().for_each(|source| source.process_exited(process));
        }
        for update in self.sources.iter_mut().flat_map(|source| source.updates(now)) {
            // A busy session has news at every step, and the regular check is enough for it.
            if let News::Report(report) = &update.news
                && let Some(Target { process, .. }) = report.target
                && (report.verdict.state != State::Busy || self.lives.stopped.contains_key(&process))
            {
                self.lives.check(process);
            }
            self.locations.follow(&update);
            self.composer.apply(update);
        }
        self.lives.follow(self.sources.iter().flat_map(|source| source.processes()).collect());
        self.composer.set_stopped(&self.lives.stopped);
        self.locations.deliver(&mut self.composer);
    }

    async fn finish_reading(&mut self) {
        let workload = self.context.watcher.workload().clone();
        let began = Instant::now();
        loop {
            self.take_news();
            if workload.is_done() || began.elapsed() > FIRST_LOOK {
                return;
            }
            workload.progress().await;
        }
    }

    async fn finish_locating(&mut self) {
        while self.locations.is_busy() {
            self.context.wake.notified().await;
            self.take_news();
        }
    }
}
