//! One live process with all its evidence, and how other sessions bear on it.

use std::sync::Arc;

use status_model::{Attach, News, ProcessId, Reason, Report, SessionId, Settings, Target, Time};

use crate::AGENT;
use crate::state::{Evidence, Identity, Life, Progress, Role, Sighting, Transcript, decide};
use crate::system::Origin;

pub struct Session {
    pub slot: String,
    pub sighting: Sighting,
    pub life: Life,
    /// `None` where it cannot be seen from here.
    pub process: Option<ProcessId>,
    pub is_in_container: bool,
    /// Another sandbox has had the same pid, and has written into the same registry entry.
    pub shares_entry: bool,
    pub origin: Origin,
    pub transcript: Option<Arc<Transcript>>,
    pub subagent_activity: Option<Time>,
    pub role: Role,
    /// What the engine was last told.
    pub news: Option<News>,
}

pub(super) fn slot_of(identity: &Identity) -> String {
    match identity {
        Identity::Process(owner) => format!("{AGENT}/{}/{}/{}", owner.namespace, owner.pid, owner.start),
        Identity::Unidentified(id) => format!("{AGENT}/{id}"),
    }
}

impl Session {
    pub fn key(&self) -> String {
        let id = &self.sighting.id;
        match self.sighting.owner() {
            Some(owner) if self.is_in_container => format!("{id}:{}@{}", owner.pid, owner.namespace),
            Some(owner) => format!("{id}:{}", owner.pid),
            None => format!("{id}:unknown"),
        }
    }

    pub fn report(&self) -> Option<&Report> {
        match &self.news {
            Some(News::Report(report)) => Some(report),
            _ => None,
        }
    }

    /// The background job that the agents view has moved it to.
    fn moved_to(&self) -> Option<&SessionId> {
        self.sighting.registry.as_ref()?.moved_to.as_ref()
    }

    /// Two sessions that have one of these ids in common bear on each other.
    pub(super) fn ties(&self) -> impl Iterator<Item = &SessionId> {
        [Some(&self.sighting.id), self.sighting.job(), self.moved_to(), self.origin.lead.as_ref()]
            .into_iter()
            .flatten()
    }

    /// A session in a terminal can inherit another's variables through tmux, and a background session
    /// descends from the one that started it. Neither is nested.
    pub(super) fn can_be_nested(&self) -> bool {
        self.sighting.job().is_none() && self.sighting.entrypoint().is_some_and(|name| name != "cli")
    }

    fn is_scripted(&self) -> bool {
        let is_unattended = self.sighting.entry.as_ref().is_some_and(|entry| entry.context.unattended);
        is_unattended || self.sighting.entrypoint().is_some_and(|name| name.starts_with("sdk-"))
    }

    fn was_started_by(&self, other: &Self) -> bool {
        let (Some(ours), Some(theirs)) = (self.process, other.process) else { return false };
        let is_named = self.origin.parent_id.as_ref() == Some(&other.sighting.id)
            || self.origin.parent_pid == Some(theirs.pid);
        // An editor can be opened from a session, and a person then chats in it. A run that merely
        // inherited its entrypoint has the same one as its parent.
        let is_a_run = self.is_scripted() || self.sighting.entrypoint() == other.sighting.entrypoint();
        let is_older = theirs.start <= ours.start && theirs != ours;
        is_a_run && is_older && (is_named || self.origin.ancestors.contains(&theirs))
    }

    pub(super) fn role_among(&self, all: &[&Self]) -> Role {
        if self.origin.lead.is_some() {
            Role::Teammate
        } else if !self.can_be_nested() {
            Role::Attended
        } else if all.iter().any(|other| self.was_started_by(other)) {
            Role::Nested
        } else if self.is_scripted() {
            Role::Scripted
        } else {
            Role::Attended
        }
    }

    fn has_had_a_turn(&self) -> bool {
        let has_messages = |transcript: &Arc<Transcript>| transcript.progress != Progress::Empty;
        self.sighting.last_asked().is_some() || self.transcript.as_ref().is_some_and(has_messages)
    }

    /// `related` holds at least the sessions that share one of its [`ties`](Self::ties).
    pub(super) fn judge(&self, role: Role, related: &[&Self], settings: &Settings, now: Time) -> News {
        let sighting = &self.sighting;
        if self.moved_to().is_some() {
            return News::Moved(self.key());
        }
        let asked_later = |other: &&Self| {
            other.sighting.id == sighting.id && other.sighting.last_asked() > sighting.last_asked()
        };
        let mut evidence = Evidence {
            life: self.life,
            role,
            registry: sighting.registry.as_ref().filter(|_| !self.shares_entry || sighting.entry.is_none()),
            hooks: sighting.hooks(),
            transcript: self.transcript.as_deref().filter(|_| !related.iter().any(asked_later)),
            subagent_activity: self.subagent_activity,
        };

        // A session moved to the background starts with an empty transcript. Its last turn is in the old one.
        let parked =
            related.iter().find(|other| other.moved_to().is_some() && other.moved_to() == sighting.job());
        let continued = parked.filter(|_| !self.has_had_a_turn()).and_then(|parked| {
            let registry = sighting.registry.as_ref()?.continuing(parked.sighting.registry.as_ref()?);
            Some((registry, parked.transcript.as_deref()))
        });
        if let Some((registry, transcript)) = &continued {
            evidence =
                Evidence { registry: Some(registry), hooks: None, transcript: *transcript, ..evidence };
        }

        let Some(mut verdict) = decide(&evidence, now) else { return News::Hidden };
        if settings.show_last_line && verdict.reason == Some(Reason::Finished) {
            verdict.detail = evidence.transcript.and_then(|transcript| transcript.last_line.clone());
        }
        News::Report(Box::new(Report {
            key: self.key(),
            id: sighting.id.clone(),
            agent: AGENT,
            verdict,
            active_at: evidence.last_activity(),
            changed_at: sighting.registry.as_ref().map(|registry| registry.written_at).unwrap_or_default(),
            name: sighting.custom_title(self.transcript.as_deref()),
            title: sighting.title(self.transcript.as_deref()),
            cwd: sighting.cwd().unwrap_or_default().to_owned(),
            target: self.process.map(|process| Target { process, attach: self.attach(), chat: self.chat() }),
            is_in_container: self.is_in_container,
            former_key: parked.map(|parked| parked.key()),
        }))
    }

    fn chat(&self) -> Option<String> {
        let is_chat = self.sighting.entrypoint() == Some("claude-vscode");
        is_chat.then(|| format!("anthropic.claude-code/open?session={}", self.sighting.id))
    }

    fn attach(&self) -> Option<Attach> {
        Some(Attach {
            arguments: vec!["attach".to_owned(), self.sighting.job()?.to_string()],
            // A sandbox that shares the registry can name any process in it, so only Claude Code's binary is run.
            program: (!self.origin.is_claude).then_some("claude"),
            variables: &["CLAUDE_CONFIG_DIR"],
        })
    }
}
