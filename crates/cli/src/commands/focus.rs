//! `focus`, `next` and `back`.

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use status_helper::engine::{Engine, Scope};
use status_helper::service::client::Answer;
use status_helper::visit::Goal;
use status_jump::{Shortfall, login};
use status_model::{Board, Session};
use status_store::{NAME, Paths};

use super::here::Here;
use super::select;
use super::turn::Turn;
use crate::arguments::Jump;
use crate::output::{Voice, name_of};

fn named_or_first<'a>(board: &'a Board, word: Option<&str>) -> Result<&'a Arc<Session>> {
    match word {
        Some(word) => select::one(board, word),
        None => board.headline_session().or(board.sessions.first()).context("no session is running"),
    }
}

pub async fn focus(paths: &Paths, word: Option<&str>, jump: Jump, voice: &Voice) -> Result<ExitCode> {
    let turn = Turn::take(paths).await;
    let engine = Engine::once(paths, Scope::COMMAND).await?;
    let session = named_or_first(engine.board(), word)?;
    let here = Here::find_and_step_aside(&engine, &jump.place).await?;
    let answer =
        here.go(&engine, Goal::Session(session.key.clone()), turn).await.context("nothing was tried")?;
    let text = format!("{}: {}", name_of(session, engine.settings()), answer.text);
    report(&answer, text + &offer(&engine, session, &answer), &jump, voice).await?;
    Ok(exit_code(!answer.reached.is_empty()))
}

pub async fn next(paths: &Paths, jump: Jump, voice: &Voice) -> Result<ExitCode> {
    let turn = Turn::take(paths).await;
    let engine = Engine::once(paths, Scope::COMMAND).await?;
    let here = Here::find_and_step_aside(&engine, &jump.place).await?;
    let Some(answer) = here.go(&engine, Goal::Next, turn).await else { return stay(&engine, voice).await };
    let session = answer.key.as_deref().and_then(|key| engine.board().session(key));
    let name = session.map_or("A new session", |session| name_of(session, engine.settings()));
    let (position, count) = (answer.position.unwrap_or(1), answer.count.unwrap_or(1));
    let offer = session.map(|session| offer(&engine, session, &answer)).unwrap_or_default();
    report(&answer, format!("{name}, {position} of {count}: {}{offer}", answer.text), &jump, voice).await?;
    Ok(exit_code(answer.shortfall.is_none()))
}

/// Says why there is no session to go to.
async fn stay(engine: &Engine, voice: &Voice) -> Result<ExitCode> {
    let board = engine.board();
    let unreachable = board.wanting().filter(|session| !session.reachable);
    let mut obstacles: Vec<_> = unreachable
        .map(|session| {
            format!("{} needs you, but it has no terminal here", name_of(session, engine.settings()))
        })
        .collect();
    obstacles.extend(board.missed().map(ToString::to_string));
    obstacles
        .extend(board.unreadable.first().map(|fault| format!("Sessions may be missing: {}", fault.message)));
    let text = match board.wanting().next() {
        _ if !obstacles.is_empty() => obstacles.join("\n"),
        Some(_) => "No other session needs you".to_owned(),
        None => "All caught up. No session needs you".to_owned(),
    };
    voice.say(&text).await?;
    Ok(exit_code(obstacles.is_empty()))
}

pub async fn back(paths: &Paths, jump: Jump, voice: &Voice) -> Result<ExitCode> {
    let turn = Turn::take(paths).await;
    let engine = Engine::once(paths, Scope::COMMAND).await?;
    let here = Here::find_and_step_aside(&engine, &jump.place).await?;
    let answer = here.go(&engine, Goal::Back, turn).await.context("nothing was tried")?;
    report(&answer, answer.text.clone(), &jump, voice).await?;
    Ok(exit_code(!answer.reached.is_empty()))
}

/// Whether no terminal of the user's could show the session, and a new client could.
pub fn would_attaching_help(engine: &Engine, session: &Session, answer: &Answer) -> bool {
    let lacks_a_terminal = [Shortfall::Elsewhere, Shortfall::Detached, Shortfall::NoLogIn];
    if !lacks_a_terminal.iter().any(|shortfall| answer.shortfall == Some(shortfall.to_string())) {
        return false;
    }
    match (&session.remote, &session.target) {
        (Some(remote), _) => {
            session.reachable && status_machine::attach_command(engine.links(), remote).is_some()
        }
        (None, target) => target.as_ref().is_some_and(login::can_attach),
    }
}

fn offer(engine: &Engine, session: &Session, answer: &Answer) -> String {
    let names_it_alone =
        |word: &&str| matches!(engine.board().candidates(word, None)[..], [only] if only.key == session.key);
    let short_id = session.id.as_str().get(..8).filter(names_it_alone);
    match shlex::try_quote(short_id.unwrap_or(&session.key)) {
        Ok(word) if would_attaching_help(engine, session, answer) => {
            format!(". Run: {NAME} focus --attach {word}")
        }
        _ => String::new(),
    }
}

/// `focus --attach`.
pub async fn attach(paths: &Paths, word: Option<&str>) -> Result<()> {
    let engine = Engine::once(paths, Scope::COMMAND).await?;
    let session = named_or_first(engine.board(), word)?;
    let Some(remote) = &session.remote else {
        return login::attach_here(session.target.as_ref().context("its process cannot be seen from here")?)
            .await;
    };
    let words = status_machine::attach_command(engine.links(), remote)
        .context("its machine is not reached by ssh")?;
    let status =
        tokio::process::Command::new(&words[0]).args(&words[1..]).status().await.context("cannot run ssh")?;
    ensure!(status.success(), "ssh failed with {status}");
    Ok(())
}

async fn report(answer: &Answer, text: String, jump: &Jump, voice: &Voice) -> Result<()> {
    if !jump.quiet || answer.shortfall.is_some() {
        voice.say(&text).await?;
    }
    Ok(())
}

fn exit_code(is_success: bool) -> ExitCode {
    if is_success { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
