//! `explain`: each witness's latest word, which one decided, and why.
//!
//! It is meant for bug reports, so it leaves out titles and details, which derive from prompts and replies.

use std::fmt::Write;

use anyhow::Result;
use status_model::{Ending, Life, Line, Phase, Progress, Role, Status, Time, Wanted};

use crate::engine::{Engine, Session, Witnesses};
use crate::output::{say, summary};
use crate::paths::Paths;
use crate::{NAME, VERSION, clock};

pub async fn run(paths: &Paths, word: Option<&str>) -> Result<()> {
    let board = Engine::once(paths).await?.board;
    let chosen = word.map(|word| super::select(&board, word)).transpose()?;
    let (mut witnesses, now) = (Witnesses::new(paths.clone()), clock::now());
    let snapshot = witnesses.read();
    let mut sessions = witnesses.sessions(&snapshot, now);
    sessions.retain(|session| chosen.map_or(session.life != Life::Dead, |row| row.key == session.key));
    sessions.sort_by_key(|session| {
        board.sessions.iter().position(|row| row.key == session.key).unwrap_or(usize::MAX)
    });

    let mut text = format!("{NAME} {VERSION} at {now}\n");
    writeln!(text, "accounts    {:?}", snapshot.accounts)?;
    writeln!(text, "records     {:?}", paths.state_folders())?;
    write!(text, "settings    {}", serde_json::to_string(&*snapshot.settings)?)?;
    for session in &sessions {
        write!(text, "\n\n{}", session.key)?;
        match (&session.verdict, board.row(&session.key)) {
            (Some(verdict), Some(row)) => {
                writeln!(text, " in {}", row.project.name)?;
                writeln!(text, "  state       {} since {}", summary(verdict), row.verdict.since)?;
                writeln!(text, "  decided by  {} ({}): {}", verdict.source, verdict.confidence, verdict.why)?;
                let reach = if row.place.reachable { "reachable" } else { "not reachable" };
                writeln!(text, "  place       {}, {reach}", row.place.host.as_deref().unwrap_or("unknown"))?;
            }
            _ => writeln!(text, "\n  no row      {}", why_no_row(session))?,
        }
        writeln!(text, "  process     {}", process(session))?;
        writeln!(text, "  registry    {}", registry(session))?;
        writeln!(text, "  hook        {}", hooks(session))?;
        write!(text, "  transcript  {}", transcript(session))?;
    }
    if sessions.is_empty() {
        text += "\n\nNo witness knows of a live session.";
    }
    Ok(say(text)?)
}

fn why_no_row(session: &Session<'_>) -> &'static str {
    match session.role {
        Role::Nested => "another session started it",
        _ if session.sighting.registry.is_some_and(|registry| registry.vacant) => {
            "it is a spare, or its session moved to the background"
        }
        _ => "it has ended, or has been silent for twice the expiry time",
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

fn process(session: &Session<'_>) -> String {
    let life = match session.life {
        Life::Running => "running",
        Life::Stopped => "stopped",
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

fn registry(session: &Session<'_>) -> String {
    let Some(registry) = session.sighting.registry else { return "no entry".to_owned() };
    let status = match &registry.status {
        Status::Busy => "busy".to_owned(),
        Status::Asking(Wanted::Answer(kind)) => {
            format!("a prompt is open ({})", status_model::Reason::from(*kind))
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
            session.sighting.hooks().is_some_and(|hooks| registry.is_frozen(hooks)),
            "frozen: the hooks saw a whole later turn",
        ),
        dated("prompted", registry.prompted_at),
        dated("started", registry.started_at),
        registry.version.as_ref().map(|version| format!("Claude Code {version}")),
        registry.entrypoint.as_ref().map(|entrypoint| format!("entrypoint {entrypoint}")),
        flag(registry.job.is_some(), "in the background"),
    ])
}

fn hooks(session: &Session<'_>) -> String {
    let Some(hooks) = session.sighting.hooks() else { return "no record".to_owned() };
    let phase = match &hooks.phase {
        Phase::Fresh => "nothing asked".to_owned(),
        Phase::Working => "working".to_owned(),
        Phase::Ended(ending) => ended(ending),
        Phase::Closed => "session ended".to_owned(),
    };
    let prompts = hooks.prompts.iter().map(|prompt| {
        let (kind, tool) =
            (status_model::Reason::from(prompt.ask.kind), prompt.ask.tool.as_deref().unwrap_or("no tool"));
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

fn transcript(session: &Session<'_>) -> String {
    let path = session.transcript_path.as_ref().map(|path| Line::new(&path.to_string_lossy()).to_string());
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
        flag(transcript.keeps_books, "notes its requests"),
        flag(transcript.subagents, "sub-agents pending"),
        flag(transcript.scheduled, "begun by a schedule"),
        path,
    ])
}
