//! `focus`, `next` and `back`. The helper jumps where there is one, because only it can ask the Shell.

use std::process::ExitCode;

use anyhow::{Context, Result};
use status_engine::{Engine, Scope};
use status_jump::Shortfall;
use status_model::Board;
use status_service::client::{self, Answer};
use status_store::Paths;
use status_visit::{Goal, Situation, Surroundings, Visitor};
use tokio::sync::watch;

use super::select;
use crate::arguments::Jump;
use crate::output::say;

pub async fn focus(paths: &Paths, word: Option<&str>, jump: Jump) -> Result<ExitCode> {
    let engine = Engine::once(paths, Scope::COMMAND).await?;
    let board = engine.board();
    let session = match word {
        Some(word) => select::one(board, word)?,
        None => board.headline_session().or(board.sessions.first()).context("no session is running")?,
    };
    let answer = go(&engine, Goal::Session(session.key.clone())).await.context("nothing was tried")?;
    report(&answer, &format!("{}: {}", session.name, answer.text), jump)?;
    Ok(exit_code(!answer.reached.is_empty()))
}

pub async fn next(paths: &Paths, jump: Jump) -> Result<ExitCode> {
    let engine = Engine::once(paths, Scope::COMMAND).await?;
    let board = engine.board();
    let Some(answer) = go(&engine, Goal::Next).await else { return stay(board) };
    let session = answer.key.as_deref().and_then(|key| board.session(key));
    let name = session.map_or("A new session", |session| &session.name);
    let (position, count) = (answer.position.unwrap_or(1), answer.count.unwrap_or(1));
    report(&answer, &format!("{name}, {position} of {count}: {}", answer.text), jump)?;
    Ok(exit_code(answer.shortfall.is_none()))
}

/// Says why there is no session to go to.
fn stay(board: &Board) -> Result<ExitCode> {
    let unreachable = board.wanting().filter(|session| !session.reachable);
    let mut obstacles: Vec<_> = unreachable
        .map(|session| format!("{} needs you, but it has no terminal here", session.name))
        .collect();
    obstacles.extend(board.missed().map(ToString::to_string));
    say(match board.wanting().next() {
        _ if !obstacles.is_empty() => obstacles.join("\n"),
        Some(_) => "No other session needs you".to_owned(),
        None => "All caught up. No session needs you".to_owned(),
    })?;
    Ok(exit_code(obstacles.is_empty()))
}

pub async fn back(paths: &Paths, jump: Jump) -> Result<ExitCode> {
    let engine = Engine::once(paths, Scope::COMMAND).await?;
    let answer = go(&engine, Goal::Back).await.context("nothing was tried")?;
    report(&answer, &answer.text, jump)?;
    Ok(exit_code(!answer.reached.is_empty()))
}

fn report(answer: &Answer, text: &str, jump: Jump) -> Result<()> {
    if !jump.quiet || answer.shortfall.is_some() {
        say(text)?;
    }
    Ok(())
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

fn exit_code(is_success: bool) -> ExitCode {
    if is_success { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
