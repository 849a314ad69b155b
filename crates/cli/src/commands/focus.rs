//! `focus` and `back`. The helper jumps where there is one, because only it can ask the Shell.

use std::process::ExitCode;

use anyhow::{Context, Result};
use status_engine::{Engine, Scope};
use status_jump::Shortfall;
use status_service::client::{self, Answer};
use status_store::Paths;
use status_visit::{Goal, Situation, Surroundings, Visitor};
use tokio::sync::watch;

use super::select;
use crate::output::say;

pub async fn focus(paths: &Paths, word: Option<&str>) -> Result<ExitCode> {
    let engine = Engine::once(paths, Scope::COMMAND).await?;
    let board = engine.board();
    let session = match word {
        Some(word) => select::one(board, word)?,
        None => board.headline_session().or(board.sessions.first()).context("no session is running")?,
    };
    let answer = go(&engine, Goal::Session(session.key.clone())).await.context("nothing was tried")?;
    say(format!("{}: {}", session.name, answer.text))?;
    Ok(exit_code(&answer))
}

pub async fn back(paths: &Paths) -> Result<ExitCode> {
    let engine = Engine::once(paths, Scope::COMMAND).await?;
    let answer = go(&engine, Goal::Back).await.context("nothing was tried")?;
    say(&answer.text)?;
    Ok(exit_code(&answer))
}

async fn go(engine: &Engine, goal: Goal) -> Option<Answer> {
    match client::go(&goal).await {
        // A helper with other variables than ours may not know the session.
        Ok(Some(answer)) if answer.shortfall == Some(Shortfall::Gone.to_string()) => {}
        Ok(answer) => return answer,
        Err(error) => tracing::debug!("{error:#}"),
    }
    let situation = Situation { board: engine.board().clone(), settings: engine.settings().clone() };
    let around = Surroundings {
        paths: engine.context().paths.clone(),
        links: engine.links().clone(),
        desktop: None,
        situation: watch::channel(situation).1,
    };
    Visitor::new(around).go(goal).await.map(Answer::from)
}

fn exit_code(answer: &Answer) -> ExitCode {
    if answer.reached.is_empty() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
