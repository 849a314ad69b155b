//! `seen` and `dismiss`. Each marks the episode that a session shows now.

use std::sync::Arc;

use anyhow::{Result, ensure};
use status_engine::{Engine, Scope};
use status_model::{Attention, Reason, Session};
use status_source::clock;
use status_store::{Dismissals, MarkFile, Paths, Seen};

use super::select;
use crate::arguments::Dismiss;
use crate::output::say;

pub async fn seen(paths: &Paths, words: &[String], undo: bool) -> Result<()> {
    let engine = Engine::once(paths, Scope::COMMAND).await?;
    let sessions = words.iter().map(|word| select::one(engine.board(), word)).collect::<Result<Vec<_>>>()?;
    if undo {
        Seen::undo(paths, &sessions)?;
    } else {
        Seen::add(paths, &sessions, clock::now())?;
    }
    for session in sessions {
        let name = &session.name;
        say(match session.attention {
            Attention::Action => format!("{name} has a prompt open, and wants you until that is answered"),
            Attention::None if !session.seen => format!("{name} is {}, with nothing to see", session.state),
            _ if undo => format!("Marked {name} as unseen"),
            _ => format!("Marked {name} as seen"),
        })?;
    }
    Ok(())
}

pub async fn dismiss(paths: &Paths, arguments: Dismiss) -> Result<()> {
    let engine = Engine::once(paths, Scope::COMMAND).await?;
    let board = engine.board();
    let sessions: Vec<&Arc<Session>> = match &arguments.session {
        Some(word) => vec![select::one(board, word)?],
        None if arguments.failed => board.sessions.iter().filter(|row| row.is_failure()).collect(),
        None => board.sessions.iter().filter(|row| row.is_ending()).collect(),
    };
    for row in &sessions {
        let is_dismissed = row.reason == Some(Reason::Dismissed);
        ensure!(is_dismissed || !arguments.undo, "{} is not dismissed", row.name);
        ensure!(
            is_dismissed || row.state.needs_user(),
            "{} is {}: only a blocked or waiting session can be dismissed",
            row.name,
            row.state
        );
    }
    let names = sessions.iter().map(|row| &*row.name).collect::<Vec<_>>().join(", ");
    if sessions.is_empty() {
        say("Nothing to dismiss")?;
    } else if arguments.undo {
        Dismissals::undo(paths, &sessions)?;
        say(format!("Brought back {names}"))?;
    } else {
        Dismissals::add(paths, &sessions, clock::now())?;
        say(format!("Dismissed {names}"))?;
    }
    Ok(())
}
