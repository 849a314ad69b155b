//! The loop behind the board: wake, ask each source, and compose.
//!
//! It runs on one thread and never touches a disk there. Readers on other threads do, and wake it.

mod launch;
mod lives;
mod locations;
mod project;
mod roll_call;
mod stored;
mod titles;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use status_agents::{AGENTS, reported};
use status_claude::ClaudeCode;
use status_jump::Desktop;
use status_machine::{Links, MachineSource};
use status_model::{
    Ages, Board, Composer, Finding, Line, News, Roster, RosterEntries, SETTLE_MS, Settings, State, Target,
};
use status_process::Environment;
use status_source::clock::{self, Alarm, Ring};
use status_source::{Context, Explanation, Following, Mailbox, Optional, Reader, Source, Watcher};
use status_store::Paths;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::View;
use lives::Lives;
use locations::Locations;
use roll_call::RollCall;
use stored::StoredFiles;
use titles::TitleReader;

/// How long the first board waits to learn where its sessions are.
const FIRST_SURVEY: Duration = Duration::from_millis(500);
/// Files that are written without a pause would keep a look at everything waiting for ever.
pub(crate) const FIRST_LOOK: Duration = Duration::from_secs(10);

/// Makes the reader that finds the faults of the set-up.
pub type SetUpCheck = fn(&Paths) -> Box<dyn Reader<Output = Vec<Finding>>>;

#[derive(Default)]
pub struct Options {
    pub watcher: Watcher,
    /// Given links, the engine lists other machines too, while those are wanted.
    pub links: Option<Links>,
    pub check: Option<SetUpCheck>,
    /// The first board has the account that these variables name.
    pub caller: Environment,
    /// These hold in place of the stored settings. The far end of a link goes by the near end's.
    pub settings: Option<Settings>,
}

/// How far the board has caught up with what has happened.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Progress {
    Reading,
    /// A change waits to be confirmed.
    Settling,
    /// Some session's project or place is still being looked for.
    Locating,
    Done,
}

fn sources(context: &Context, links: Option<Links>) -> Vec<Box<dyn Source>> {
    let mut sources: Vec<Box<dyn Source>> = vec![Box::new(ClaudeCode::new(context))];
    sources.extend(AGENTS.iter().map(|spec| Box::new(Optional::new(spec, context)) as _));
    sources.push(Box::new(Optional::always_on(&reported::SPEC, context)));
    sources.extend(links.map(|links| Box::new(MachineSource::new(context, links)) as _));
    sources
}

/// Returns the fault that shows while inotify cannot serve.
pub fn polling_fault() -> Finding {
    let command = "sudo sysctl fs.inotify.max_user_watches=524288 fs.inotify.max_user_instances=1024";
    let message = "no inotify watch is left, so the helper polls twice a second";
    Finding::mended_by("inotify", "inotify-limit", message, command.to_owned())
}

pub struct Engine {
    context: Context,
    stored: StoredFiles,
    sources: Vec<Box<dyn Source>>,
    lives: Lives,
    locations: Locations,
    roll_call: RollCall,
    titles: Mailbox<Vec<(String, Line)>>,
    _title_reader: Option<Following>,
    composer: Composer,
    alarm: Alarm,
    started: Instant,
}

impl Engine {
    /// Returns with the first board. No link is made until [`set_links_wanted`](Self::set_links_wanted).
    pub async fn start(paths: &Paths, options: Options) -> Result<Self> {
        let Options { watcher, links, check, caller, settings } = options;
        let context = Context { paths: paths.clone(), watcher, wake: Arc::default() };
        let mut engine = Self {
            stored: StoredFiles::new(&context, check),
            sources: Vec::new(),
            lives: Lives::new(&context),
            locations: Locations::new(&context),
            roll_call: RollCall::default(),
            titles: Mailbox::new(&context.wake),
            _title_reader: None,
            composer: Composer::default(),
            alarm: Alarm::new()?,
            started: Instant::now(),
            context,
        };
        engine.stored.begin(&mut engine.composer);
        settings.into_iter().for_each(|settings| engine.use_settings(settings));
        // The settings come first, because they say which records a source may delete.
        engine.finish_reading().await;
        let reader = engine.roster().map(|entries| TitleReader::new(paths, entries));
        engine._title_reader =
            reader.map(|reader| engine.context.follow(reader, &engine.titles, |titles| titles));
        engine.sources = sources(&engine.context, links);
        engine.learn_from(&caller);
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
            engine.wake_up().await?;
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

    pub(crate) fn view(&self) -> View {
        View {
            board: self.board().clone(),
            settings: self.settings().clone(),
            moving: self.composer.moving(),
            is_connecting: self.is_connecting(),
            answer: None,
        }
    }

    pub fn ages_to_store(&self) -> Ages {
        self.composer.ages_to_store()
    }

    /// Returns this machine's part of the roster, once the file has been read.
    pub(crate) fn roster_to_store(&self) -> Roster {
        let own = self.roll_call.entries().map(|entries| (self.stored.machine, entries.clone()));
        Roster { machines: own.into_iter().collect() }
    }

    pub(crate) fn roster(&self) -> Option<&RosterEntries> {
        self.roll_call.entries()
    }

    pub(crate) fn edit_roster(&mut self, edit: impl FnOnce(&mut RosterEntries)) {
        self.roll_call.edit(edit);
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    pub fn explain(&self) -> Vec<Explanation> {
        self.sources.iter().map(|source| source.explain()).collect()
    }

    pub(crate) fn learn_from(&mut self, caller: &Environment) {
        self.sources.iter_mut().for_each(|source| source.learn_from(caller));
    }

    pub(crate) fn set_links_wanted(&mut self, are_wanted: bool) {
        self.sources.iter_mut().for_each(|source| source.set_links_wanted(are_wanted));
    }

    fn is_connecting(&self) -> bool {
        self.sources.iter().any(|source| source.is_connecting())
    }

    /// From now on, these settings hold in place of the stored ones.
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

    /// Takes in all that has happened, and brings the board up to date.
    pub fn update(&mut self) -> Progress {
        self.take_news();
        self.compose(false);
        if !self.context.watcher.workload().is_done() {
            Progress::Reading
        } else if self.composer.settles_at().is_some() {
            Progress::Settling
        } else if self.locations.is_busy() {
            Progress::Locating
        } else {
            Progress::Done
        }
    }

    /// Returns once the board shows what has just been stored.
    pub async fn read_again(&mut self) {
        self.context.watcher.outdate_all();
        self.finish_reading().await;
        self.compose(false);
    }

    /// With `at_once`, no change waits to be confirmed.
    fn compose(&mut self, at_once: bool) {
        let outages = self.sources.iter().flat_map(|source| source.outages()).collect();
        let crowded = self.sources.iter().flat_map(|source| source.crowded()).collect();
        self.composer.set_machines(outages, crowded);
        let mut faults = self.stored.faults();
        faults.extend(self.context.watcher.workload().is_polling().then(polling_fault));
        self.composer.set_faults(faults);
        let ticks = self.started.elapsed().as_millis() as u64;
        let now = clock::now();
        let has_changed = self.composer.compose(now, ticks, at_once);
        let has_news = std::mem::take(&mut self.roll_call.has_news);
        if has_changed || has_news || self.roll_call.due.is_some_and(|due| due <= now) {
            self.roll_call.follow(self.composer.board(), now);
            self.composer.set_cut_off(self.roll_call.cut_off(self.composer.board()));
        }
    }

    /// Sleeps until something has happened. It is safe to cancel.
    pub async fn wake_up(&mut self) -> Result<()> {
        let settles_at = self.composer.settles_at().map(|ticks| self.started + Duration::from_millis(ticks));
        let settled = async {
            match settles_at {
                Some(time) => sleep_until(time).await,
                None => std::future::pending().await,
            }
        };
        let is_any_busy =
            self.board().sessions.iter().any(|row| row.state == State::Busy && row.machine.is_none());
        let own = [
            self.composer.changes_at(),
            self.roll_call.due,
            self.lives.plan_check(is_any_busy, clock::now()),
        ];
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
        let have_settings_changed = self.stored.deliver(&mut self.composer, &mut self.roll_call);
        if have_settings_changed {
            self.configure_sources();
            self.locations.outdate_all();
        }
        self.titles.take().into_iter().for_each(|titles| self.roll_call.add_titles(titles));
        let now = clock::now();
        if self.lives.take_due_check(now) {
            self.lives.check_all();
            self.sources.iter_mut().for_each(|source| source.tick());
        }
        for process in self.lives.take_exited() {
            self.sources.iter_mut().for_each(|source| source.process_exited(process));
        }
        for mut update in self.sources.iter_mut().flat_map(|source| source.updates(now)) {
            self.roll_call.hear(&mut update);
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
        self.roll_call.note_quits(self.sources.iter_mut().flat_map(|source| source.take_quits()).collect());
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
