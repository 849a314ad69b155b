//! `seen`, `dismiss` and `snooze`. Each marks the episode that a session has now.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use status_helper::engine::{Engine, Scope};
use status_model::{Marking, Session};
use status_source::clock;
use status_store::{Heard, Paths};

use super::here::Here;
use super::select;
use crate::arguments::{Dismiss, Snooze};
use crate::output::{clock_time, name_of, say, summary};

pub async fn seen(paths: &Paths, words: &[String], undo: bool) -> Result<()> {
    let engine = Engine::once(paths, Scope::COMMAND).await?;
    let sessions = words.iter().map(|word| select::one(engine.board(), word)).collect::<Result<Vec<_>>>()?;
    let marking = if undo { Marking::Unseen } else { Marking::Seen };
    mark(&engine, &sessions, marking).await?;
    for session in sessions {
        let name = &session.name;
        say(match (session.need_for(marking), session.snoozed_until) {
            (_, Some(end)) => format!("{name} is snoozed, and will call again at {}", clock_time(end.0)),
            (Some(_), _) if undo => format!("Marked {name} as unseen"),
            (Some(_), _) => format!("Marked {name} as seen"),
            _ if session.wants_attention() => {
                format!("{name} has a prompt open, and wants you until that is answered")
            }
            _ => format!("{name} is {}, with nothing to see", session.state),
        })?;
    }
    Ok(())
}

pub async fn dismiss(paths: &Paths, arguments: Dismiss) -> Result<()> {
    let engine = Engine::once(paths, Scope::COMMAND).await?;
    let board = engine.board();
    let sessions: Vec<&Arc<Session>> = match &arguments.session {
        Some(word) if select::means_lost_machine(board, word) => {
            Heard::set_dismissed(paths, word, !arguments.undo)?;
            let done = if arguments.undo { "Brought back" } else { "Dismissed" };
            return Ok(say(format_args!("{done} {word}, which is out of reach"))?);
        }
        Some(word) => vec![select::one(board, word)?],
        None if arguments.failed => board.sessions.iter().filter(|row| row.is_failure()).collect(),
        None => board.sessions.iter().filter(|row| row.is_ending()).collect(),
    };
    for session in &sessions {
        let is_dismissed = session.marks.dismissed_at.is_some();
        ensure!(is_dismissed || !arguments.undo, "{} is not dismissed", session.name);
        ensure!(
            is_dismissed || session.need_for(Marking::Dismissed).is_some(),
            "{} is {}: only a blocked or waiting session can be dismissed",
            session.name,
            session.state
        );
    }
    let names = sessions.iter().map(|row| &*row.name).collect::<Vec<_>>().join(", ");
    if sessions.is_empty() {
        say("Nothing to dismiss")?;
    } else if arguments.undo {
        mark(&engine, &sessions, Marking::BroughtBack).await?;
        say(format!("Brought back {names}"))?;
    } else {
        mark(&engine, &sessions, Marking::Dismissed).await?;
        say(format!("Dismissed {names}"))?;
    }
    Ok(())
}

/// Returns what to tell the user.
pub async fn snooze(paths: &Paths, arguments: Snooze) -> Result<String> {
    let engine = Engine::once(paths, Scope::COMMAND).await?;
    let session = &match &arguments.session {
        Some(word) => select::one(engine.board(), word)?.clone(),
        None => {
            let here = Here::find_and_step_aside(&engine, &arguments.place).await?;
            here.session(&engine).await.with_context(|| select::in_no_session(engine.board()))?
        }
    };
    let name = name_of(session, engine.settings());
    if arguments.undo {
        ensure!(session.marks.snoozed_until > Some(clock::now()), "{name} is not snoozed");
        mark(&engine, &[session], Marking::Woken).await?;
        return Ok(format!("Ended the snooze of {name}"));
    }
    let end = clock::now() + arguments.duration.as_millis() as i64;
    ensure!(
        session.need_for(Marking::SnoozedUntil(end)).is_some(),
        "{name} is {}: only a blocked or waiting session can be snoozed",
        summary(session)
    );
    mark(&engine, &[session], Marking::SnoozedUntil(end)).await?;
    Ok(format!("Snoozed {name} until {}", clock_time(end)))
}

pub async fn mark(engine: &Engine, sessions: &[&Arc<Session>], marking: Marking) -> Result<()> {
    status_store::mark(&engine.context().paths, sessions, marking, clock::now())?;
    send(engine, sessions.iter().copied()).await;
    Ok(())
}

/// Takes the marks to these sessions' machines. Where another process has the links, that one does.
pub async fn send(engine: &Engine, sessions: impl IntoIterator<Item = &Arc<Session>>) {
    let machines: BTreeSet<_> = sessions.into_iter().filter_map(|session| session.machine.as_ref()).collect();
    for machine in machines {
        status_machine::send_marks(&engine.context().paths, engine.links(), machine).await;
    }
}
