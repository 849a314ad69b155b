//! From all records to a row for each conversation, with its terminal. Nothing here does I/O or reads a clock.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use status_model::{
    Attach, Line, ProcessId, Report, Resume, SessionId, Shown, State, Target, Time, Verdict, Witness,
};
use status_source::AgentSession;
use status_source::conversations::{
    Conversation, Switches, TAKE_OVER_MS, Terminal, returns_within, rows_of_one_terminal,
};

use crate::opencode::SPEC;
use crate::opencode::instance::{Instance, Role};
use crate::opencode::record::Noted;

/// Returns the rows, and when time alone will change them. `unfinished` is kept from call to call. It has the
/// conversations whose turn was under way when a terminal last held them.
pub(crate) fn of(
    all: &[&Instance],
    unfinished: &mut BTreeSet<String>,
    last_exit: Time,
    now: Time,
) -> (Vec<AgentSession>, Option<Time>) {
    let mut rows = Vec::new();
    let mut due = None;
    let mut terminals = BTreeMap::<ProcessId, Vec<Conversation>>::new();
    for server in all {
        for noted in &server.record.conversations {
            let Some(mut session) = session_of(noted, server) else { continue };
            match holder_of(noted, server, all) {
                Some(Holder { terminal, is_scripted, viewer }) => {
                    let verdict = &session.report.verdict;
                    // A scripted run can exit before the end of its turn has been read.
                    if verdict.is_in_turn() && !is_scripted {
                        unfinished.insert(noted.session.clone());
                    } else {
                        unfinished.remove(&noted.session);
                    }
                    session.report.resume =
                        resume_of(&session.report, viewer).filter(|_| viewer.role == Role::Terminal);
                    // A turn from before this terminal started is history.
                    if verdict.is_in_turn() || verdict.since >= terminal.started_at {
                        session.report.target = Some(terminal.process.into());
                        let in_front_at = in_front_at(&noted.session, viewer);
                        terminals
                            .entry(terminal.process)
                            .or_default()
                            .push(Conversation { session, in_front_at });
                    }
                }
                None if server.role == Role::Server => rows.push(session.shown(Shown::No)),
                None if !session.report.verdict.is_prompt() && !unfinished.contains(&noted.session) => {}
                None if now < last_exit + TAKE_OVER_MS => due = Some(last_exit + TAKE_OVER_MS),
                None => {
                    let arguments = vec!["--session".to_owned(), session.report.id.to_string()];
                    let attach = Some(Attach {
                        open_in: None,
                        program: None,
                        arguments,
                        variables: vec!["XDG_CONFIG_HOME".into()],
                    });
                    session.report.target = Some(Target { attach, ..server.terminal.process.into() });
                    session.report.goes_when_seen = true;
                    rows.push(session);
                }
            }
        }
    }
    for instance in all.iter().filter(|instance| instance.role == Role::Terminal) {
        let held = terminals.remove(&instance.terminal.process).unwrap_or_default();
        rows.extend(rows_of(instance, held));
    }
    rows.extend(terminals.into_values().flat_map(|held| rows_of_one_terminal(held, Switches::SomeUntold)));
    (rows, due)
}

/// This is the terminal that holds a conversation.
struct Holder<'a> {
    terminal: Terminal,
    /// The terminal is that of an `opencode run`.
    is_scripted: bool,
    /// This instance knows when the conversation was in front there.
    viewer: &'a Instance,
}

impl<'a> Holder<'a> {
    fn of(viewer: &'a Instance) -> Self {
        Self { terminal: viewer.terminal, is_scripted: viewer.is_scripted, viewer }
    }
}

fn holder_of<'a>(noted: &Noted, server: &'a Instance, all: &[&'a Instance]) -> Option<Holder<'a>> {
    if server.role == Role::Terminal {
        return Some(Holder::of(server));
    }
    // Of several terminals, one that shows it now comes first.
    let viewers = all.iter().filter(|instance| instance.record.tells_each_view).filter_map(|viewer| {
        let last_view = in_front_at(&noted.session, viewer).pop()?;
        let shows_it = viewer.record.views.last()?.session == noted.session;
        Some(((shows_it, last_view), *viewer))
    });
    if let Some((_, viewer)) = viewers.max_by_key(|(rank, _)| *rank) {
        return Some(Holder::of(viewer));
    }
    // Other clients run no plugin, so one is known only if it is alone in the conversation's folder.
    let mut clients = server.clients.iter().filter(|client| {
        let has_record = all.iter().any(|instance| instance.terminal.process == client.terminal.process);
        !has_record && client.folder == Path::new(&noted.cwd) && client.terminal.started_at <= noted.active_at
    });
    let only = clients.next().filter(|_| clients.next().is_none())?;
    Some(Holder { terminal: only.terminal, is_scripted: only.is_scripted, viewer: server })
}

fn in_front_at(session: &str, viewer: &Instance) -> Vec<Time> {
    viewer.record.views.iter().filter(|view| view.session == session).map(|view| view.at).collect()
}

/// The rows of a terminal that runs the plugin. While nothing has happened in what it shows, it has an idle one.
fn rows_of(instance: &Instance, mut held: Vec<Conversation>) -> Vec<AgentSession> {
    let record = &instance.record;
    let is_held = |session: &str| held.iter().any(|each| each.session.report.id.as_str() == session);
    let empty_views: Vec<_> =
        record.views.iter().filter(|view| !is_held(&view.session)).map(|view| view.at).collect();
    if held.is_empty() || !empty_views.is_empty() {
        let since = empty_views.last().copied().unwrap_or(record.since);
        held.extend(idle(instance, since).map(|session| Conversation { session, in_front_at: empty_views }));
    }
    let switches = if record.tells_each_view { Switches::AllTold } else { Switches::SomeUntold };
    let mut rows = rows_of_one_terminal(held, switches);
    // Whoever waits for the idle row goes on with the conversation that begins in it.
    let own_key = key_of(instance.terminal.process);
    if let Some(front) = rows.last_mut().filter(|front| front.report.key != own_key) {
        front.report.former_key = Some(own_key);
    }
    rows.iter_mut().for_each(|row| row.report.starter = Some(instance.starter.clone()));
    rows
}

fn resume_of(report: &Report, terminal: &Instance) -> Option<Resume> {
    let has_a_service = terminal.record.tells_each_view;
    (!terminal.is_scripted).then(|| Resume {
        variables: &["XDG_CONFIG_HOME", "XDG_DATA_HOME"],
        limits: &["OPENCODE_CONFIG", "OPENCODE_CONFIG_CONTENT", "OPENCODE_CONFIG_DIR", "OPENCODE_PERMISSION"],
        is_vouched_for: terminal.is_genuine,
        // The service of opencode 2 continues every turn that was cut off, in every folder.
        may_start_work: has_a_service,
        returns_within: if has_a_service { returns_within(&report.verdict) } else { 0 },
        ..Resume::by(SPEC.name, "--session", &report.id)
    })
}

fn key_of(process: ProcessId) -> String {
    format!("opencode:{}:{}", process.pid, process.start)
}

fn idle(instance: &Instance, since: Time) -> Option<AgentSession> {
    let process = instance.terminal.process;
    // A conversation that was opened again has had no event yet.
    let shown = match instance.record.views.last() {
        Some(view) => SessionId::try_from(view.session.clone()).ok(),
        None => instance.opened.clone(),
    };
    let id = shown.clone().or_else(|| format!("opencode-{}", process.pid).try_into().ok())?;
    let verdict =
        Verdict::new(State::Idle, None, Time::plausible(since.0)?, Witness::Hook, "the plugin says so");
    let mut report = Report {
        cwd: instance.record.cwd.clone(),
        target: Some(process.into()),
        ..Report::new(key_of(process), id, SPEC.name, verdict)
    };
    report.resume = resume_of(&report, instance).filter(|_| shown.is_some());
    Some(AgentSession { report, facts: vec![("plugin", "no conversation".to_owned())] })
}

/// Returns a session that leads to the server, until its terminal is known.
fn session_of(noted: &Noted, server: &Instance) -> Option<AgentSession> {
    let id = SessionId::try_from(noted.session.clone()).ok()?;
    let verdict = noted.verdict()?;
    let process = server.terminal.process;
    let fact = format!("{} since {}; last event {}", verdict.state, verdict.since, noted.active_at);
    let report = Report {
        active_at: Time::plausible(noted.active_at.0)?,
        title: Line::visible(&noted.title),
        cwd: noted.cwd.clone(),
        target: Some(process.into()),
        ..Report::new(format!("{}:{id}", key_of(process)), id, SPEC.name, verdict)
    };
    Some(AgentSession { report, facts: vec![("plugin", fact)] })
}
