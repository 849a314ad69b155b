//! The second witness: what one process's hook events add up to.

use serde::{Deserialize, Serialize};

use status_model::{Digest, Line, SECOND, Time};

use super::{Ask, AskKind, Ending, Failure};

/// The most calls, prompts, sub-agents or wake-ups kept for one process. The oldest make way.
const MAX_ITEMS: usize = 32;
/// Claude Code reminds after 60 s at rest, so a reminder this soon after activity is about an earlier turn.
const REMINDER_DELAY: i64 = 55 * SECOND;

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub kind: EventKind,
    /// The sub-agent that it came from.
    pub subagent: Option<Line>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum EventKind {
    /// `replaced`: by `/clear` or `/resume`, in a process that may have been running for long.
    SessionStarted {
        replaced: bool,
    },
    /// `is_by_the_user`: they have quit, or have gone on to another conversation.
    SessionEnded {
        is_by_the_user: bool,
    },
    /// `turn` tells a new message from a replayed event; `text` is compared with the pending wake-ups.
    Submitted {
        turn: Digest,
        text: Digest,
        by_monitor: bool,
    },
    ToolStarting(ToolCall),
    ToolDone(ToolCall),
    /// The call has no id here.
    PermissionRequested(ToolCall, Ask),
    Elicited(Ask),
    ElicitationAnswered,
    /// Comes 6 s into a prompt, and says less than the event that opened it.
    PromptReminder(Ask),
    IdleReminder,
    /// A teammate in a process of its own wants a permission, and the prompt shows here.
    TeammateAsked,
    Compacting {
        manual: bool,
    },
    Compacted {
        manual: bool,
    },
    SubagentStopped,
    /// `tasks` is `None` in versions that do not list them.
    Stopped {
        tasks: Option<Tasks>,
        wakeups: Vec<Digest>,
    },
    Failed(Failure),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: Option<Line>,
    pub subagent: Option<Line>,
    pub tool: Line,
    /// This is the digest of the command, path or question.
    pub subject: Digest,
}

impl ToolCall {
    fn uses_same_tool(&self, other: &Self) -> bool {
        self.subagent == other.subagent && self.tool == other.tool
    }

    fn is_same(&self, other: &Self) -> bool {
        match (&self.id, &other.id) {
            (Some(id), Some(other)) => id == other,
            _ => self.uses_same_tool(other) && self.subject == other.subject,
        }
    }
}

/// Work that outlives a turn.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tasks {
    pub subagents: Vec<Line>,
    pub shell: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub monitor: bool,
    /// Teammates are listed as running even while they are idle.
    #[serde(default, skip_serializing_if = "is_default")]
    pub teammates: usize,
}

/// What a lead's own events tell of its team.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TeamEvents {
    /// The last turn started a teammate, which has not reported yet.
    pub has_new_member: bool,
    /// When a teammate in this process last became idle.
    pub stopped_at: Option<Time>,
    pub asked_at: Option<Time>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub ask: Ask,
    pub at: Time,
    pub subagent: Option<Line>,
    /// This is `None` for an elicitation, and for a prompt known only from its reminder.
    pub call: Option<ToolCall>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    #[default]
    Fresh,
    Working,
    Ended(Ending),
    /// Kept for a while, so that a late event cannot bring the session back.
    Closed,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Hooks {
    pub phase: Phase,
    pub since: Time,
    pub changed_at: Time,
    /// When the session started in this process, if a hook saw that.
    pub started_at: Option<Time>,
    pub turn_began: Option<Time>,
    /// The start of the latest turn that was also seen to end.
    pub whole_turn_began: Option<Time>,
    turn: Option<Digest>,
    /// No Stop hook can still continue the turn.
    pub confirmed: bool,
    /// Since when. A compaction that fails sends no event, and leaves the last turn's ending standing.
    pub compacting: Option<Time>,
    /// A schedule began the turn.
    pub scheduled: bool,
    /// In such a turn, this is when the last turn that the user began had its reply.
    #[serde(skip_serializing_if = "is_default")]
    pub earlier_reply: Option<Time>,
    #[serde(skip_serializing_if = "is_default")]
    pub was_quit: bool,
    pub wakeups: Vec<Digest>,
    pub tasks: Tasks,
    /// `tasks` comes from Claude Code's list, and not from sub-agents' own events.
    tasks_listed: bool,
    calls: Vec<ToolCall>,
    /// Oldest first.
    pub prompts: Vec<Prompt>,
    #[serde(skip_serializing_if = "is_default")]
    pub team: TeamEvents,
}

impl Hooks {
    /// The state after `event`, or `None` if it changes nothing.
    pub fn after(&self, event: &Event, at: Time) -> Option<Self> {
        let mut next = self.clone();
        next.apply(event, at);
        (next != *self).then_some(Self { changed_at: at, ..next })
    }

    pub fn new(at: Time) -> Self {
        Self { since: at, changed_at: at, ..Self::default() }
    }

    /// Says whether `event` is about a call that is still running. Calls overlap, so such an event holds
    /// even when another call's newer event got here first.
    pub(crate) fn awaits(&self, event: &Event) -> bool {
        match &event.kind {
            EventKind::PermissionRequested(call, _) | EventKind::ToolDone(call) => {
                self.calls.iter().any(|running| running.is_same(call))
            }
            _ => false,
        }
    }

    fn apply(&mut self, event: &Event, at: Time) {
        let subagent = &event.subagent;
        match &event.kind {
            EventKind::SessionStarted { replaced } => self.start(*replaced, at),
            _ if self.phase == Phase::Closed => {}
            EventKind::ToolStarting(call) => {
                self.note_work(subagent, at);
                if !self.calls.contains(call) {
                    push_bounded(&mut self.calls, call.clone());
                }
            }
            EventKind::ToolDone(call) => {
                self.note_work(subagent, at);
                self.calls.retain(|running| !running.is_same(call));
                // A prompt without a call can only be known to be over once its asker has nothing running.
                let idle = !self.calls.iter().any(|running| running.subagent == *subagent);
                self.close_prompts(at, |prompt| match &prompt.call {
                    Some(asked) => asked.is_same(call),
                    None => prompt.subagent == *subagent && idle,
                });
            }
            EventKind::PermissionRequested(call, ask) => {
                self.note_work(subagent, at);
                self.request_permission(call, ask, at);
            }
            EventKind::Elicited(ask) => {
                self.note_work(subagent, at);
                if !self.prompts.iter().any(|prompt| prompt.call.is_none() && prompt.ask == *ask) {
                    self.open_prompt(ask, subagent, None, at);
                }
            }
            EventKind::ElicitationAnswered => {
                self.close_prompts(at, |prompt| {
                    prompt.call.is_none() && prompt.ask.kind == AskKind::Question
                });
            }
            EventKind::PromptReminder(ask) => {
                // The agents view sends a dialog's reminder on behalf of other sessions too.
                let ours = ask.kind != AskKind::Dialog || self.phase == Phase::Working;
                if ours && self.prompts.is_empty() {
                    self.open_prompt(ask, subagent, None, at);
                }
            }
            EventKind::SubagentStopped => self.stop_subagent(subagent, at),
            EventKind::Failed(_) | EventKind::Stopped { .. } if subagent.is_some() => {
                self.forget(subagent, at)
            }
            _ if subagent.is_some() => {}
            EventKind::SessionEnded { is_by_the_user } => {
                *self = Self { phase: Phase::Closed, was_quit: *is_by_the_user, ..Self::new(at) };
            }
            EventKind::Submitted { turn, text, by_monitor } => self.submit(*turn, *text, *by_monitor, at),
            EventKind::TeammateAsked => {
                // Within a second, this is the same event again.
                self.team.asked_at =
                    self.team.asked_at.filter(|asked| (at - *asked).abs() < SECOND).or(Some(at));
            }
            EventKind::IdleReminder => self.remind_idle(at),
            EventKind::Compacting { manual } => {
                if !manual && self.phase != Phase::Working {
                    self.begin_turn(at);
                }
                // A failed compaction sends no event, so a new one replaces it. Within a second, this is the same event again.
                self.compacting = self.compacting.filter(|began| at - *began < SECOND).or(Some(at));
            }
            EventKind::Compacted { manual: false } => self.compacting = None,
            EventKind::Compacted { manual: true } => {
                if let Some(began) = self.compacting {
                    self.begin_turn(began);
                }
                self.end_turn(Ending::Finished, at);
                self.confirmed = true;
            }
            EventKind::Stopped { tasks, wakeups } => {
                self.end_turn(Ending::Finished, at);
                self.wakeups = wakeups.iter().copied().take(MAX_ITEMS).collect();
                if let Some(tasks) = tasks {
                    self.list_tasks(tasks, at);
                }
            }
            EventKind::Failed(failure) => self.end_turn(Ending::Failed(failure.clone()), at),
        }
    }

    fn start(&mut self, replaced: bool, at: Time) {
        // At start-up the first message's hook can overtake this one.
        let reset = match self.phase {
            Phase::Fresh => self.started_at.is_none(),
            Phase::Closed => true,
            Phase::Working | Phase::Ended(_) => replaced,
        };
        if reset {
            *self = Self { started_at: Some(at), ..Self::new(at) };
        }
    }

    fn submit(&mut self, turn: Digest, text: Digest, by_monitor: bool, at: Time) {
        let asking = self.prompts.iter().any(|prompt| prompt.subagent.is_none());
        if self.phase == Phase::Working && self.turn == Some(turn) && !asking && self.compacting.is_none() {
            return;
        }
        let own_reply = (self.phase == Phase::Ended(Ending::Finished)).then_some(self.since);
        let earlier_reply = if self.scheduled { self.earlier_reply } else { own_reply };
        self.forget(&None, at);
        self.begin_turn(at);
        self.turn = Some(turn);
        self.scheduled = by_monitor || self.wakeups.contains(&text);
        self.earlier_reply = earlier_reply.filter(|_| self.scheduled);
        if !self.tasks_listed {
            self.tasks = Tasks::default();
        }
    }

    fn begin_turn(&mut self, at: Time) {
        self.phase = Phase::Working;
        self.since = at;
        self.turn_began = Some(at);
        self.team.has_new_member = false;
        self.confirmed = false;
        self.compacting = None;
    }

    fn end_turn(&mut self, ending: Ending, at: Time) {
        if self.phase == Phase::Working {
            self.whole_turn_began = self.turn_began;
        }
        self.forget(&None, at);
        self.compacting = None;
        let phase = Phase::Ended(ending);
        if self.phase != phase {
            self.phase = phase;
            self.since = at;
        }
    }

    fn remind_idle(&mut self, at: Time) {
        if self.phase == Phase::Working && self.prompts.is_empty() && at - self.changed_at >= REMINDER_DELAY {
            self.end_turn(Ending::Interrupted, at);
        }
        self.confirmed |= matches!(self.phase, Phase::Ended(_));
    }

    /// A tool event revokes an earlier ending. A sub-agent's does not: it may run in the background.
    fn note_work(&mut self, subagent: &Option<Line>, at: Time) {
        match subagent {
            None if self.phase == Phase::Working => self.compacting = None,
            None => self.begin_turn(at),
            // The list has a teammate by another id than its events do.
            Some(id)
                if (!self.tasks_listed || self.tasks.teammates > 0) && !self.tasks.subagents.contains(id) =>
            {
                push_bounded(&mut self.tasks.subagents, id.clone());
            }
            Some(_) => {}
        }
    }

    /// Finds the running call that the request is about, to learn its id.
    fn request_permission(&mut self, request: &ToolCall, ask: &Ask, at: Time) {
        let asked = |call: &ToolCall| {
            self.prompts.iter().filter_map(|prompt| prompt.call.as_ref()).any(|open| open.is_same(call))
        };
        let unasked = || self.calls.iter().rev().filter(|call| !asked(call));
        let call = match unasked().find(|call| call.is_same(request)) {
            Some(call) => call,
            None if asked(request) => return,
            // Another hook may have rewritten the input in between.
            None => unasked().find(|call| call.uses_same_tool(request)).unwrap_or(request),
        };
        let call = ToolCall { id: call.id.clone(), ..request.clone() };
        self.open_prompt(ask, &request.subagent, Some(call), at);
    }

    fn open_prompt(&mut self, ask: &Ask, subagent: &Option<Line>, call: Option<ToolCall>, at: Time) {
        push_bounded(&mut self.prompts, Prompt { ask: ask.clone(), at, subagent: subagent.clone(), call });
    }

    fn close_prompts(&mut self, at: Time, is_over: impl Fn(&Prompt) -> bool) {
        let before = self.prompts.len();
        self.prompts.retain(|prompt| !is_over(prompt));
        if self.prompts.len() < before && self.phase == Phase::Working {
            self.since = at;
        }
    }

    /// Drops the calls and prompts of one sub-agent, or of the main thread.
    fn forget(&mut self, subagent: &Option<Line>, at: Time) {
        self.calls.retain(|call| call.subagent != *subagent);
        self.close_prompts(at, |prompt| prompt.subagent == *subagent);
    }

    fn stop_subagent(&mut self, subagent: &Option<Line>, at: Time) {
        let Some(id) = subagent else { return };
        self.forget(subagent, at);
        if self.tasks.teammates > 0 && (self.team.has_new_member || self.tasks.subagents.contains(id)) {
            self.team.has_new_member = false;
            self.team.stopped_at = Some(at);
        }
        let was_last = self.tasks.subagents == std::slice::from_ref(id);
        self.tasks.subagents.retain(|running| running != id);
        if was_last && self.phase == Phase::Ended(Ending::Finished) {
            self.since = at;
        }
    }

    fn list_tasks(&mut self, tasks: &Tasks, at: Time) {
        let before = std::mem::replace(&mut self.tasks, tasks.clone());
        if tasks.teammates > before.teammates {
            self.team.has_new_member = true;
        }
        if tasks.teammates > 0 {
            let at_work = self.calls.iter().filter_map(|call| call.subagent.as_ref());
            for id in at_work {
                if !self.tasks.subagents.contains(id) {
                    self.tasks.subagents.push(id.clone());
                }
            }
        } else {
            self.team = TeamEvents::default();
        }
        self.tasks.subagents.truncate(MAX_ITEMS);
        self.tasks_listed = true;
        if self.tasks.subagents.is_empty() {
            self.calls.clear();
            self.close_prompts(at, |_| true);
        }
    }
}

pub(super) fn push_bounded<T>(list: &mut Vec<T>, item: T) {
    if list.len() >= MAX_ITEMS {
        list.remove(0);
    }
    list.push(item);
}
