//! `focus`, `next` and `back`.

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use status_helper::Client;
use status_helper::protocol::{Goal, Jump, Scope, StartingPoint, Stay, Trip};
use status_jump::login;
use status_model::{Board, Session};
use status_store::NAME;

use super::select;
use crate::arguments::JumpOptions;
use crate::output::{Voice, say};

fn named_or_first<'a>(board: &'a Board, word: Option<&str>) -> Result<&'a Arc<Session>> {
    match word {
        Some(word) => select::one(board, word),
        None => board.headline_or_first().context("no session is running"),
    }
}

pub async fn is_idle(client: &Client) -> Result<bool> {
    Ok(client.view(Scope::AllMachines).await?.board.headline_session().is_none())
}

/// Makes a jump that always has an answer: to a session by its key, or back.
pub async fn jump(client: &Client, goal: Goal, from: StartingPoint) -> Result<Jump> {
    match client.go(goal, from).await? {
        Trip::Made(jump) => Ok(jump),
        Trip::Stayed(_) => bail!("nothing was tried"),
    }
}

pub async fn focus(
    client: &Client,
    word: Option<&str>,
    options: JumpOptions,
    voice: &Voice,
) -> Result<ExitCode> {
    let goal = word.map_or(Goal::Headline, |word| Goal::Named(word.to_owned(), select::folder_named(word)));
    let jump = match client.go(goal, options.origin.starting_point()).await? {
        Trip::Made(jump) => jump,
        Trip::Stayed(Stay { view, .. }) => {
            let session = named_or_first(&view.board, word)?;
            bail!("{} has only just appeared: try again", session.shown_name(&view.settings));
        }
    };
    let name = jump.name.as_deref().unwrap_or_default();
    report(&jump, &format!("{name}: "), &options, voice).await?;
    Ok(exit_code(!jump.result.reached.is_empty()))
}

pub async fn next(client: &Client, options: JumpOptions, voice: &Voice) -> Result<ExitCode> {
    let jump = match client.go(Goal::Next, options.origin.starting_point()).await? {
        Trip::Made(jump) => jump,
        Trip::Stayed(stay) => {
            voice.say(&stay.message).await?;
            return Ok(exit_code(stay.is_calm));
        }
    };
    let name = jump.name.as_deref().unwrap_or_default();
    let (position, count) = (jump.result.position.unwrap_or(1), jump.result.count.unwrap_or(1));
    report(&jump, &format!("{name}, {position} of {count}: "), &options, voice).await?;
    Ok(exit_code(jump.result.shortfall.is_none()))
}

pub async fn back(client: &Client, options: JumpOptions, voice: &Voice) -> Result<ExitCode> {
    let jump = jump(client, Goal::Back, options.origin.starting_point()).await?;
    report(&jump, "", &options, voice).await?;
    Ok(exit_code(!jump.result.reached.is_empty()))
}

/// Runs `focus --attach`.
pub async fn attach(client: &Client, word: Option<&str>) -> Result<()> {
    let board = client.view(Scope::AllMachines).await?.board;
    let session = named_or_first(&board, word)?;
    let Some(remote) = &session.remote else {
        let target = session.target.as_ref().context("its process cannot be seen from here")?;
        return login::attach_here(target).await;
    };
    let words = status_machine::attach_command(remote).context("its machine is not reached by ssh")?;
    let status =
        tokio::process::Command::new(&words[0]).args(&words[1..]).status().await.context("cannot run ssh")?;
    ensure!(status.success(), "ssh failed with {status}");
    Ok(())
}

async fn report(jump: &Jump, heading: &str, options: &JumpOptions, voice: &Voice) -> Result<()> {
    let has_landed = jump.result.shortfall.is_none();
    let word = jump.attach_as.as_deref().and_then(|word| shlex::try_quote(word).ok());
    let offer = word.map_or(String::new(), |word| format!(". Run: {NAME} focus --attach {word}"));
    if voice.is_for_a_key() {
        voice.show_in_tmux(&format!("{}{offer}", jump.message), has_landed).await;
    } else if !(options.quiet && has_landed) {
        say(format_args!("{heading}{}{offer}", jump.result.text))?;
    }
    Ok(())
}

fn exit_code(is_success: bool) -> ExitCode {
    if is_success { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
