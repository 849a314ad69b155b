//! What is known of one thread, and the state that follows. Nothing here does I/O or reads a clock.

use serde_json::Value;
use status_model::{
    Line, Reason, Report, SessionId, Starter, State, Target, Time, ToolKind, Verdict, Witness,
};
use status_source::AgentSession;
use status_source::conversations::Terminal;

use crate::codex::rollout::{Call, Rollout, id_in, made_at};

/// A command that needs no answer has started by then.
pub(crate) const ASKS_AFTER_MS: i64 = 500;

/// The process that holds a thread's lock.
#[derive(Clone, Debug)]
pub struct Holder {
    pub terminal: Terminal,
    pub role: Role,
    pub cwd: String,
    pub starter: Option<Starter>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Terminal,
    Daemon,
    /// The process serves one program, such as an editor with its chats.
    Server,
}

/// The most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    Approval,
    Question,
    Working,
    AtRest,
}

impl Activity {
    pub fn of(status: &Value) -> Option<Self> {
        let has = |flag: &str| {
            status["activeFlags"].as_array().is_some_and(|flags| flags.iter().any(|each| each == flag))
        };
        match status["type"].as_str()? {
            "active" if has("waitingOnApproval") => Some(Self::Approval),
            "active" if has("waitingOnUserInput") => Some(Self::Question),
            "active" => Some(Self::Working),
            "idle" | "systemError" => Some(Self::AtRest),
            _ => None,
        }
    }
}

/// What the daemon says of a thread.
#[derive(Clone, Debug)]
pub struct Live {
    pub activity: Activity,
    pub name: Option<Line>,
    pub cwd: Option<String>,
    pub parent: Option<SessionId>,
}

impl Live {
    /// Reads the answer to `thread/read`. It gives `None` for one that is not loaded, or that only makes up a title.
    pub fn of(thread: &Value) -> Option<Self> {
        let attached_to = id_in(&thread["attachedToThreadId"]);
        if thread["ephemeral"] == true && attached_to.is_none() {
            return None;
        }
        Some(Self {
            activity: Activity::of(&thread["status"])?,
            name: thread["name"].as_str().and_then(Line::visible),
            cwd: thread["cwd"].as_str().map(str::to_owned),
            parent: id_in(&thread["parentThreadId"]).or(attached_to),
        })
    }
}

/// Where a thread of the daemon's is open.
#[derive(Clone, Debug, Default)]
pub struct Whereabouts {
    pub terminal: Option<Terminal>,
    /// While the thread has no terminal, these terminals might have taken it over. It keeps the port of the one that
    /// died.
    pub takers: Vec<Terminal>,
}

#[derive(Default)]
pub(crate) struct Thread {
    /// The last one, if the lock has been given up.
    pub holder: Option<Holder>,
    pub is_locked: bool,
    pub rollout: Rollout,
    pub live: Option<Live>,
    pub is_loaded: bool,
    pub whereabouts: Option<Whereabouts>,
    pub orphaned_at: Option<Time>,
    /// When a terminal opened it, or the user answered its prompt.
    pub turned_to_at: Vec<Time>,
    /// When the youngest of the holder's running commands started.
    pub command_started_at: Time,
}

impl Thread {
    pub fn terminal(&self) -> Option<Terminal> {
        self.whereabouts.as_ref()?.terminal
    }

    /// The daemon unloads a thread a minute after its terminal has left it, whether it was read or not.
    pub fn is_worth_keeping(&self) -> bool {
        let is_unread = self.rollout.turn.as_ref().is_some_and(|turn| self.was_left_before(turn.at));
        self.is_locked || self.is_loaded || self.terminal().is_some() || is_unread
    }

    /// Says whether we saw its terminal go before this time. One that had none when we first saw it may have been read.
    pub fn was_left_before(&self, time: Time) -> bool {
        self.orphaned_at.is_some_and(|at| Time::default() < at && at < time)
    }

    pub fn parent(&self) -> Option<&SessionId> {
        self.live.as_ref().and_then(|live| live.parent.as_ref()).or(self.rollout.parent.as_ref())
    }

    /// A turn that was cut short by a kill has no end in the file.
    fn is_running(&self) -> bool {
        let held_since =
            self.holder.as_ref().filter(|_| self.is_locked).map(|holder| holder.terminal.started_at);
        let turn = self.rollout.turn.as_ref().zip(held_since);
        turn.is_some_and(|(turn, held_since)| turn.ending.is_none() && held_since <= turn.at)
    }

    /// Returns a call only where the daemon cannot tell.
    pub fn call_that_may_ask(&self) -> Option<&Call> {
        self.rollout.call.as_ref().filter(|call| call.may_ask && self.live.is_none() && self.is_running())
    }

    /// Without the daemon, the one sign of a permission prompt is a command that does not start.
    fn seems_to_ask(&self, now: Time) -> bool {
        self.call_that_may_ask()
            .is_some_and(|call| self.command_started_at < call.at && call.at + ASKS_AFTER_MS <= now)
    }

    pub fn activity(&self, now: Time) -> Activity {
        match self.live.as_ref().map(|live| live.activity) {
            Some(activity) if activity != Activity::AtRest => activity,
            _ if !self.is_running() => Activity::AtRest,
            // The file tells of a turn's start before the daemon does.
            Some(_) => Activity::Working,
            None if self.rollout.call.as_ref().is_some_and(|call| call.is_question) => Activity::Question,
            None if self.seems_to_ask(now) => Activity::Approval,
            None => Activity::Working,
        }
    }

    /// `most_urgent` is this thread or one that belongs to it.
    pub fn verdict(
        &self,
        id: &SessionId,
        most_urgent: &Self,
        terminal: Option<Terminal>,
        now: Time,
    ) -> Verdict {
        let turn = self.rollout.turn.as_ref();
        let started_at = terminal.map(|terminal| terminal.started_at);
        let began = turn.map(|turn| turn.at).or(made_at(id)).unwrap_or_default();
        let (witness, why) = match self.live {
            Some(_) => (Witness::Registry, "Codex's daemon says so"),
            None => (Witness::Transcript, "its rollout file and its processes say so"),
        };
        let verdict = |state, reason, since| Verdict::new(state, reason, since, witness, why);

        let call = most_urgent.rollout.call.as_ref();
        let asking = |reason| Verdict {
            detail: call.and_then(|call| call.subject.clone()),
            tool_kind: (reason == Reason::Permission).then_some(ToolKind::Run),
            ..verdict(State::Blocked, Some(reason), call.map_or(began, |call| call.at))
        };
        let verdict = match (most_urgent.activity(now), turn) {
            (Activity::Approval, _) => asking(Reason::Permission),
            (Activity::Question, _) => asking(Reason::Question),
            (Activity::Working, _) => verdict(State::Busy, None, began),
            // A turn from before this terminal started is history, and nobody is asked to answer a script.
            (Activity::AtRest, Some(turn)) if started_at <= Some(turn.at) && !self.rollout.is_scripted => {
                let (reason, detail) = match turn.ending {
                    Some(reason) => (reason, turn.detail.clone()),
                    None => (Reason::Error, Line::visible("The turn was cut off")),
                };
                let state = if reason.is_ending() { State::Waiting } else { State::Blocked };
                Verdict {
                    detail,
                    is_users_doing: turn.is_ended_by_user,
                    ..verdict(state, Some(reason), turn.at)
                }
            }
            (Activity::AtRest, _) => verdict(State::Idle, None, made_at(id).unwrap_or(began)),
        };
        if self.live.is_some() { verdict } else { verdict.inferred() }
    }

    pub fn session(
        &self,
        id: &SessionId,
        holder: &Holder,
        verdict: Verdict,
        target: Option<Target>,
    ) -> AgentSession {
        let live = self.live.as_ref();
        let cwd =
            live.and_then(|live| live.cwd.as_ref()).or(self.rollout.cwd.as_ref()).unwrap_or(&holder.cwd);
        let turn = self.rollout.turn.as_ref().map(|turn| match turn.ending {
            Some(reason) => format!("{reason} at {}", turn.at),
            None => format!("working since {}", turn.at),
        });
        let facts = vec![
            ("lock", format!("held by pid {}, as {:?}", holder.terminal.process.pid, holder.role)),
            ("daemon", live.map_or("not asked".to_owned(), |live| format!("{:?}", live.activity))),
            ("rollout", turn.unwrap_or_else(|| "no turn".to_owned())),
        ];
        let report = Report {
            active_at: self.rollout.active_at.max(verdict.since),
            title: live.and_then(|live| live.name.clone()),
            cwd: cwd.clone(),
            target,
            starter: holder.starter.clone(),
            ..Report::new(format!("{id}:codex"), id.clone(), crate::codex::SPEC.name, verdict)
        };
        AgentSession { report, facts }
    }
}
