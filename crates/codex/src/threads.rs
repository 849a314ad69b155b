//! From what is known of each thread to one row for each terminal. Nothing here does I/O or reads a clock.

use std::collections::BTreeMap;

use serde_json::Value;
use status_model::{
    Attach, Line, ProcessId, Reason, Report, SECOND, SessionId, State, Target, Time, ToolKind, Verdict,
    Witness,
};
use status_source::AgentSession;

use crate::rollout::{Rollout, made_at};

/// A prompt whose terminal has gone gets a row of its own after this long, unless a new terminal takes it over.
const TAKE_OVER_MS: i64 = 20 * SECOND;

#[derive(Clone, Debug)]
pub struct Holder {
    pub process: ProcessId,
    pub started_at: Time,
    pub is_daemon: bool,
    pub cwd: String,
}

#[derive(Clone, Copy, Debug)]
pub struct Terminal {
    pub process: ProcessId,
    pub started_at: Time,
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
    pub terminal: Option<Terminal>,
    /// Without a terminal, those that might have taken it over. It keeps the port of the one that died.
    pub resumers: Vec<Terminal>,
    /// When a terminal turned to it.
    pub opened_at: Option<Time>,
}

#[derive(Default)]
struct Thread {
    holder: Option<Holder>,
    rollout: Rollout,
    live: Option<Live>,
    orphaned_at: Option<Time>,
}

#[derive(Default)]
pub struct Threads {
    all: BTreeMap<SessionId, Thread>,
    is_daemon_lost: bool,
}

impl Threads {
    pub fn set_locks(&mut self, mut locks: BTreeMap<SessionId, Holder>) {
        self.all.retain(|id, thread| {
            thread.holder = locks.remove(id);
            thread.holder.is_some() || thread.live.is_some()
        });
        self.all.extend(
            locks.into_iter().map(|(id, holder)| (id, Thread { holder: Some(holder), ..Thread::default() })),
        );
    }

    pub fn set_rollout(&mut self, id: SessionId, rollout: Rollout) {
        self.all.entry(id).or_default().rollout = rollout;
    }

    pub fn set_live(&mut self, id: SessionId, mut live: Option<Live>, now: Time) {
        let thread = self.all.entry(id).or_default();
        if let (Some(new), Some(old)) = (&mut live, &thread.live) {
            new.opened_at = new.opened_at.or(old.opened_at);
        }
        // One that was an orphan when we first saw it may have been so for long.
        let orphaned_at =
            thread.orphaned_at.unwrap_or(if thread.live.is_some() { now } else { Time::default() });
        thread.orphaned_at = live.as_ref().filter(|live| live.terminal.is_none()).map(|_| orphaned_at);
        thread.live = live;
        self.all.retain(|_, thread| thread.holder.is_some() || thread.live.is_some());
    }

    pub fn expect_daemon(&mut self) {
        self.is_daemon_lost = false;
    }

    pub fn lose_daemon(&mut self) {
        self.is_daemon_lost = true;
        self.all.values_mut().for_each(|thread| thread.live = None);
    }

    pub fn lose_process(&mut self, process: ProcessId, now: Time) {
        self.all.retain(|_, thread| thread.holder.as_ref().is_none_or(|holder| holder.process != process));
        for thread in self.all.values_mut() {
            let Some(live) = &mut thread.live else { continue };
            let resumers = live.resumers.len();
            live.resumers.retain(|terminal| terminal.process != process);
            if live.terminal.take_if(|terminal| terminal.process == process).is_some()
                || live.resumers.len() < resumers
            {
                thread.orphaned_at = Some(now);
            }
        }
    }

    /// Those whose exit matters.
    pub fn processes(&self) -> Vec<ProcessId> {
        let holders = self.all.values().filter_map(|thread| Some(thread.holder.as_ref()?.process));
        let live = self.all.values().filter_map(|thread| thread.live.as_ref());
        let terminals = live.flat_map(|live| live.terminal.iter().chain(&live.resumers));
        holders.chain(terminals.map(|terminal| terminal.process)).collect()
    }

    /// Also says when time alone will change them.
    pub fn sessions(&self, shows_last_line: bool, now: Time) -> (Vec<AgentSession>, Option<Time>) {
        let is_own = |thread: &Thread| {
            !thread.rollout.is_child && thread.live.as_ref().is_none_or(|live| live.parent.is_none())
        };
        let mut threads: Vec<_> = self.all.iter().filter(|(_, thread)| is_own(thread)).collect();
        // A terminal shows the thread that it last turned to, so a later one replaces an earlier one's row.
        threads.sort_by_key(|(id, thread)| {
            let opened_at = thread.live.as_ref().and_then(|live| live.opened_at);
            made_at(id).max(opened_at).max(thread.rollout.turn.as_ref().map(|turn| turn.at))
        });

        let mut rows = BTreeMap::new();
        let mut due: Option<Time> = None;
        for (id, thread) in threads {
            let Some(holder) = &thread.holder else { continue };
            let terminal = self.terminal_of(thread, holder);
            let mut verdict = self.verdict(id, thread, terminal);
            verdict.detail.take_if(|_| verdict.reason == Some(Reason::Finished) && !shows_last_line);
            let target = match (terminal, thread.orphaned_at) {
                (Some(terminal), _) => Some(terminal.process.into()),
                (None, _) if self.is_daemon_lost => None,
                (None, Some(at)) if matches!(verdict.reason, Some(Reason::Permission | Reason::Question)) => {
                    if now < at + TAKE_OVER_MS {
                        due = due.into_iter().chain([at + TAKE_OVER_MS]).min();
                        continue;
                    }
                    let arguments = vec!["resume".to_owned(), id.to_string()];
                    let attach =
                        Some(Attach { program: Some("codex"), arguments, variables: &["CODEX_HOME"] });
                    Some(Target { process: holder.process, attach, chat: None })
                }
                (None, _) => continue,
            };
            let slot = terminal.map_or_else(
                || id.to_string(),
                |terminal| format!("{}/{}", terminal.process.pid, terminal.process.start),
            );
            rows.insert(slot.clone(), thread.session(slot, id, holder, verdict, target));
        }
        (rows.into_values().collect(), due)
    }

    fn terminal_of(&self, thread: &Thread, holder: &Holder) -> Option<Terminal> {
        if !holder.is_daemon {
            return Some(Terminal { process: holder.process, started_at: holder.started_at });
        }
        let live = thread.live.as_ref()?;
        let all_live = || self.all.values().filter_map(|thread| thread.live.as_ref());
        let is_free = |resumer: &&Terminal| {
            all_live().filter_map(|live| live.terminal).all(|taken| taken.process != resumer.process)
        };
        let free: Vec<_> = live.resumers.iter().filter(is_free).collect();
        let [resumer] = free[..] else { return live.terminal };
        let mut orphans: Vec<_> =
            all_live().filter(|live| live.terminal.is_none() && live.parent.is_none()).collect();
        let was_opened_since = |live: &&Live| live.opened_at >= Some(resumer.started_at);
        if orphans.iter().any(was_opened_since) {
            orphans.retain(was_opened_since);
        }
        matches!(orphans[..], [only] if std::ptr::eq(only, live)).then_some(*resumer).or(live.terminal)
    }

    fn verdict(&self, id: &SessionId, thread: &Thread, terminal: Option<Terminal>) -> Verdict {
        let is_child =
            |other: &&Thread| other.live.as_ref().is_some_and(|live| live.parent.as_ref() == Some(id));
        let family = self.all.values().filter(is_child).chain([thread]);
        let most_urgent = family.min_by_key(|member| member.activity()).unwrap_or(thread);
        let turn = thread.rollout.turn.as_ref();
        let started_at = terminal.map(|terminal| terminal.started_at);
        let began = turn.map(|turn| turn.at).or(made_at(id)).unwrap_or_default();
        let (witness, why) = match thread.live {
            Some(_) => (Witness::Registry, "Codex's daemon says so"),
            None => (Witness::Transcript, "its rollout file says so, and cannot tell a prompt from work"),
        };
        let verdict = |state, reason, since| Verdict::new(state, reason, since, witness, why);

        let call = most_urgent.rollout.call.as_ref();
        let asking = |reason| Verdict {
            detail: call.and_then(|call| call.subject.clone()),
            tool_kind: (reason == Reason::Permission).then_some(ToolKind::Run),
            ..verdict(State::Blocked, Some(reason), call.map_or(began, |call| call.at))
        };
        let verdict = match (most_urgent.activity(), turn) {
            (Activity::Approval, _) => asking(Reason::Permission),
            (Activity::Question, _) => asking(Reason::Question),
            (Activity::Working, _) => verdict(State::Busy, None, began),
            // A turn from before this terminal started is history, and nobody is asked to answer a script.
            (Activity::AtRest, Some(turn)) if started_at <= Some(turn.at) && !thread.rollout.is_scripted => {
                let reason = turn.ending.unwrap_or(Reason::Interrupted);
                let state = if reason.is_ending() { State::Waiting } else { State::Blocked };
                Verdict {
                    detail: turn.detail.clone(),
                    is_users_doing: turn.is_ended_by_user,
                    ..verdict(state, Some(reason), turn.at)
                }
            }
            (Activity::AtRest, _) => verdict(State::Idle, None, made_at(id).unwrap_or(began)),
        };
        if thread.live.is_some() { verdict } else { verdict.inferred() }
    }
}

impl Thread {
    fn activity(&self) -> Activity {
        // A turn that was cut short by a kill has no end in the file.
        let started_at = self.holder.as_ref().map(|holder| holder.started_at);
        let is_running = self
            .rollout
            .turn
            .as_ref()
            .is_some_and(|turn| turn.ending.is_none() && started_at <= Some(turn.at));
        match &self.live {
            Some(live) => live.activity,
            None if !is_running => Activity::AtRest,
            None if self.rollout.call.as_ref().is_some_and(|call| call.is_question) => Activity::Question,
            None => Activity::Working,
        }
    }

    fn session(
        &self,
        slot: String,
        id: &SessionId,
        holder: &Holder,
        verdict: Verdict,
        target: Option<Target>,
    ) -> AgentSession {
        let live = self.live.as_ref();
        let cwd =
            live.and_then(|live| live.cwd.as_ref()).or(self.rollout.cwd.as_ref()).unwrap_or(&holder.cwd);
        let turn = self.rollout.turn.as_ref().map(|turn| {
            format!(
                "{} at {}",
                turn.ending.map_or("working".to_owned(), |reason| reason.to_string()),
                turn.at
            )
        });
        let facts = vec![
            (
                "lock",
                format!(
                    "held by pid {}{}",
                    holder.process.pid,
                    if holder.is_daemon { ", the daemon" } else { "" }
                ),
            ),
            ("daemon", live.map_or("not asked".to_owned(), |live| format!("{:?}", live.activity))),
            ("rollout", turn.unwrap_or_else(|| "no turn".to_owned())),
        ];
        let report = Report {
            active_at: self.rollout.active_at.max(verdict.since),
            title: live.and_then(|live| live.name.clone()),
            cwd: cwd.clone(),
            target,
            ..Report::new(format!("{id}:codex"), id.clone(), crate::SPEC.name, verdict)
        };
        AgentSession { slot, report, facts }
    }
}
