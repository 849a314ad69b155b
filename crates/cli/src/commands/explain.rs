//! `explain`: each witness's latest word, which one decided, and why.
//!
//! It is meant for bug reports, so it leaves out titles and details, which derive from prompts and replies.

use std::fmt::Write;

use anyhow::Result;
use status_helper::engine::{Engine, Scope};
use status_model::Session;
use status_source::{Fact, clock};
use status_store::{NAME, Paths, VERSION};

use super::select;
use crate::output::{say, summary};

pub async fn run(paths: &Paths, word: Option<&str>) -> Result<()> {
    let engine = Engine::once(paths, Scope::COMMAND).await?;
    let board = engine.board();
    let chosen = word.map(|word| select::one(board, word)).transpose()?;

    let mut text = format!("{NAME} {VERSION} at {}", clock::now());
    let mut sessions = Vec::new();
    for explanation in engine.explain() {
        for (label, fact) in explanation.general {
            write!(text, "\n{label:<12}{fact}")?;
        }
        sessions.extend(explanation.sessions);
    }
    write!(text, "\nsettings    {}", serde_json::to_string(engine.settings())?)?;

    sessions.retain(|(key, _)| chosen.is_none_or(|chosen| chosen.key == *key));
    sessions
        .sort_by_key(|(key, _)| board.sessions.iter().position(|row| row.key == *key).unwrap_or(usize::MAX));
    if sessions.is_empty() {
        text += "\n\nNo witness knows of a live session.";
    }
    for (key, evidence) in sessions {
        let session = board.session(&key);
        write!(text, "\n\n{key}")?;
        let mut facts = Vec::new();
        if let Some(session) = session {
            write!(text, " in {}", session.project.name)?;
            facts.extend(facts_of(session));
        } else if evidence.iter().all(|(label, _)| *label != "no row") {
            facts.push((
                "no row",
                "another route lists it, or it has been silent for twice the expiry time".to_owned(),
            ));
        }
        for (label, fact) in facts.into_iter().chain(evidence) {
            write!(text, "\n  {label:<12}{fact}")?;
        }
    }
    Ok(say(text)?)
}

fn facts_of(session: &Session) -> [Fact; 4] {
    let host = session.host.as_ref().map_or("unknown".to_owned(), ToString::to_string);
    let reach = if session.reachable { "reachable" } else { "not reachable" };
    [
        ("state", format!("{} since {}", summary(session), session.since.0)),
        ("decided by", format!("{} ({}): {}", session.source, session.confidence, session.why)),
        ("attention", format!("{}{}", session.attention, if session.seen { ", seen" } else { "" })),
        ("place", format!("{host}, {reach}")),
    ]
}
