//! An agent that is off until the user turns it on. While it is off, none of its files is read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use status_model::{News, ProcessId, Report, Settings, Shown, Time, Update};
use status_store::{Agents, Paths};

use crate::{Context, Explanation, Fact, Following, Mailbox, Source};

/// All that the engine, `install`, `doctor` and the settings dialog know of one agent.
pub struct AgentSpec {
    /// Its command, and its word in `--agent` and in a row's `agent`.
    pub name: &'static str,
    pub label: &'static str,
    /// What the user should know before they turn it on.
    pub notice: &'static str,
    /// What `doctor` says that we cannot see of it.
    pub limit: Option<&'static str>,
    /// If this exists, the user has the agent.
    pub folder: fn(&Paths) -> PathBuf,
    pub plugin: Option<Plugin>,
    pub start: fn(&Context) -> Box<dyn Agent>,
}

/// Code of ours that runs inside the agent, and writes records to the state folder.
pub struct Plugin {
    /// Each file's path in the agent's folder, and its text.
    pub files: &'static [(&'static str, &'static str)],
    /// The latest major version of the agent that loads it.
    pub loads_up_to: u32,
    pub records_folder: fn(&Paths) -> PathBuf,
    pub is_record: fn(&Path) -> bool,
}

/// A source with few sessions, which reports them all at each change.
pub trait Agent {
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
    switch: Mailbox<bool>,
    _reader: Following,
    agent: Option<Box<dyn Agent>>,
    settings: Settings,
    /// By slot.
    reported: BTreeMap<String, AgentSession>,
}

impl Optional {
    pub fn new(spec: &'static AgentSpec, context: &Context) -> Self {
        let switch = Mailbox::new(&context.wake);
        Self {
            _reader: context.follow_stored(&switch, |agents: Agents| agents.on.contains(spec.name)),
            spec,
            context: context.clone(),
            switch,
            agent: None,
            settings: Settings::default(),
            reported: BTreeMap::new(),
        }
    }
}

impl Source for Optional {
    fn updates(&mut self, now: Time) -> Vec<Update> {
        match self.switch.take().pop() {
            Some(true) if self.agent.is_none() => self.agent = Some((self.spec.start)(&self.context)),
            Some(false) => self.agent = None,
            _ => {}
        }
        let sessions =
            self.agent.as_mut().map_or(Some(Vec::new()), |agent| agent.sessions(&self.settings, now));
        let Some(sessions) = sessions else { return Vec::new() };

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
        self.agent.as_ref()?.due()
    }

    fn processes(&self) -> Vec<ProcessId> {
        self.agent.iter().flat_map(|agent| agent.processes()).collect()
    }

    fn process_exited(&mut self, process: ProcessId) {
        self.agent.iter_mut().for_each(|agent| agent.process_exited(process));
    }

    fn configure(&mut self, settings: &Settings) {
        self.settings = settings.clone();
    }

    fn explain(&self) -> Explanation {
        let facts = |session: &AgentSession| (session.report.key.clone(), session.facts.clone());
        Explanation {
            general: self.agent.iter().map(|_| ("agent", self.spec.name.to_owned())).collect(),
            sessions: self.reported.values().map(facts).collect(),
        }
    }

    fn is_connecting(&self) -> bool {
        self.agent.as_ref().is_some_and(|agent| agent.is_connecting())
    }
}
