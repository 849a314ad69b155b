//! `focus` and `back`. The helper jumps where there is one, because only it can ask the Shell.

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use status_engine::{Engine, Scope};
use status_model::Session;
use status_service::client::{self, Answer};
use status_store::Paths;

use super::select;
use crate::output::say;

pub async fn run(paths: &Paths, word: Option<&str>) -> Result<ExitCode> {
    let engine = Engine::once(paths, Scope::COMMAND).await?;
    let sessions = &engine.board().sessions;
    let wanting = sessions.iter().find(|session| session.wants_attention());
    let session = match word {
        Some(word) => select::one(engine.board(), word)?,
        None => wanting.or(sessions.first()).context("no session is running")?,
    };
    let answer = match client::focus(&session.key).await {
        Some(answer) => answer,
        None => jump_alone(paths, &engine, session).await,
    };
    say(format!("{}: {}", session.name, answer.text))?;
    Ok(exit_code(&answer))
}

pub async fn back() -> Result<ExitCode> {
    let answer = client::back().await.context("only the helper remembers jumps, and it is not running")?;
    say(&answer.text)?;
    Ok(exit_code(&answer))
}

async fn jump_alone(paths: &Paths, engine: &Engine, session: &Arc<Session>) -> Answer {
    let settings = engine.settings();
    let outcome = status_service::jump_to(session, engine.links(), settings, None).await.outcome;
    status_service::note_arrival(paths, settings, session, &outcome);
    Answer { has_reached_something: !outcome.reached.is_empty(), text: outcome.to_string() }
}

fn exit_code(answer: &Answer) -> ExitCode {
    if answer.has_reached_something { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
