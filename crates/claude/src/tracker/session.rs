//! One live process with all its evidence, and how other sessions bear on it.

use std::sync::Arc;

use status_model::{Attach, News, ProcessId, Reason, Report, Resume, SessionId, Settings, Target, Time};

use crate::AGENT;
use crate::state::{
    Evidence, Identity, Life, Progress, Registration, Role, Sighting, Status, Team, Transcript, changes_at,
    decide,
};
use crate::system::Origin;

/// A move to the background takes under a second.
const MOVE_MS: i64 = 5000;
const LIMITS_THAT_RESUMING_LOSES: &[&str] = &[
    "--disable-slash-commands",
    "--disallowed-tools",
    "--disallowedTools",
    "--setting-sources",
    "--settings",
    "--strict-mcp-config",
    "--tools",
];

pub struct TrackedProcess {
    pub slot: String,
    pub sighting: Sighting,
    pub life: Life,
    /// This is `None` where it cannot be seen from here.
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
    /// When time alone will change that.
    pub changes_at: Option<Time>,
}

pub(super) fn slot_of(identity: &Identity) -> String {
    match identity {
        Identity::Process(owner) => format!("{AGENT}/{}/{}/{}", owner.namespace, owner.pid, owner.start),
        Identity::Unidentified(id) => format!("{AGENT}/{id}"),
    }
}

impl TrackedProcess {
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

    fn evidence<'a>(&'a self, role: Role, related: &[&Self]) -> Evidence<'a> {
        let sighting = &self.sighting;
        let asked_later = |other: &&Self| {
            other.sighting.id == sighting.id && other.sighting.last_asked() > sighting.last_asked()
        };
        Evidence {
            life: self.life,
            role,
            registry: sighting.registry.as_ref().filter(|_| !self.shares_entry || sighting.entry.is_none()),
            hooks: sighting.hooks(),
            transcript: self.transcript.as_deref().filter(|_| !related.iter().any(asked_later)),
            subagent_activity: self.subagent_activity,
            team: None,
        }
    }

    fn team_among(&self, related: &[&Self], now: Time) -> Option<Team> {
        let mut team = None;
        for member in related.iter().filter(|other| other.origin.lead.as_ref() == Some(&self.sighting.id)) {
            team.get_or_insert_with(Team::default).add(&member.evidence(Role::Teammate, &[]), now);
        }
        team
    }

    /// Until when a session that is moving to the background keeps its old row: until `job` has taken over.
    fn is_moving_until(&self, job: Option<&Self>, now: Time) -> Option<Time> {
        let parked = self.sighting.registry.as_ref().filter(|registry| registry.moved_to.is_some())?;
        let has_taken_over =
            |job: &Self| match job.sighting.registry.as_ref().map(|registry| &registry.status) {
                None | Some(Status::Absent) => false,
                // It is at rest for a moment before it takes a running turn up.
                Some(Status::AtRest { .. }) => {
                    parked.status != Status::Busy || job.has_had_a_turn() || job.report().is_some()
                }
                Some(_) => true,
            };
        let until = parked.written_at + MOVE_MS;
        ((parked.written_at..until).contains(&now) && !job.is_some_and(has_taken_over)).then_some(until)
    }

    /// Judges a session, and says when time alone will change the result. `related` holds at least the sessions that
    /// share one of its [`ties`](Self::ties). `listed_team` is what Claude Code's own file says of its team.
    pub(super) fn judge(
        &self,
        role: Role,
        related: &[&Self],
        listed_team: Option<&Team>,
        settings: &Settings,
        now: Time,
    ) -> (News, Option<Time>) {
        let sighting = &self.sighting;
        let team = self.team_among(related, now);
        let listed_team = listed_team.filter(|_| sighting.entry.is_none());
        let mut evidence = Evidence { team: team.as_ref().or(listed_team), ..self.evidence(role, related) };

        let job =
            related.iter().find(|other| self.moved_to().is_some() && other.sighting.job() == self.moved_to());
        let moving_until = self.is_moving_until(job.copied(), now);
        let still_here = sighting.registry.as_ref().filter(|_| moving_until.is_some());
        let still_here = still_here.map(|registry| Registration { vacant: false, ..registry.clone() });
        if self.moved_to().is_some() && still_here.is_none() {
            return (News::Moved(self.key()), None);
        }
        evidence.registry = still_here.as_ref().or(evidence.registry);

        // A session moved to the background starts with an empty transcript. Its last turn is in the old one.
        let parked =
            related.iter().find(|other| other.moved_to().is_some() && other.moved_to() == sighting.job());
        if let Some(until) = parked.and_then(|parked| parked.is_moving_until(Some(self), now)) {
            return (News::Hidden, Some(until));
        }
        let continued = parked.filter(|_| !self.has_had_a_turn()).and_then(|parked| {
            let registry = sighting.registry.as_ref()?.continuing(parked.sighting.registry.as_ref()?);
            Some((registry, parked.transcript.as_deref()))
        });
        if let Some((registry, transcript)) = &continued {
            evidence =
                Evidence { registry: Some(registry), hooks: None, transcript: *transcript, ..evidence };
        }

        let Some(mut verdict) = decide(&evidence, now) else { return (News::Hidden, None) };
        if settings.show_last_line && verdict.reason == Some(Reason::Finished) {
            verdict.detail = evidence.transcript.and_then(|transcript| transcript.last_line.clone());
        }
        let report = Report {
            active_at: evidence.last_activity(),
            changed_at: sighting.registry.as_ref().map(|registry| registry.written_at).unwrap_or_default(),
            name: sighting.custom_title(self.transcript.as_deref()),
            title: sighting.title(self.transcript.as_deref()),
            cwd: sighting.cwd().unwrap_or_default().to_owned(),
            target: self.process.map(|process| Target {
                attach: self.attach(),
                chat: self.chat(),
                ..process.into()
            }),
            is_in_container: self.is_in_container,
            resume: self.resume(role),
            former_key: parked.map(|parked| parked.key()),
            ..Report::new(self.key(), sighting.id.clone(), AGENT, verdict)
        };
        (News::Report(Box::new(report)), moving_until.or_else(|| changes_at(&evidence, now)))
    }

    fn resume(&self, role: Role) -> Option<Resume> {
        let sighting = &self.sighting;
        let is_interactive = role == Role::Attended && sighting.job().is_none();
        (is_interactive && self.has_had_a_turn()).then(|| Resume {
            // A hook's folder follows the shell's `cd`, and is a stranger's word.
            folder: sighting.registry.as_ref().and_then(|registry| registry.cwd.clone()),
            variables: &["CLAUDE_CONFIG_DIR"],
            limits: LIMITS_THAT_RESUMING_LOSES,
            is_vouched_for: sighting.registry.is_some(),
            may_start_work: sighting.hooks().is_some_and(|hooks| !hooks.wakeups.is_empty()),
            tells_of_quitting: sighting.entry.is_some(),
            ..Resume::by("claude", "--resume", &sighting.id)
        })
    }

    fn chat(&self) -> Option<String> {
        let is_chat = self.sighting.entrypoint() == Some("claude-vscode");
        is_chat.then(|| format!("anthropic.claude-code/open?session={}", self.sighting.id))
    }

    fn attach(&self) -> Option<Attach> {
        let is_watched = self.sighting.registry.as_ref().is_some_and(|registry| registry.is_watched);
        Some(Attach {
            arguments: vec!["attach".to_owned(), self.sighting.job()?.to_string()],
            // A sandbox that shares the registry can name any process in it, so only Claude Code's binary is run.
            program: (!self.origin.is_claude).then(|| "claude".to_owned()),
            variables: vec!["CLAUDE_CONFIG_DIR".to_owned()],
            open_in: is_watched.then(|| vec!["agents".to_owned()]),
        })
    }
}
