//! An agent that is off until the user turns it on. While it is off, none of its files is read.

use std::collections::BTreeMap;

use status_model::{News, Report, Settings, Time, Update};
use status_store::Agents;

use crate::{Context, Explanation, Fact, Following, Mailbox, Source, StoredReader};

/// A source with few sessions, which reports them all at each change.
pub trait Agent: Sized {
    const NAME: &str;

    fn start(context: &Context) -> Self;

    /// Takes in what its readers have found. `None` where nothing has changed.
    fn sessions(&mut self, settings: &Settings, now: Time) -> Option<Vec<Found>>;

    fn due(&self) -> Option<Time> {
        None
    }

    fn is_connecting(&self) -> bool {
        false
    }
}

pub struct Found {
    /// Unique for this agent.
    pub slot: String,
    pub report: Report,
    pub facts: Vec<Fact>,
}

pub struct Optional<A> {
    context: Context,
    switch: Mailbox<bool>,
    _reader: Following,
    agent: Option<A>,
    settings: Settings,
    /// By slot.
    reported: BTreeMap<String, Found>,
}

impl<A: Agent> Optional<A> {
    pub fn new(context: &Context) -> Self {
        let switch = Mailbox::new(&context.wake);
        let sender = switch.sender();
        let deliver = move |agents: Agents| sender.send(agents.on.contains(A::NAME));
        Self {
            _reader: Following::start(&context.watcher, StoredReader::new(&context.paths), deliver),
            context: context.clone(),
            switch,
            agent: None,
            settings: Settings::default(),
            reported: BTreeMap::new(),
        }
    }
}

impl<A: Agent> Source for Optional<A> {
    fn updates(&mut self, now: Time) -> Vec<Update> {
        match self.switch.take().pop() {
            Some(true) if self.agent.is_none() => self.agent = Some(A::start(&self.context)),
            Some(false) => self.agent = None,
            _ => {}
        }
        let sessions =
            self.agent.as_mut().map_or(Some(Vec::new()), |agent| agent.sessions(&self.settings, now));
        let Some(sessions) = sessions else { return Vec::new() };

        let mut before = std::mem::take(&mut self.reported);
        let mut updates = Vec::new();
        for found in sessions {
            let slot = format!("{}/{}", A::NAME, found.slot);
            if before.remove(&slot).is_none_or(|old| old.report != found.report) {
                updates
                    .push(Update { slot: slot.clone(), news: News::Report(Box::new(found.report.clone())) });
            }
            self.reported.insert(slot, found);
        }
        updates.extend(before.into_keys().map(|slot| Update { slot, news: News::Ended }));
        updates
    }

    fn due(&self) -> Option<Time> {
        self.agent.as_ref()?.due()
    }

    fn look_again(&mut self) {}

    fn configure(&mut self, settings: &Settings) {
        self.settings = settings.clone();
    }

    fn explain(&self) -> Explanation {
        Explanation {
            general: self.agent.iter().map(|_| ("agent", A::NAME.to_owned())).collect(),
            sessions: self
                .reported
                .values()
                .map(|found| (found.report.key.clone(), found.facts.clone()))
                .collect(),
        }
    }

    fn is_connecting(&self) -> bool {
        self.agent.as_ref().is_some_and(A::is_connecting)
    }
}
