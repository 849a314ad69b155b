//! Each session's project and place.
//!
//! Asking a multiplexer starts a process, so it is done in the background, and only when a session
//! appears, moves or comes to need the user, or the menu opens. Never on a timer.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use status_jump::Desktop;
use status_model::{Composer, News, Place, ProcessId, Project, Settings, Target, Update};
use status_process::Process;
use status_source::{Context, Mailbox, workers};

use crate::engine::project::project_of;

#[derive(PartialEq)]
struct Location {
    cwd: PathBuf,
    target: Option<Target>,
    needs_user: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Folder {
    root: PathBuf,
    cwd: PathBuf,
}

enum LookupResult {
    Project { folder: Folder, project: Project },
    Place { slot: String, survey: u64, place: Place },
    SurveyEnded,
}

pub(crate) struct Locations {
    home: PathBuf,
    desktop: Option<Arc<dyn Desktop>>,
    mailbox: Mailbox<LookupResult>,
    /// The locations are keyed by slot.
    known: BTreeMap<String, Location>,
    outdated: BTreeSet<String>,
    /// The folders that are being read, with the slots that wait. A folder that hangs costs one thread.
    reading: BTreeMap<Folder, BTreeSet<String>>,
    /// The survey that last placed each slot. A slow one must not undo a later one's answer.
    placed_by: BTreeMap<String, u64>,
    surveys_begun: u64,
    surveys_ended: u64,
}

impl Locations {
    pub fn new(context: &Context) -> Self {
        Self {
            home: context.paths.home.clone(),
            desktop: None,
            mailbox: Mailbox::new(&context.wake),
            known: BTreeMap::new(),
            outdated: BTreeSet::new(),
            reading: BTreeMap::new(),
            placed_by: BTreeMap::new(),
            surveys_begun: 0,
            surveys_ended: 0,
        }
    }

    pub fn set_desktop(&mut self, desktop: Arc<dyn Desktop>) {
        self.desktop = Some(desktop);
    }

    pub fn is_busy(&self) -> bool {
        !self.reading.is_empty() || self.surveys_ended < self.surveys_begun
    }

    pub fn outdate_all(&mut self) {
        self.outdated.extend(self.known.keys().cloned());
    }

    pub fn follow(&mut self, update: &Update) {
        let News::Report(report) = &update.news else {
            self.known.remove(&update.slot);
            self.placed_by.remove(&update.slot);
            return;
        };
        if report.remote.is_some() {
            return;
        }
        let needs_user = report.verdict.state.needs_user();
        let cwd = PathBuf::from(&report.cwd);
        let has_moved = |old: &Location| old.cwd != cwd || old.target != report.target;
        if self.known.get(&update.slot).is_none_or(|old| has_moved(old) || needs_user && !old.needs_user) {
            self.outdated.insert(update.slot.clone());
        }
        let location = Location { cwd, target: report.target.clone(), needs_user };
        self.known.insert(update.slot.clone(), location);
    }

    /// Tells the composer what has been found, and starts to look for what is outdated.
    pub fn deliver(&mut self, composer: &mut Composer) {
        for found in self.mailbox.take() {
            match found {
                LookupResult::Project { folder, project } => {
                    for slot in self.reading.remove(&folder).unwrap_or_default() {
                        if self.known.get(&slot).is_some_and(|location| location.cwd == folder.cwd) {
                            composer.set_project(&slot, project.clone());
                        }
                    }
                }
                LookupResult::Place { slot, survey, place } => {
                    if self.known.contains_key(&slot) && self.placed_by.get(&slot) <= Some(&survey) {
                        composer.set_place(&slot, place);
                        self.placed_by.insert(slot, survey);
                    }
                }
                LookupResult::SurveyEnded => self.surveys_ended += 1,
            }
        }

        let mut targets = Vec::new();
        for slot in std::mem::take(&mut self.outdated) {
            let Some(Location { cwd, target: Some(target), .. }) = self.known.get(&slot) else { continue };
            targets.push((slot.clone(), target.clone()));
            self.read_project(slot, cwd.clone(), target.process);
        }
        if !targets.is_empty() {
            self.survey(targets, composer.settings().clone());
        }
    }

    /// A folder is read as its process sees it, and not at all for a process that cannot be seen.
    fn read_project(&mut self, slot: String, cwd: PathBuf, process: ProcessId) {
        let Some(process) = Process::with_id(process) else { return };
        let folder = Folder { root: process.root(), cwd };
        let waiting = self.reading.entry(folder.clone()).or_default();
        let is_being_read = !waiting.is_empty();
        waiting.insert(slot);
        if is_being_read {
            return;
        }
        let (sender, home) = (self.mailbox.sender(), self.home.clone());
        let read =
            move || LookupResult::Project { project: project_of(&folder.root, &folder.cwd, &home), folder };
        tokio::spawn(async move { sender.send(workers::run(read).await) });
    }

    fn survey(&mut self, targets: Vec<(String, Target)>, settings: Settings) {
        self.surveys_begun += 1;
        let (survey, sender, desktop) = (self.surveys_begun, self.mailbox.sender(), self.desktop.clone());
        let (slots, targets): (Vec<_>, Vec<_>) = targets.into_iter().unzip();
        tokio::spawn(workers::run_async(async move || {
            let report = |index: usize, place| {
                sender.send(LookupResult::Place { slot: slots[index].clone(), survey, place })
            };
            status_jump::survey(&targets, &settings, desktop.as_deref(), report).await;
            sender.send(LookupResult::SurveyEnded);
        }));
    }
}
