//! `explain`: each witness's latest word, which one decided, and why.
//!
//! It is meant for bug reports, so it leaves out titles and details, which derive from prompts and replies.

use std::fmt::Write;

use anyhow::Result;
use status_helper::protocol::{Evidence, Scope};
use status_helper::{Client, View};
use status_model::Session;
use status_source::{Fact, clock};
use status_store::{NAME, VERSION};

use super::select;
use crate::output::{say, summary};

pub async fn run(client: &Client, word: Option<&str>) -> Result<()> {
    let View { board, settings, .. } = &client.view(Scope::AllMachines).await?;
    let chosen = word.map(|word| select::one(board, word)).transpose()?;
    let Evidence { general, mut sessions } = client.explain().await?;

    let mut text = format!("{NAME} {VERSION} at {}", clock::now());
    for (label, fact) in general {
        write!(text, "\n{label:<12}{fact}")?;
    }
    write!(text, "\nsettings    {}", serde_json::to_string(settings)?)?;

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
        } else if evidence.iter().all(|(label, _)| label != "no row") {
            facts.push((
                "no row",
                "another route lists it, or it has been silent for twice the expiry time".to_owned(),
            ));
        }
        let facts = facts.into_iter().map(|(label, fact)| (label.to_owned(), fact));
        for (label, fact) in facts.chain(evidence) {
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
