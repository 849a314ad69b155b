//! Each witness's latest word on a session, for `explain`.
//!
//! It is meant for bug reports, so it leaves out titles and details, which derive from prompts and replies.

use std::path::Path;

use status_model::{Line, Reason, Time};
use status_source::Fact;

use crate::TrackedProcess;
use crate::state::{Ending, Life, Phase, Progress, Role, Status, Wanted};

pub(crate) fn facts(session: &TrackedProcess, transcript_path: Option<&Path>) -> Vec<Fact> {
    let no_row = session.report().is_none().then(|| ("no row", why_no_row(session).to_owned()));
    let witnesses = [
        ("process", process(session)),
        ("registry", registry(session)),
        ("hook", hooks(session)),
        ("transcript", transcript(session, transcript_path)),
    ];
    no_row.into_iter().chain(witnesses).collect()
}

fn why_no_row(session: &TrackedProcess) -> &'static str {
    match session.role {
        Role::Nested => "another session started it",
        Role::Teammate => "it is a teammate, and counts in its lead's row",
        _ if session.sighting.registry.as_ref().is_some_and(|registry| registry.vacant) => {
            "it is a spare, or its session moved to the background"
        }
        _ => "it has ended",
    }
}

/// The facts that hold, joined.
fn list<const N: usize>(facts: [Option<String>; N]) -> String {
    facts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}

fn dated(what: &str, time: Option<Time>) -> Option<String> {
    time.map(|time| format!("{what} {time}"))
}

fn flag(holds: bool, what: &str) -> Option<String> {
    holds.then(|| what.to_owned())
}

fn ended(ending: &Ending) -> String {
    format!("turn ended ({})", ending.reason())
}

fn process(session: &TrackedProcess) -> String {
    let life = match session.life {
        Life::Running => "running",
        Life::Dead => "dead",
        Life::Unknown => "cannot be seen from here",
    };
    let owner = session.sighting.owner();
    list([
        Some(life.to_owned()),
        owner.map(|owner| {
            format!("pid {}, start {}, pid namespace {}", owner.pid, owner.start, owner.namespace)
        }),
        flag(session.role == Role::Scripted, "a scripted run"),
    ])
}

fn registry(session: &TrackedProcess) -> String {
    let Some(registry) = &session.sighting.registry else { return "no entry".to_owned() };
    let status = match &registry.status {
        Status::Busy => "busy".to_owned(),
        Status::Asking(Wanted::Answer(kind)) => {
            format!("a prompt is open ({})", Reason::from(*kind))
        }
        Status::Asking(Wanted::MenuOrDialog) => "a menu or dialog is open".to_owned(),
        Status::AtRest { background_shell: false } => "at rest".to_owned(),
        Status::AtRest { background_shell: true } => "at rest, with a background shell".to_owned(),
        Status::Absent => "no status".to_owned(),
        Status::Unknown(word) => format!("unknown status \"{word}\""),
    };
    list([
        Some(format!("{status} at {}", registry.status_at)),
        flag(
            session
                .sighting
                .hooks()
                .is_some_and(|hooks| registry.is_frozen(hooks, session.transcript.as_deref())),
            "frozen: the hooks saw a whole later turn",
        ),
        flag(session.shares_entry, "shared with another sandbox that has the same pid"),
        dated("prompted", registry.prompted_at),
        dated("started", registry.started_at),
        registry.version.as_ref().map(|version| format!("Claude Code {version}")),
        registry.entrypoint.as_ref().map(|entrypoint| format!("entrypoint {entrypoint}")),
        flag(registry.job.is_some(), "in the background"),
    ])
}

fn hooks(session: &TrackedProcess) -> String {
    let Some(hooks) = session.sighting.hooks() else { return "no record".to_owned() };
    let phase = match &hooks.phase {
        Phase::Fresh => "nothing asked".to_owned(),
        Phase::Working => "working".to_owned(),
        Phase::Ended(ending) => ended(ending),
        Phase::Closed => "session ended".to_owned(),
    };
    let prompts = hooks.prompts.iter().map(|prompt| {
        let (kind, tool) = (Reason::from(prompt.ask.kind), prompt.ask.tool.as_deref().unwrap_or("no tool"));
        format!(
            "{kind} ({tool}{}) at {}",
            if prompt.subagent.is_some() { ", sub-agent" } else { "" },
            prompt.at
        )
    });
    list([
        Some(format!("{phase} since {}", hooks.since)),
        dated("last change", Some(hooks.changed_at)),
        dated("turn began", hooks.turn_began),
        (!hooks.prompts.is_empty()).then(|| format!("prompts: {}", prompts.collect::<Vec<_>>().join(", "))),
        (!hooks.tasks.subagents.is_empty()).then(|| format!("sub-agents: {}", hooks.tasks.subagents.len())),
        dated("compacting since", hooks.compacting),
        flag(hooks.scheduled, "begun by a schedule"),
        flag(!hooks.wakeups.is_empty(), "a wake-up is pending"),
    ])
}

fn transcript(session: &TrackedProcess, path: Option<&Path>) -> String {
    let path = path.map(|path| Line::new(&path.to_string_lossy()).to_string());
    let Some(transcript) = &session.transcript else { return list([Some("none".to_owned()), path]) };
    let progress = match &transcript.progress {
        Progress::Empty => return list([Some("no message".to_owned()), path]),
        Progress::Working => "working".to_owned(),
        Progress::Replied => "replied".to_owned(),
        Progress::Ended(ending) => ended(ending),
    };
    let open = transcript.open_calls().count();
    list([
        Some(format!("{progress} at {}", transcript.at)),
        (open > 0).then(|| format!("unanswered calls: {open}")),
        flag(transcript.logs_requests, "notes its requests"),
        flag(transcript.subagents, "sub-agents pending"),
        flag(transcript.scheduled, "begun by a schedule"),
        path,
    ])
}
