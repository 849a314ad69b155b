//! An agent that is off until the user turns it on. While it is off, none of its files is read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use status_model::{News, ProcessId, Report, Settings, Shown, Time, Update};
use status_process::Environment;
use status_store::{Agents, Paths};

use crate::{Context, Explanation, Fact, Following, Mailbox, Source};

/// A script could name a new folder at each call.
const MAX_FOLDERS: usize = 16;

/// This is all that the engine, `install`, `doctor` and the settings dialog know of one agent.
pub struct AgentSpec {
    /// This is the agent's command, and its word in `--agent` and in a row's `agent`.
    pub name: &'static str,
    pub label: &'static str,
    /// What the user should know before they turn it on.
    pub notice: &'static str,
    /// What `doctor` says that we cannot see of it.
    pub limit: Option<&'static str>,
    /// If this exists, the user has the agent.
    pub usual_folder: fn(&Paths) -> PathBuf,
    /// The variable that gives the agent another folder, with sessions of its own.
    pub folder_variable: Option<&'static str>,
    pub plugin: Option<Plugin>,
    /// Follows the sessions of one folder.
    pub start: fn(&Context, &Path) -> Box<dyn Agent>,
}

impl AgentSpec {
    /// Returns the folder that the agent would use with these variables.
    pub fn folder(&self, paths: &Paths, environment: &Environment) -> PathBuf {
        let named = self.folder_variable.and_then(|name| environment.path(name));
        named.unwrap_or_else(|| (self.usual_folder)(paths))
    }
}

/// Code of ours that runs inside the agent, and writes records to the state folder.
pub struct Plugin {
    /// Each pair is a file's path in the agent's folder, and its text.
    pub files: &'static [(&'static str, &'static str)],
    /// The latest major version of the agent that loads it.
    pub loads_up_to: u32,
    pub records_folder: fn(&Paths) -> PathBuf,
    pub is_record: fn(&Path) -> bool,
}

/// A source with few sessions, which reports them all at each change.
pub trait Agent: Send {
    /// Takes in what its readers have found. `None` where nothing has changed.
    fn sessions(&mut self, settings: &Settings, now: Time) -> Option<Vec<AgentSession>>;

    fn processes(&self) -> Vec<ProcessId>;

    fn process_exited(&mut self, process: ProcessId);

    fn due(&self) -> Option<Time> {
        None
    }

    fn is_connecting(&self) -> bool {
        false
    }
}

#[derive(Clone)]
pub struct AgentSession {
    pub report: Report,
    pub facts: Vec<Fact>,
}

impl AgentSession {
    pub fn shown(mut self, shown: Shown) -> Self {
        self.report.target.iter_mut().for_each(|target| target.shown = shown);
        self
    }
}

pub struct Optional {
    spec: &'static AgentSpec,
    context: Context,
    /// A source that is always on has none.
    switch: Option<(Mailbox<bool>, Following)>,
    is_on: bool,
    /// The folders that callers use.
    folders: BTreeSet<PathBuf>,
    /// While the agent is on, each folder has an entry with the sessions that it last reported.
    agents: BTreeMap<PathBuf, (Box<dyn Agent>, Vec<AgentSession>)>,
    settings: Settings,
    /// The sessions are keyed by slot.
    reported: BTreeMap<String, AgentSession>,
}

impl Optional {
    pub fn new(spec: &'static AgentSpec, context: &Context) -> Self {
        let switch = Mailbox::new(&context.wake);
        let reader = context.follow_stored(&switch, |agents: Agents| agents.on.contains(spec.name));
        Self { switch: Some((switch, reader)), is_on: false, ..Self::always_on(spec, context) }
    }

    pub fn always_on(spec: &'static AgentSpec, context: &Context) -> Self {
        Self {
            spec,
            context: context.clone(),
            switch: None,
            is_on: true,
            folders: BTreeSet::from([(spec.usual_folder)(&context.paths)]),
            agents: BTreeMap::new(),
            settings: Settings::default(),
            reported: BTreeMap::new(),
        }
    }

    fn each_agent(&self) -> impl Iterator<Item = &dyn Agent> {
        self.agents.values().map(|(agent, _)| &**agent)
    }

    /// Returns the sessions of all folders, or `None` where nothing has changed.
    fn sessions(&mut self, now: Time) -> Option<Vec<AgentSession>> {
        self.is_on = self.switch.as_mut().and_then(|(switch, _)| switch.take().pop()).unwrap_or(self.is_on);
        if !self.is_on {
            self.agents.clear();
            return Some(Vec::new());
        }
        let mut has_changed = false;
        for folder in &self.folders {
            let start = || ((self.spec.start)(&self.context, folder), Vec::new());
            let (agent, sessions) = self.agents.entry(folder.clone()).or_insert_with(start);
            if let Some(current) = agent.sessions(&self.settings, now) {
                *sessions = current;
                has_changed = true;
            }
        }
        has_changed.then(|| self.agents.values().flat_map(|(_, sessions)| sessions.clone()).collect())
    }
}

impl Source for Optional {
    fn updates(&mut self, now: Time) -> Vec<Update> {
        let Some(sessions) = self.sessions(now) else { return Vec::new() };

        let mut before = std::mem::take(&mut self.reported);
        let mut updates = Vec::new();
        for session in sessions {
            let slot = format!("{}/{}", self.spec.name, session.report.key);
            if before.remove(&slot).is_none_or(|old| old.report != session.report) {
                let news = News::Report(Box::new(session.report.clone()));
                updates.push(Update { slot: slot.clone(), news });
            }
            self.reported.insert(slot, session);
        }
        // While its process lives, a row leaves as slowly as the next one comes, so that the panel does not blink.
        let living = self.processes();
        for (slot, old) in before {
            let is_alive = old.report.target.is_some_and(|target| living.contains(&target.process));
            updates.push(Update { slot, news: if is_alive { News::Hidden } else { News::Ended } });
        }
        updates
    }

    fn due(&self) -> Option<Time> {
        self.each_agent().filter_map(Agent::due).min()
    }

    fn processes(&self) -> Vec<ProcessId> {
        self.each_agent().flat_map(Agent::processes).collect()
    }

    fn process_exited(&mut self, process: ProcessId) {
        self.agents.values_mut().for_each(|(agent, _)| agent.process_exited(process));
    }

    fn configure(&mut self, settings: &Settings) {
        self.settings = settings.clone();
    }

    fn learn_from(&mut self, caller: &Environment) {
        if self.folders.len() < MAX_FOLDERS {
            self.folders.insert(self.spec.folder(&self.context.paths, caller));
        }
    }

    fn explain(&self) -> Explanation {
        let facts = |session: &AgentSession| (session.report.key.clone(), session.facts.clone());
        Explanation {
            general: Vec::from_iter(
                (self.is_on && self.switch.is_some()).then(|| ("agent", self.spec.name.to_owned())),
            ),
            sessions: self.reported.values().map(facts).collect(),
        }
    }

    fn is_connecting(&self) -> bool {
        self.each_agent().any(Agent::is_connecting)
    }
}
