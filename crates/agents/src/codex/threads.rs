//! From all threads to a row for each conversation that the user started. Nothing here does I/O or reads a clock.

use std::collections::BTreeMap;

use status_model::{Attach, ProcessId, Reason, Report, Resume, SECOND, SessionId, State, Target, Time};
use status_source::AgentSession;
use status_source::conversations::{
    Conversation, Switches, TAKE_OVER_MS, Terminal, returns_within, rows_of_one_terminal,
};

use crate::codex::rollout::{Rollout, made_at};
use crate::codex::thread::{ASKS_AFTER_MS, Activity, Holder, Live, Role, Thread, Whereabouts};

/// A bound on a walk up the parents, which a damaged file could make a loop.
const MAX_DEPTH: usize = 32;
/// The longest pause between two looks for a command that waits to be allowed.
const LONGEST_PAUSE_MS: i64 = 20 * SECOND;

#[derive(Default)]
pub struct Threads {
    all: BTreeMap<SessionId, Thread>,
    is_daemon_lost: bool,
}

impl Threads {
    pub fn set_locks(&mut self, locks: BTreeMap<SessionId, Holder>) {
        self.all.values_mut().for_each(|thread| thread.is_locked = false);
        for (id, holder) in locks {
            let thread = self.all.entry(id).or_default();
            if holder.role != Role::Daemon {
                (thread.live, thread.whereabouts) = (None, None);
            }
            (thread.holder, thread.is_locked) = (Some(holder), true);
        }
        self.tidy();
    }

    pub fn set_rollout(&mut self, id: SessionId, rollout: Rollout) {
        self.all.entry(id).or_default().rollout = rollout;
    }

    pub fn set_live(&mut self, id: SessionId, live: Option<Live>, now: Time) {
        self.is_daemon_lost = false;
        let thread = self.all.entry(id).or_default();
        thread.is_loaded = live.is_some();
        let old = thread.live.take();
        let is_asking = |live: &Live| live.activity < Activity::Working;
        if old.as_ref().is_some_and(is_asking) && live.as_ref().is_some_and(|live| !is_asking(live)) {
            thread.turned_to_at.push(now);
        }
        thread.live = live.or(old.map(|old| Live { activity: Activity::AtRest, ..old }));
        self.tidy();
    }

    pub fn set_opened(&mut self, id: SessionId, now: Time) {
        let thread = self.all.entry(id).or_default();
        thread.is_loaded = true;
        thread.turned_to_at.push(now);
    }

    pub fn set_whereabouts(&mut self, id: &SessionId, whereabouts: Whereabouts, now: Time) {
        let Some(thread) = self.all.get_mut(id).filter(|thread| thread.is_loaded) else { return };
        // One that was an orphan when we first saw it may have been so for long.
        let first_missed_at = if thread.whereabouts.is_some() { now } else { Time::default() };
        thread.orphaned_at =
            whereabouts.terminal.is_none().then(|| thread.orphaned_at.unwrap_or(first_missed_at));
        thread.whereabouts = Some(whereabouts);
    }

    /// `last_command` tells when a process last started a command. It is asked only where a prompt may be open.
    pub fn look_for_commands(&mut self, last_command: impl Fn(ProcessId) -> Option<Time>) {
        for thread in self.all.values_mut().filter(|thread| thread.call_that_may_ask().is_some()) {
            let found = thread.holder.as_ref().and_then(|holder| last_command(holder.terminal.process));
            thread.command_started_at = found.unwrap_or_default();
        }
    }

    pub fn lose_daemon(&mut self) {
        self.is_daemon_lost = true;
        self.all.values_mut().for_each(|thread| (thread.live, thread.is_loaded) = (None, false));
        self.tidy();
    }

    pub fn lose_process(&mut self, process: ProcessId, now: Time) {
        for thread in self.all.values_mut() {
            if thread.holder.as_ref().is_some_and(|holder| holder.terminal.process == process) {
                (thread.is_locked, thread.is_loaded, thread.live) = (false, false, None);
            }
            let Some(Whereabouts { terminal, takers }) = &mut thread.whereabouts else { continue };
            let was_a_taker = takers.extract_if(.., |taker| taker.process == process).count() > 0;
            if terminal.take_if(|terminal| terminal.process == process).is_some() || was_a_taker {
                thread.orphaned_at = Some(now);
            }
        }
        self.tidy();
    }

    fn tidy(&mut self) {
        self.all.retain(|_, thread| thread.is_worth_keeping());
    }

    /// Returns the processes whose exit matters.
    pub fn processes(&self) -> Vec<ProcessId> {
        let locked = self.all.values().filter(|thread| thread.is_locked);
        let holders = locked.filter_map(|thread| Some(&thread.holder.as_ref()?.terminal));
        let places = self.all.values().filter_map(|thread| thread.whereabouts.as_ref());
        let terminals = places.flat_map(|place| place.terminal.iter().chain(&place.takers));
        holders.chain(terminals).map(|terminal| terminal.process).collect()
    }

    /// Returns the sessions, and when time alone will change them.
    pub fn sessions(&self, shows_last_line: bool, now: Time) -> (Vec<AgentSession>, Option<Time>) {
        let mut rows = Vec::new();
        let mut terminals = BTreeMap::<ProcessId, Vec<Conversation>>::new();
        let mut due: Vec<_> = self.all.values().filter_map(|thread| next_look(thread, now)).collect();
        for (id, thread) in self.started_by_the_user() {
            let Some(holder) = &thread.holder else { continue };
            let terminal = self.terminal_of(thread, holder);
            let most_urgent = self.family(id).min_by_key(|member| member.activity(now)).unwrap_or(thread);
            let mut verdict = thread.verdict(id, most_urgent, terminal, now);
            verdict.detail.take_if(|_| verdict.reason == Some(Reason::Finished) && !shows_last_line);
            let is_unread = verdict.need().is_some_and(|need| thread.was_left_before(need.episode));
            let has_news =
                is_unread || verdict.is_prompt() || verdict.is_in_turn() && thread.was_left_before(now);
            let is_idle = verdict.state == State::Idle;
            let mut session =
                thread.session(id, holder, verdict, terminal.map(|terminal| terminal.process.into()));
            let progress = self.family(id).map(|member| member.rollout.active_at);
            session.report.active_at = progress.fold(session.report.active_at, Time::max);

            match (terminal, thread.orphaned_at) {
                (Some(terminal), _) => {
                    session.report.resume = resume_of(&session.report, thread, holder);
                    let in_front_at = in_front_at(id, thread, holder);
                    terminals
                        .entry(terminal.process)
                        .or_default()
                        .push(Conversation { session, in_front_at });
                }
                (None, Some(at)) if has_news && now < at + TAKE_OVER_MS => due.push(at + TAKE_OVER_MS),
                (None, Some(_)) if has_news => {
                    let arguments = vec!["resume".to_owned(), id.to_string()];
                    let attach = Some(Attach {
                        open_in: None,
                        program: Some("codex".into()),
                        arguments,
                        variables: vec!["CODEX_HOME".into()],
                    });
                    session.report.target = Some(Target { attach, ..holder.terminal.process.into() });
                    session.report.goes_when_seen = true;
                    rows.push(session);
                }
                // The daemon has yet to name its terminal.
                (None, None) if self.is_daemon_lost || thread.is_loaded && !is_idle => rows.push(session),
                (None, _) => {}
            }
        }
        rows.extend(terminals.into_values().flat_map(|all| rows_of_one_terminal(all, Switches::SomeUntold)));
        (rows, due.into_iter().min())
    }

    fn started_by_the_user(&self) -> impl Iterator<Item = (&SessionId, &Thread)> {
        self.all.iter().filter(|(_, thread)| !thread.rollout.is_child && thread.parent().is_none())
    }

    /// A thread, with its side conversations and its sub-agents at any depth.
    fn family(&self, root: &SessionId) -> impl Iterator<Item = &Thread> {
        let lineage = |id| std::iter::successors(Some(id), |id| self.all.get(*id)?.parent()).take(MAX_DEPTH);
        self.all.iter().filter(move |(id, _)| lineage(*id).any(|each| each == root)).map(|(_, thread)| thread)
    }

    fn terminal_of(&self, thread: &Thread, holder: &Holder) -> Option<Terminal> {
        match holder.role {
            Role::Terminal | Role::Server => Some(holder.terminal),
            Role::Daemon => thread.terminal().or_else(|| self.taker_of(thread)),
        }
    }

    /// Nothing names the terminal that takes a thread over, so this holds only where just one pair fits.
    fn taker_of(&self, thread: &Thread) -> Option<Terminal> {
        let is_free = |taker: &&Terminal| {
            self.all.values().filter_map(Thread::terminal).all(|taken| taken.process != taker.process)
        };
        let free: Vec<_> = thread.whereabouts.as_ref()?.takers.iter().filter(is_free).collect();
        let [taker] = free[..] else { return None };
        let own = self.started_by_the_user().map(|(_, thread)| thread);
        let mut orphans: Vec<_> = own.filter(|thread| thread.orphaned_at.is_some()).collect();
        let was_opened_since = |thread: &&Thread| thread.turned_to_at.last() >= Some(&taker.started_at);
        if orphans.iter().any(was_opened_since) {
            orphans.retain(was_opened_since);
        }
        matches!(orphans[..], [only] if std::ptr::eq(only, thread)).then_some(*taker)
    }
}

fn resume_of(report: &Report, thread: &Thread, holder: &Holder) -> Option<Resume> {
    (thread.rollout.turn.is_some() && !thread.rollout.is_scripted).then(|| Resume {
        folder: Some(report.cwd.clone()),
        variables: &["CODEX_HOME"],
        limits: &["-c", "--config", "--disable", "-p", "--profile"],
        is_vouched_for: true,
        // An active goal goes on by itself, and keeps a thread at work unless that fails.
        may_start_work: report.verdict.is_in_turn() || report.verdict.is_failure(),
        returns_within: if holder.role == Role::Daemon { returns_within(&report.verdict) } else { 0 },
        ..Resume::by("codex", "resume", &report.id)
    })
}

/// An editor can show several chats at once, so writing in one does not mean that another was read.
fn in_front_at(id: &SessionId, thread: &Thread, holder: &Holder) -> Vec<Time> {
    let moments = thread.turned_to_at.iter().chain(&thread.rollout.turns_began).copied().chain(made_at(id));
    moments.filter(|_| holder.role != Role::Server).collect()
}

/// Allowing a command changes no file. So we look for its process, the more seldom the longer it has waited.
fn next_look(thread: &Thread, now: Time) -> Option<Time> {
    let asked_at = thread.call_that_may_ask()?.at;
    if now < asked_at + ASKS_AFTER_MS {
        return Some(asked_at + ASKS_AFTER_MS);
    }
    Some(now + ((now - asked_at) / 10).clamp(ASKS_AFTER_MS, LONGEST_PAUSE_MS))
}
